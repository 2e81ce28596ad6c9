"""Everything but results goes to stderr through one console, so that no line breaks up a bar."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console

Item = TypeVar("Item")


def plain_console(*, stderr: bool) -> Console:
    """Markup and emoji codes are off, so that users' text is shown as they wrote it."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


notes = plain_console(stderr=True)


def progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    """A bar that is gone when it is done, and never reaches a log."""
    from rich.progress import track

    return track(items, what, total, console=notes, transient=True, disable=not notes.is_terminal)
