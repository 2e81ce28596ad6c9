"""Photos read, hashed and decoded ahead of the model, each in a process that may be lost."""

import hashlib
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue
from typing import NamedTuple, TypeVar

import numpy as np

from seesay.auditing.engines import decoder_process
from seesay.auditing.engines.decoder_process import REPLY, REQUEST
from seesay.backbones.siglip import SIDE, PreparedPhoto
from seesay.datasets.layouts import PhotoReader, PhotoRef
from seesay.errors import InputError, SeesayError

Item = TypeVar("Item")
_AHEAD_PHOTOS = 128  # more than the checker takes at once, so that it never waits
_AHEAD_BYTES = 128 << 20


class Thumbnail(NamedTuple):
    """A square JPEG, and the width and height whose shape it should be shown in."""

    jpeg: bytes
    width: int
    height: int


class Decoded(NamedTuple):
    content_hash: bytes | None
    photo: PreparedPhoto | None = None
    thumbnail: Thumbnail | None = None
    error: str | None = None


def hash_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


class _Decoder:
    """One process, started when first needed and again after it is lost."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def decode(self, content: bytes) -> Decoded:
        content_hash = hash_of(content)
        for _ in range(2):  # the first death may have been another's doing, such as a kill
            process = self._running()
            started = time.monotonic()
            with suppress(OSError, EOFError):
                return _exchange(process, content)._replace(content_hash=content_hash)
            self.stop()
            # The decoder's timer exits with 1; a crash or a kill is a signal, however late.
            if process.returncode == 1 and time.monotonic() - started >= self._patience:
                return Decoded(content_hash, error=f"decoding took over {self._patience:g} seconds")
        return Decoded(content_hash, error="the photo crashed the decoder")

    def close(self) -> None:
        """Safe from another thread: a `decode` in progress fails and starts nothing new."""
        self._is_closed = True
        if process := self._process:
            process.kill()

    def _running(self) -> "subprocess.Popen[bytes]":
        if self._process is None and not self._is_closed:
            self._process = subprocess.Popen(
                [sys.executable, "-P", decoder_process.__file__, str(self._patience)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": _import_path(), "OPENBLAS_NUM_THREADS": "1"},
            )
            try:
                _receive(self._process, REPLY.size)
            except EOFError:
                self.stop()
        if self._process is None or self._is_closed:
            raise SeesayError("the process that decodes photos did not start: is memory short?")
        return self._process

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _import_path() -> str:
    return os.pathsep.join(entry for entry in sys.path if entry and isinstance(entry, str))


def _receive(process: "subprocess.Popen[bytes]", size: int) -> bytes:
    received = process.stdout.read(size) if process.stdout else b""
    if len(received) < size:
        raise EOFError
    return received


def _exchange(process: "subprocess.Popen[bytes]", content: bytes) -> Decoded:
    if process.stdin:
        process.stdin.writelines([REQUEST.pack(len(content)), content])
        process.stdin.flush()
    width, height, *lengths = REPLY.unpack(_receive(process, REPLY.size))
    pixels, jpeg, problem = (_receive(process, length) for length in lengths)
    if problem:
        return Decoded(None, error=problem.decode())
    photo = PreparedPhoto(np.frombuffer(pixels, np.uint8).reshape(SIDE, SIDE, 3), (width, height))
    return Decoded(None, photo, Thumbnail(jpeg, width, height))


class Decoders:
    def __init__(self, count: int, patience: float) -> None:
        self._all = [_Decoder(patience) for _ in range(count)]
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
