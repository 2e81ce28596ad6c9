"""The checker: pairs in, verdicts out, with a head or with one of the paper's models."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, overload

from seesay.backbones.backbone import Backbone
from seesay.checking.head import Head, find_model, is_paper_model
from seesay.checking.pairs import AnyPhoto, Pair
from seesay.checking.pipeline import Pipeline
from seesay.checking.verdict import Verdict
from seesay.errors import InputError, needs_extra
from seesay.files import StrPath

if TYPE_CHECKING:
    from seesay.checking.paper import PaperChecker


class Checker:
    """Is this sentence true of this photo? One checker may be shared between threads.

    Args:
        model: "default", "snli-ve" for that benchmark's conventions, or a model folder.
        device: "cpu", or through PyTorch "cuda", "cuda:N" or "mps".
        exact: Run the backbone in fp32, which is slower and gives nearly the same answers.
        threads: How many cores to use; by default, all that this process may.
    """

    def __init__(
        self,
        model: StrPath | None = None,
        *,
        device: str = "cpu",
        exact: bool = False,
        threads: int | None = None,
    ) -> None:
        self._load_backbone = partial(Backbone, device=device, exact=exact, threads=threads)
        self._model: Pipeline | PaperChecker
        if is_paper_model(folder := find_model(model)):
            with needs_extra("train", "A model of the AlignVE paper"):
                from seesay.checking import paper
            self._model = paper.PaperChecker(folder, str(device))
        else:
            self._model = Pipeline(Head(folder), self.backbone, exact=exact)
        self.fingerprint = self._model.digest[:16]

    @cached_property
    def backbone(self) -> Backbone:
        """A paper's model has its own features, so with one this is loaded only if asked for."""
        return self._load_backbone()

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
        results = self._model.judge(iter(pairs))
        # Unlike a generator, `map` survives an exception.
        return results if on_error == "return" else map(_verdict_or_raise, results)


def _verdict_or_raise(result: Verdict | InputError) -> Verdict:
    if isinstance(result, InputError):
        raise result
    return result
