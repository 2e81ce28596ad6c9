"""The one rule for everything that a page stores.

An action names what the user saw, by a digest of its content. It is refused if that has changed,
which is also why it cannot happen twice. The latest one is on show, and can be undone and redone.
static/actions.js is the browser's half.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Annotated, Generic, Protocol, TypeVar

from fastapi import APIRouter, Form, HTTPException

Step = TypeVar("Step")
Subject = TypeVar("Subject")
Seen = Annotated[str, Form()]


def seen(subject: object) -> str:
    """A page puts this in each form. The subject's `repr` must hold all that the user goes by."""
    return sha256(ascii(subject).encode()).hexdigest()[:24]


class Undoable(Protocol[Step]):
    def latest(self) -> Step | None: ...
    def undo(self) -> None: ...
    def redo(self, step: Step) -> None: ...


class Actions(Generic[Step]):
    """One action at a time, for all the tabs and people that share a server."""

    def __init__(self, work: Undoable[Step], router: APIRouter) -> None:
        self._work, self.lock = work, threading.RLock()
        self._undone: list[tuple[Step, Step | None]] = []  # each with the step that it followed
        router.post("/undo", status_code=204)(self._undo)
        router.post("/redo", status_code=204)(self._redo)

    @contextmanager
    def doing(self, shown: str, look: Callable[[], Subject | None]) -> Iterator[Subject]:
        """The block may store one step about what `look` finds, if that is as it was `shown`."""
        with self.lock:
            yield _unchanged(shown, look())
            self._undone.clear()

    def recent(self) -> tuple[Step | None, Step | None]:
        """The step that Undo would take back, and the one that Redo would take again."""
        with self.lock:
            latest = self._work.latest()
            can_redo = self._undone and self._undone[-1][1] == latest
            return latest, self._undone[-1][0] if can_redo else None

    def _undo(self, shown: Seen) -> None:
        with self.lock:
            step = _unchanged(shown, self.recent()[0])
            self._work.undo()
            self._undone.append((step, self._work.latest()))

    def _redo(self, shown: Seen) -> None:
        with self.lock:
            self._work.redo(_unchanged(shown, self.recent()[1]))
            self._undone.pop()


def _unchanged(shown: str, subject: Subject | None) -> Subject:
    if subject is None or seen(subject) != shown:
        raise HTTPException(
            409,
            "this has changed since you saw it, in another tab or by a new run."
            " Nothing was saved, and the page now shows how things stand",
        )
    return subject
