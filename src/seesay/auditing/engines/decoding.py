"""Photos read, hashed and decoded ahead of the model, each in a process that may be lost."""

import hashlib
import multiprocessing
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.shared_memory import SharedMemory
from queue import LifoQueue
from typing import Any, NamedTuple, TypeVar

import loky

from seesay.auditing.engines import decoder_process
from seesay.auditing.engines.environment import environment
from seesay.backbones.views import PreparedPhoto, Views
from seesay.datasets.layouts import PhotoReader, PhotoRef
from seesay.display.thumbnails import Thumbnail
from seesay.errors import InputError, SeesayError

Item = TypeVar("Item")
_AHEAD_PHOTOS = 256  # as many as the checker takes at once on a GPU; each is up to 1 MB
_AHEAD_BYTES = 64 << 20  # of files taken out of other files
_STARTING = threading.Lock()


class Decoded(NamedTuple):
    content_hash: bytes | None
    photo: PreparedPhoto | None = None
    thumbnail: Thumbnail | None = None
    error: str | None = None


def hash_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


class _Decoder:
    """A pool of one process, so that a crash has one photo to blame.

    It is started when first needed, and again after it is lost.
    """

    def __init__(self, patience: float, views: Views) -> None:
        self._patience, self._views = patience, views
        self._pool: loky.ProcessPoolExecutor | None = None
        self._outbox: Any = None
        self._lifeline, self._held = multiprocessing.Pipe(duplex=False)

    def decode(self, content: bytes) -> Decoded:
        content_hash = hash_of(content)
        for _ in range(2):  # the first death may have been another's doing, such as a kill
            pool, started = self._running(), time.monotonic()
            try:
                task = pool.submit(
                    decoder_process.decode, content, self._views, self._patience, self._outbox.name
                )
                problem = task.result()
            except loky.BrokenProcessPool as error:
                self.stop()
                # The decoder's timer exits; a crash or a kill is a signal, however late.
                if "{SIG" not in str(error) and time.monotonic() - started >= self._patience:
                    return Decoded(
                        content_hash, error=f"decoding took over {self._patience:g} seconds"
                    )
                continue
            if problem:
                return Decoded(content_hash, error=problem)
            photo = pickle.loads(self._outbox.buf)
            return Decoded(content_hash, photo, Thumbnail(photo.thumbnail, *photo.size))
        return Decoded(content_hash, error="the photo crashed the decoder")

    def close(self) -> None:
        """Safe from another thread: a `decode` in progress fails and starts nothing new."""
        self._held.close()

    def stop(self) -> None:
        pool, self._pool = self._pool, None
        outbox, self._outbox = self._outbox, None
        if pool:
            pool.shutdown()
        if outbox:
            outbox.close()
            outbox.unlink()

    def _running(self) -> loky.ProcessPoolExecutor:
        if self._pool is None and not self._held.closed:
            with _starting_a_process():
                self._outbox = SharedMemory(create=True, size=decoder_process.OUTBOX_BYTES)
                self._pool = loky.ProcessPoolExecutor(
                    1,
                    initializer=decoder_process.start,
                    initargs=(self._lifeline,),
                    env={"OPENBLAS_NUM_THREADS": "1"},
                )
                ready = self._pool.submit(os.getpid)
            if ready.exception():
                self.stop()
        if self._pool is None:
            raise SeesayError("the process that decodes photos did not start: is memory short?")
        return self._pool


@contextmanager
def _starting_a_process() -> Iterator[None]:
    """loky's processes must not import from the working folder, which may be a stranger's data.

    A worker of multiprocessing.Pool may have no children, lest they outlive it. These cannot.
    """
    this = multiprocessing.current_process()
    with _STARTING, environment(PYTHONSAFEPATH="1"):
        was_daemon, this.daemon = this.daemon, False
        try:
            yield
        finally:
            this.daemon = was_daemon


class Decoders:
    def __init__(self, count: int, patience: float, views: Views) -> None:
        self._all = [_Decoder(patience, views) for _ in range(count)]
        self._idle: LifoQueue[_Decoder] = LifoQueue()
        for decoder in self._all:
            self._idle.put(decoder)
        self._threads = ThreadPoolExecutor(count, "seesay-decode")
        self._reader = PhotoReader()

    def map(
        self, items: Iterable[Item], photo_of: Callable[[Item], PhotoRef]
    ) -> Iterator[tuple[Item, Decoded]]:
        """Each item with its decoded photo, lazily and in order."""
        ahead: deque[tuple[Item, Future[Decoded], int]] = deque()
        held = 0
        for item in items:
            photo, content = photo_of(item), None
            if not self._reader.is_direct(photo):
                content = self._read(photo)
            size = len(content) if isinstance(content, bytes) else 0
            ahead.append((item, self._threads.submit(self._decode, photo, content), size))
            held += size
            while len(ahead) >= _AHEAD_PHOTOS or held > _AHEAD_BYTES:
                first, decoding, size = ahead.popleft()
                held -= size
                yield first, decoding.result()
        while ahead:
            first, decoding, _ = ahead.popleft()
            yield first, decoding.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for decoder in self._all:
            decoder.close()
        self._threads.shutdown()
        for decoder in self._all:
            decoder.stop()

    def _read(self, photo: PhotoRef) -> bytes | InputError:
        try:
            return self._reader.read(photo)
        except InputError as error:
            return error

    def _decode(self, photo: PhotoRef, content: bytes | InputError | None) -> Decoded:
        content = self._read(photo) if content is None else content
        if isinstance(content, InputError):
            return Decoded(None, error=str(content))
        decoder = self._idle.get()
        try:
            return decoder.decode(content)
        finally:
            self._idle.put(decoder)
