"""The checker: pairs in, verdicts out, with a head or with one of the paper's models."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, Literal, cast, overload

from seesay.backbones.backbone import Backbone
from seesay.checking.folders import SHIPPED, Settings, open_model
from seesay.checking.pairs import AnyPhoto, Outcome, Pair, with_one_text
from seesay.checking.verdict import Verdict
from seesay.errors import InputError
from seesay.files import StrPath


@dataclass(frozen=True)
class Ranked:
    """`index` is the place of the photo, or of the text, in the list that was ranked."""

    index: int
    score: float
    photo: AnyPhoto = field(repr=False)
    text: str
    verdict: Verdict = field(repr=False)


class Checker:
    """Is this sentence true of this photo? One checker may be shared between threads.

    Args:
        model: "default", "snli-ve" for that benchmark's conventions, or a model folder.
        quick: Take only the quick look: far faster and one download less, but it misses more.
        device: "cpu", or through PyTorch "cuda", "cuda:N" or "mps".
        exact: Run in fp32 with no shortcuts, which is slower and gives nearly the same answers.
        threads: How many cores to use; by default, all that this process may.
    """

    def __init__(
        self,
        model: StrPath | None = None,
        *,
        quick: bool = False,
        device: str = "cpu",
        exact: bool = False,
        threads: int | None = None,
    ) -> None:
        self._model, self._settings = (
            open_model(model),
            Settings(str(device), exact, quick, threads),
        )
        self._judge = self._model.load(self._settings, lambda: self.backbone)
        self.fingerprint = self._model.fingerprint(self._settings)
        self.views = self._model.views(self._settings)

    def __getstate__(self) -> dict[str, Any]:
        """Only its settings, and the fingerprint, so that a cache keyed on it knows a new model."""
        path = self._model.path
        model = path.name if path.parent == SHIPPED else str(path)
        return {"model": model, **asdict(self._settings), "fingerprint": self.fingerprint}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Checker.__init__(self, **{k: v for k, v in state.items() if k != "fingerprint"})

    @cached_property
    def backbone(self) -> Backbone:
        """A paper's model has its own features, so with one this is loaded only if asked for."""
        own = self._settings
        return Backbone(
            self._model.backbone, device=own.device, exact=own.exact, threads=own.threads
        )

    def check(self, photo: AnyPhoto, text: str) -> Verdict:
        """Judge a text against a photo: a path, bytes, a PIL image or an array."""
        return next(self.check_many([(photo, text)]))

    @overload
    def check_many(
        self, pairs: Iterable[Pair], *, on_error: Literal["raise"] = "raise"
    ) -> Iterator[Verdict]: ...
    @overload
    def check_many(
        self, pairs: Iterable[Pair], *, on_error: Literal["return"]
    ) -> Iterator[Verdict | InputError]: ...
    def check_many(
        self, pairs: Iterable[Pair], *, on_error: str = "raise"
    ) -> Iterator[Verdict | InputError]:
        """Judge (photo, text) pairs lazily and in order, on all cores.

        A bad pair raises InputError when its turn comes, and the iterator can be used again after
        that. With `on_error="return"` the error is yielded in the verdict's place.
        """
        if on_error not in ("raise", "return"):
            raise InputError(f"on_error is 'raise' or 'return', not {on_error!r}")
        if hasattr(pairs, "columns") or hasattr(pairs, "column_names"):
            raise InputError(
                'check_many takes (photo, text) pairs: pass zip(table["image"], table["caption"]),'
                " or give the whole table to seesay.audit"
            )
        results = chain.from_iterable(self._judge(map(with_one_text, pairs)))
        # Unlike a generator, `map` survives an exception.
        return results if on_error == "return" else map(_verdict_or_raise, results)

    def check_photos(
        self, photos: Iterable[tuple[AnyPhoto, Sequence[str]]]
    ) -> Iterator[list[Outcome]]:
        """Like `check_many`, for photos that each come with a list of texts.

        It yields a list for each photo, with an InputError in the place of any bad text's verdict.
        """
        return self._judge((photo, [t] if isinstance(t, str) else list(t)) for photo, t in photos)

    def rank(
        self, photos: AnyPhoto | Iterable[AnyPhoto], texts: str | Iterable[str]
    ) -> list[Ranked]:
        """Many photos for one text, or one photo's many texts, by `score`, the best first."""
        pairs: list[Pair]
        if not isinstance(texts, str) and _is_one_photo(photos):
            pairs = [(cast(AnyPhoto, photos), text) for text in texts]
        elif isinstance(texts, str) and not _is_one_photo(photos):
            pairs = [(photo, texts) for photo in cast(Iterable[AnyPhoto], photos)]
        else:
            raise InputError(
                "rank takes a list of photos and one text, or one photo and a list of texts"
            )
        judged = enumerate(zip(pairs, self.check_many(pairs), strict=True))
        ranked = (Ranked(index, verdict.score, *pair, verdict) for index, (pair, verdict) in judged)
        return sorted(ranked, key=lambda own: -own.score)


def _is_one_photo(given: Any) -> bool:
    is_pixels = getattr(given, "ndim", 0) in (2, 3)
    return (
        is_pixels or isinstance(given, str | bytes | bytearray) or not isinstance(given, Iterable)
    )


def _verdict_or_raise(result: Verdict | InputError) -> Verdict:
    if isinstance(result, InputError):
        raise result
    return result
