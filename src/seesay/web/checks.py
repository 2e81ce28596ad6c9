"""Uploads, handed to the checker a few requests at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import HTTPException, UploadFile
from joblib import cpu_count

from seesay.checking import Checker, Verdict
from seesay.errors import InputError
from seesay.photos import PhotoFile

MAX_PAIRS = 256
MAX_CHARACTERS = 100_000
Answer = TypeVar("Answer")


class Checks:
    def __init__(self, checker: Checker) -> None:
        self.checker = checker
        # Enough to keep every core busy. The uploads of those that wait stay in temporary files.
        self._turns = CapacityLimiter(2 * cpu_count())

    async def in_turn(self, work: Callable[[], Answer]) -> Answer:
        return await to_thread.run_sync(work, limiter=self._turns)

    async def judge(
        self,
        photos: Sequence[UploadFile],
        sentences: Sequence[str],
        show: Callable[[Iterator[Verdict | InputError]], Answer],
    ) -> Answer:
        """One photo goes with every sentence, or else each with its own."""
        if len(sentences) > MAX_PAIRS or sum(map(len, sentences)) > MAX_CHARACTERS:
            limits = f"{MAX_PAIRS} sentences and {MAX_CHARACTERS:,} characters"
            raise HTTPException(413, f"one request may hold {limits}")
        if len(photos) not in (1, len(sentences)):
            raise InputError(
                f"{len(photos)} photos do not go with {len(sentences)} sentences:"
                " send one photo, or one for each sentence"
            )
        files = map(lru_cache(1)(read_upload), [*photos] * (len(sentences) // len(photos)))
        pairs = zip(files, sentences, strict=True)
        return await self.in_turn(lambda: show(self.checker.check_many(pairs, on_error="return")))


def read_upload(upload: UploadFile) -> PhotoFile:
    """The file's name serves only in messages."""
    return PhotoFile(upload.file.read(), (upload.filename or "the photo")[-200:])
