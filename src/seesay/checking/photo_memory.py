"""Encoded photos by their content, so that each is encoded once, even if threads ask at once."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future

from cachetools import LRUCache

from seesay.backbones.backbone import Backbone, EncodedPhoto
from seesay.backbones.siglip import PreparedPhoto, prepare
from seesay.photos import PhotoError, PhotoFile

_REMEMBERED = 1024  # 300 kB each

Photos = Mapping[str, PhotoFile | PreparedPhoto]
Outcomes = dict[str, EncodedPhoto | PhotoError]


class PhotoMemory:
    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone
        self._known: LRUCache[str, EncodedPhoto] = LRUCache(_REMEMBERED)
        self._under_way: dict[str, Future[Outcomes]] = {}
        self._lock = threading.Lock()

    def encode(self, photos: Photos) -> Outcomes:
        work: Future[Outcomes] = Future()
        with self._lock:
            known: Outcomes = {key: self._known[key] for key in photos if key in self._known}
            others = {key: self._under_way[key] for key in photos if key in self._under_way}
            own = {key: photos[key] for key in photos if key not in known and key not in others}
            self._under_way.update(dict.fromkeys(own, work))
        done: Outcomes = {}
        try:
            done = self._encode_new(own)
        finally:
            with self._lock:
                self._known.update({k: v for k, v in done.items() if isinstance(v, EncodedPhoto)})
                for key in own:
                    del self._under_way[key]
            work.set_result(done)
        known |= {key: job.result()[key] for key, job in others.items() if key in job.result()}
        # What an interrupted thread left undone is taken over.
        undone = {key: photos[key] for key in others if key not in known}
        return known | done | (self.encode(undone) if undone else {})

    def _encode_new(self, photos: Photos) -> Outcomes:
        decoding = {key: self._backbone.pool.submit(prepare, own) for key, own in photos.items()}
        prepared = {}
        outcomes: Outcomes = {}
        for key, job in decoding.items():
            try:
                prepared[key] = job.result()
            except PhotoError as error:
                outcomes[key] = error
        encoded = self._backbone.start_photos(list(prepared.values()))
        return outcomes | dict(zip(prepared, encoded, strict=True))
