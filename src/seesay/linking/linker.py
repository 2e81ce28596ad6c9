"""From files to vectors, to links between ids, to links that the checker has looked at."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from seesay.datasets.collection.link_tables import Tell
from seesay.datasets.collection.reading import Collection
from seesay.errors import InputError
from seesay.linking.encoders import SIGLIP, Encoders
from seesay.linking.verification import check_verifiable, verdicts
from seesay.matching import Matcher, suggest
from seesay.matching.methods import DEFAULT
from seesay.matching.space import FEWEST_PAIRS

if TYPE_CHECKING:
    from seesay.checking import Checker
    from seesay.linking.grounding import Grounding


def share_a_space(left: Collection, right: Collection) -> bool:
    """Photos and texts do, since they are encoded here. Nothing is known of given vectors."""
    return "vectors" not in (left.kind, right.kind)


@dataclass
class Linker:
    """Matches collections that `read_collection` gave. `tell` hears of every photo left out.

    photo_encoder: "siglip2" or a timm model.
    text_encoder: "siglip2", a sentence-transformers model, or "sif:FILE" of word vectors.
    """

    photo_encoder: str = SIGLIP
    text_encoder: str = SIGLIP
    device: str = "cpu"
    checker: "Checker | None" = None
    tell: Tell = field(default=lambda _note: None, repr=False)

    def fit(
        self,
        left: Collection,
        right: Collection,
        pairs: np.ndarray,
        matcher: Matcher,
        *,
        prior: bool | None = None,
        classes: Any = None,
    ) -> "Linked":
        """`prior` says whether the sides share a space: by default, all but vectors do."""
        if prior is None:
            prior = share_a_space(left, right) and matcher.method == DEFAULT
        if not prior and len(pairs) < FEWEST_PAIRS:
            raise InputError(
                f"too few known pairs: {len(pairs)}, where at least {FEWEST_PAIRS} are needed and "
                "20 are advised. Give them with --pairs; seesay suggest says which to make first"
            )
        sides = self.encode(left, right, prior=prior)
        return self.fit_encoded(sides, pairs, matcher, prior=prior, classes=classes)

    def encode(
        self, left: Collection, right: Collection, *, prior: bool
    ) -> list["EncodedCollection"]:
        """The costly part of `fit`, which need not be repeated for other pairs."""
        if prior and {left.kind, right.kind} == {"photos", "texts"}:
            return self._photos_and_texts(left, right)
        return [self._encode(side) for side in (left, right)]

    def fit_encoded(
        self,
        sides: list["EncodedCollection"],
        pairs: np.ndarray,
        matcher: Matcher,
        *,
        prior: bool,
        classes: Any = None,
    ) -> "Linked":
        usable = sides[0].readable[pairs[:, 0]] & sides[1].readable[pairs[:, 1]]
        pairs = np.column_stack([side.places(pairs[usable, n]) for n, side in enumerate(sides)])
        shared = (sides[0].shared, sides[1].shared) if prior else None
        classes = None if classes is None else np.asarray(classes)[usable]
        ours, theirs = sides
        matcher.fit(
            ours.vectors,
            theirs.vectors,
            pairs,
            prior=shared,
            prior_levels=ours.levels,
            classes=classes,
        )
        return Linked(sides[0].collection, sides[1].collection, matcher)

    def suggest(self, left: Collection, count: int, done: np.ndarray) -> pd.DataFrame:
        """A sheet to fill in: the ids most worth pairing under `left`, and an empty `right`."""
        side = self._encode(left)
        rows = suggest(side.vectors, count, side.places(done))
        sheet = pd.DataFrame({"left": np.array(side.collection.ids, object)[rows], "right": None})
        if left.kind == "texts":
            sheet["left_text"] = [side.collection.items[row] for row in rows]
        return sheet

    def _encode(
        self, collection: Collection, grounding: "Grounding | None" = None
    ) -> "EncodedCollection":
        items: Any = collection.items
        readable = np.ones(len(items), bool)
        if collection.kind == "vectors":
            vectors = items
        elif collection.kind == "texts":
            vectors = self._encoders.texts(items, SIGLIP if grounding else self.text_encoder)
            vectors = grounding.texts(items, vectors) if grounding else vectors
        else:
            encoder = SIGLIP if grounding else self.photo_encoder
            vectors, problems = self._encoders.photos(items, encoder, grounding)
            for row, problem in problems.items():
                readable[row] = False
                self.tell(UserWarning(f"left out: {problem}"))
            kept = np.flatnonzero(readable)
            ids, paths = [collection.ids[n] for n in kept], [items[n] for n in kept]
            collection, vectors = replace(collection, ids=ids, items=paths), vectors[kept]
        return EncodedCollection(collection, readable, vectors, vectors)

    def _photos_and_texts(self, left: Collection, right: Collection) -> list["EncodedCollection"]:
        """SigLIP2 gives the shared space, whatever encoders the pairs then learn from."""
        from seesay.backbones.configs import SIGLIP2
        from seesay.linking.grounding import LEVELS, Grounding

        grounding = Grounding(map(str, (left if left.kind == "texts" else right).items))
        sides = []
        for collection in (left, right):
            side = self._encode(collection, grounding)
            encoder = self.text_encoder if collection.kind == "texts" else self.photo_encoder
            own = (
                side.shared[:, : SIGLIP2.width]
                if encoder == SIGLIP
                else self._encode(side.collection).vectors
            )
            sides.append(replace(side, vectors=own, levels=LEVELS))
        return sides

    @cached_property
    def _encoders(self) -> Encoders:
        return Encoders(self.device, self.checker)


@dataclass(frozen=True)
class EncodedCollection:
    collection: Collection  # without the items that could not be read
    readable: np.ndarray  # for each item of the original collection
    vectors: np.ndarray
    shared: np.ndarray  # in the space that it has in common with the other side, if any
    levels: tuple[float, float] | None = None  # of cosines there, as `Matcher.fit` takes them

    def places(self, rows: np.ndarray) -> np.ndarray:
        """Where those of the original `rows` that could be read stand among the vectors."""
        return (np.cumsum(self.readable) - 1)[rows[self.readable[rows]]]


@dataclass(frozen=True)
class Linked:
    left: Collection
    right: Collection
    matcher: Matcher

    def links(self, checker: "Checker | None" = None, **options: Any) -> pd.DataFrame:
        """`Matcher.links` by id, with the texts. A `checker` judges each photo-text link."""
        links = self.matcher.links(**options)
        rows = {name: links[name].to_numpy(np.intp, na_value=-1) for name in ("left", "right")}
        items = {}
        for name, side in (("left", self.left), ("right", self.right)):
            # The None on the end is what row -1, no partner, picks.
            links[name] = np.array([*side.ids, None], object)[rows[name]]
            if side.kind != "vectors":
                items[side.kind] = (
                    pd.Series([*side.items, None], dtype=object)
                    .iloc[rows[name]]
                    .reset_index(drop=True)
                )
            if side.kind == "texts":
                links[f"{name}_text"] = items["texts"]
        if checker is None:
            return links
        check_verifiable(self.left, self.right)
        linked = rows["right"] >= 0
        return links.join(verdicts(checker, items["photos"][linked], items["texts"][linked]))
