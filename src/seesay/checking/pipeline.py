"""Photos with their texts, cut into claims and handed to an engine a window at a time."""

from collections.abc import Iterator
from functools import partial

from PIL import Image

from seesay.backbones.backbone import Backbone
from seesay.backbones.views import PreparedPhoto, content_key
from seesay.checking.claims import split_claims
from seesay.checking.engines import Asked, Engine
from seesay.checking.folders import HeadFolder, Settings
from seesay.checking.pairs import AnyPhoto, Outcome, PhotoTexts, attempt
from seesay.errors import InputError
from seesay.photos import PhotoError, PhotoFile, capture

_WINDOW_BYTES = 256 * 1024**2

Window = list[list[Asked | InputError]]  # for each photo, for each of its texts


class Pipeline:
    def __init__(self, model: HeadFolder, settings: Settings, backbone: Backbone) -> None:
        self._views = model.views(settings)
        self._split = partial(
            split_claims, count_tokens=backbone.tokenizer.count, by_layout=model.discerns
        )
        self._threads, self.engine = backbone.threads, _load_engine(model, settings, backbone)

    def judge(self, items: Iterator[PhotoTexts]) -> Iterator[list[Outcome]]:
        """Each window is started before the last one's results are waited for, so none idles."""
        most = self._threads  # Few at first, so that the first verdict comes soon.
        earlier: Iterator[list[Outcome]] = iter(())
        while True:
            try:
                window = self._take(items, most)
            except Exception:
                yield from earlier  # They came before whatever went wrong in the caller's stream.
                raise
            started = self._start(window)
            yield from earlier
            if not window:
                return
            earlier, most = started, min(2 * most, self.engine.texts_a_window)

    def _take(self, items: Iterator[PhotoTexts], most_texts: int) -> Window:
        window: Window = []
        sizes: dict[str, int] = {}
        texts_taken = 0
        for photo, texts in items:
            taken = attempt(self._capture, photo)
            if isinstance(taken, InputError):
                window.append([taken] * len(texts))
            else:
                key = content_key(taken)
                sizes[key] = len(taken.content) if isinstance(taken, PhotoFile) else 0
                window.append([attempt(partial(self._ask, key, taken), text) for text in texts])
            texts_taken += max(1, len(texts))
            is_full = texts_taken >= most_texts or len(sizes) >= self.engine.photos_a_window
            if is_full or sum(sizes.values()) > _WINDOW_BYTES:
                break
        return window

    def _capture(self, photo: AnyPhoto) -> PhotoFile | PreparedPhoto:
        """At once, since the caller may reuse its file or buffer."""
        if isinstance(photo, PreparedPhoto):
            return photo
        taken = capture(photo)
        return self._views.prepare(taken) if isinstance(taken, Image.Image) else taken

    def _ask(self, key: str, photo: PhotoFile | PreparedPhoto, text: str) -> Asked:
        return Asked(key, photo, text, self._split(text))

    def _start(self, window: Window) -> Iterator[list[Outcome]]:
        asked = [one for texts in window for one in texts if isinstance(one, Asked)]
        answers = self.engine.start(asked) if asked else iter(())

        def outcome(one: Asked | InputError) -> Outcome:
            if isinstance(one, InputError):
                return one
            if isinstance(answer := next(answers), PhotoError):
                # Two bad files can be alike, and each one's message must name its own.
                return PhotoError(getattr(one.photo, "name", answer.name), answer.problem)
            return answer

        return (list(map(outcome, texts)) for texts in window)


def _load_engine(model: HeadFolder, settings: Settings, backbone: Backbone) -> Engine:
    if settings.device == "cpu":
        from seesay.checking.engines.cpu import CpuEngine

        return CpuEngine(model, settings, backbone)
    from seesay.checking.engines.gpu import GpuEngine

    return GpuEngine(model, settings, backbone)
