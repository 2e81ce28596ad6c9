"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from rich.progress import BarColumn, Progress, TextColumn

from seesay.console import notes

Item = TypeVar("Item")
_LOG_SECONDS = 10.0


def describe(done: int, total: int | None, seconds: float) -> str:
    rate = done / max(seconds, 1e-9)
    if total is None:
        return f"{done:,}, {rate:,.1f}/s"
    left = timedelta(seconds=round((total - done) / rate)) if done else "?"
    return f"{done:,} of {total:,}, {rate:,.1f}/s, {left} left"


class Tracker:
    def __init__(self, *, is_shown: bool) -> None:
        self._is_shown = is_shown

    def __call__(
        self,
        items: Iterable[Item],
        what: str,
        total: int | None = None,
        size: Callable[[Item], int] = lambda item: 1,
    ) -> Iterator[Item]:
        if not self._is_shown or total == 0:
            yield from items
            return
        is_live = notes.is_terminal
        interval = 0.2 if is_live else _LOG_SECONDS
        columns = TextColumn(what), BarColumn(24), TextColumn("{task.description}")
        bar = Progress(*columns, console=notes, transient=True, auto_refresh=False)
        task = bar.add_task("starting", total=total)
        started = time.monotonic()
        done, due = 0, started + min(interval, 2)
        try:
            if is_live:
                bar.start()
            for item in items:
                yield item
                done += size(item)
                if (now := time.monotonic()) >= due:
                    due, state = now + interval, describe(done, total, now - started)
                    bar.update(task, completed=done, description=state, refresh=is_live)
                    if not is_live:
                        notes.print(f"{what}: {state}")
        finally:
            if is_live:
                bar.stop()
        notes.print(f"{what}: {describe(done, total, time.monotonic() - started)}")
