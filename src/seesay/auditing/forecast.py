"""Telling someone early that their audit will be long, and what --quick would take."""

import time

QUICK_SPEEDUP = 8
_LONG_SECONDS = 3600
_TIMED_SECONDS = 60


class Forecast:
    """The clock starts with the first verdict, since loading the model takes its own time."""

    def __init__(self, rows: int) -> None:
        self._left, self._timed = rows, 0
        self._started: float | None = None

    def advice(self, judged: int) -> str | None:
        """Count some more rows. There is advice once at most."""
        self._left -= judged
        if self._started is None:
            self._started = time.monotonic()
            return None
        self._timed += judged
        if self._left <= 0 or (seconds := time.monotonic() - self._started) < _TIMED_SECONDS:
            return None
        expected, self._left = self._left * seconds / self._timed, 0
        if expected < _LONG_SECONDS:
            return None
        return (
            f"This will take about {_rounded(expected)}. With --quick, which misses more, it would"
            f" take about {_rounded(expected / QUICK_SPEEDUP)}."
        )


def _rounded(seconds: float) -> str:
    return f"{seconds / 3600:,.0f} hours" if seconds >= 7200 else f"{seconds / 60:.0f} minutes"
