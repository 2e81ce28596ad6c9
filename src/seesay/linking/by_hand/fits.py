"""The matcher behind the Match page, fitted again whenever the pairs change."""

import threading
from dataclasses import dataclass

import numpy as np

from seesay.datasets.collection.reading import Collection
from seesay.errors import InputError
from seesay.linking.by_hand.saved import RowPair
from seesay.linking.linker import Linker, share_a_space
from seesay.matching import Matcher, suggest
from seesay.matching.quality import Quality
from seesay.matching.space import FEWEST_PAIRS

_SUGGESTED_AT_ONCE = 20
_LINKS_SHOWN = 8


@dataclass
class Standing:
    """`history` has the quality at each number of pairs that was fitted; `links`, the surest."""

    pairs: int
    history: dict[int, Quality]
    links: list[tuple[int, int, float]]  # left row, right row, confidence
    likely: int  # how many unpaired left items have a link more likely right than wrong
    waiting: str | None = None  # why there is no fit yet


class Fits:
    """Two collections, encoded once. Rows count all their items, also those not readable."""

    def __init__(self, left: Collection, right: Collection, linker: Linker) -> None:
        self._linker, self._prior = linker, share_a_space(left, right)
        self._sides = linker.encode(left, right, prior=self._prior)
        self.readable = [np.flatnonzero(side.readable) for side in self._sides]
        self._matcher: Matcher | None = None
        self._fitted: list[RowPair] | None = None
        self._standing, self._lock = Standing(0, {}, [], 0), threading.Lock()

    def worth_asking(self, done: set[int]) -> list[int]:
        """Some left rows, best first."""
        taken = self._sides[0].places(np.array(list(done), np.intp))
        chosen = suggest(self._sides[0].vectors, _SUGGESTED_AT_ONCE, taken)
        return [row for row in self.readable[0][chosen].tolist() if row not in done]

    def partners(self, left: int) -> tuple[np.ndarray, bool]:
        """The right rows, and whether a fit worth showing has put the likeliest first."""
        if (matcher := self._matcher) is None:
            return self.readable[1], False
        closeness = matcher.similarity(left=self._sides[0].places(np.array([left])))[0]
        return self.readable[1][np.argsort(-closeness, kind="stable")], True

    def refit(self, pairs: list[RowPair]) -> Standing:
        with self._lock:
            if pairs != self._fitted:
                self._matcher, self._standing = self._fit(pairs)
                self._fitted = pairs
            return self._standing

    def _fit(self, pairs: list[RowPair]) -> tuple[Matcher | None, Standing]:
        fitted, past = self._fitted or [], self._standing.history
        history = {n: past[n] for n in past if n < len(pairs) and pairs[:n] == fitted[:n]}
        matcher, known = Matcher(), np.array(pairs, np.intp).reshape(-1, 2)
        if not self._prior and len(pairs) < FEWEST_PAIRS:
            return None, Standing(len(pairs), {}, [], 0, f"a fit needs {FEWEST_PAIRS} pairs")
        try:
            self._linker.fit_encoded(self._sides, known, matcher, prior=self._prior)
        except InputError as error:  # as when several of the first pairs share an item
            return None, Standing(len(pairs), history, [], 0, str(error))
        history |= {len(pairs): matcher.quality_} if pairs else {}
        # Pairs picked from a fit's own guesses would make that fit look right.
        if not (self._prior or matcher.quality_.reliable):
            return None, Standing(len(pairs), history, [], 0)
        links = matcher.links(top=1).query("not known").dropna(subset="right")
        surest = [
            (self.readable[0][link.left], self.readable[1][link.right], float(link.confidence))
            for link in links.nlargest(_LINKS_SHOWN, "confidence").itertuples()
        ]
        likely = int((links["confidence"] > 0.5).sum())
        return matcher, Standing(len(pairs), history, surest, likely)
