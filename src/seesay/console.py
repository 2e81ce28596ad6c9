"""Everything but results goes to stderr through one console, so that no line breaks up a bar."""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import nullcontext
from datetime import timedelta
from typing import TypeVar

from rich.console import Console

Item = TypeVar("Item")
_LOG_SECONDS = 10.0


def plain_console(*, stderr: bool) -> Console:
    """Markup and emoji codes are off, so that users' text is shown as they wrote it."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


notes = plain_console(stderr=True)


def progress(
    items: Iterable[Item],
    what: str,
    total: int | None = None,
    *,
    size: Callable[[Item], int] = lambda item: 1,
    logged: bool = False,
    shown: bool = True,
) -> Iterator[Item]:
    """In a terminal, a bar with the rate and the time left, which is gone when it is done.

    With `logged`, a log gets a line now and then, and a last line stays. `size` says how much of
    `total` an item is.
    """
    from rich.progress import BarColumn, Progress, TextColumn

    total = len(items) if total is None and isinstance(items, Sized) else total
    is_live = notes.is_terminal
    if not shown or total == 0 or not (is_live or logged):
        yield from items
        return
    label = TextColumn("{task.fields[what]}", markup=False)
    state = TextColumn("{task.description}")
    bar = Progress(label, BarColumn(24), state, console=notes, transient=True, auto_refresh=False)
    task = bar.add_task("starting", total=total, what=what)
    interval, started = 0.2 if is_live else _LOG_SECONDS, time.monotonic()
    done, due = 0, started + min(interval, 2)
    with bar if is_live else nullcontext():
        for item in items:
            yield item
            done += size(item)
            if (now := time.monotonic()) >= due:
                due, rate = now + interval, describe_rate(done, total, now - started)
                bar.update(task, completed=done, description=rate, refresh=is_live)
                if not is_live:
                    notes.print(f"{what}: {rate}")
    if logged:
        notes.print(f"{what}: {describe_rate(done, total, time.monotonic() - started)}")


def describe_rate(done: int, total: int | None, seconds: float) -> str:
    rate = done / max(seconds, 1e-9)
    if total is None:
        return f"{done:,}, {rate:,.1f}/s"
    left = timedelta(seconds=round((total - done) / rate)) if done else "?"
    return f"{done:,} of {total:,}, {rate:,.1f}/s, {left} left"
