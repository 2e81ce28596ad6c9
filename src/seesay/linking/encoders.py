"""An encoder by name: SigLIP2, a timm model, a sentence-transformers model, or SIF."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seesay.console import progress
from seesay.errors import InputError, needs_extra
from seesay.linking.sif import sif_vectors

if TYPE_CHECKING:
    from seesay.backbones.backbone import Backbone
    from seesay.checking import Checker
    from seesay.linking.grounding import Grounding

SIGLIP = "siglip2"
_BATCH = 32


class Encoders:
    """Loads each model when it is first needed, and shows its progress on a terminal."""

    def __init__(self, device: str = "cpu", checker: "Checker | None" = None) -> None:
        """A `checker` lends its backbone, and photos are decoded just as it will decode them."""
        self._device, self._checker = device, checker

    @cached_property
    def _backbone(self) -> "Backbone":
        from seesay.backbones.backbone import Backbone

        return self._checker.backbone if self._checker else Backbone(device=self._device)

    def photos(
        self, paths: Sequence[Path], name: str, grounding: "Grounding | None" = None
    ) -> tuple[np.ndarray, dict[int, InputError]]:
        """A row for each photo, and what was wrong with those whose rows are only zeros."""
        from seesay.backbones.views import Views
        from seesay.photos import open_photo

        def siglip(photos: list) -> np.ndarray:
            if grounding:
                return grounding.photos(self._backbone.encode_photos(photos))
            return self._backbone.photo_vectors(photos)

        views = (self._checker and self._checker.views) or Views()
        decode: Callable[[Path], Any] = views.prepare
        encode: Callable[[list], np.ndarray] = siglip
        if name != SIGLIP:
            with needs_extra("encoders", f"The photo encoder {name}"):
                from seesay.networks.pretrained import TimmEncoder

                decode, encode = partial(open_photo, at_least=600), TimmEncoder(name, self._device)

        def attempt(path: Path) -> Any:
            try:
                return decode(path)
            except InputError as error:
                return error

        parts = []
        problems: dict[int, InputError] = {}
        with ThreadPoolExecutor(4) as pool:
            for start in _starts(len(paths), _BATCH, "photos"):
                photos = dict(enumerate(pool.map(attempt, paths[start : start + _BATCH]), start))
                problems |= {n: p for n, p in photos.items() if isinstance(p, InputError)}
                if good := [photo for n, photo in photos.items() if n not in problems]:
                    parts.append(encode(good))
        if not parts:
            raise InputError(f"none of the photos can be read: {problems[0]}")
        vectors = np.zeros((len(paths), parts[0].shape[1]), np.float32)
        vectors[np.setdiff1d(np.arange(len(paths)), list(problems))] = np.vstack(parts)
        return vectors, problems

    def texts(self, texts: Sequence[str], name: str) -> np.ndarray:
        if name.startswith("sif:"):
            return sif_vectors(texts, Path(name.removeprefix("sif:")).expanduser())
        encode: Callable[[Sequence[str]], np.ndarray]
        if name == SIGLIP:
            encode = self._backbone.text_vectors
        else:
            with needs_extra("encoders", f"The text encoder {name}"):
                from seesay.networks.pretrained import SentenceEncoder

                encode = SentenceEncoder(name, self._device)
        size = 8 * _BATCH
        return np.vstack([encode(texts[n : n + size]) for n in _starts(len(texts), size, "texts")])


def _starts(count: int, step: int, what: str) -> Iterable[int]:
    """Where each batch starts, with a bar that counts the items."""
    starts = range(0, count, step)
    return progress(starts, f"Encoding {what}", count, size=lambda start: min(step, count - start))
