"""Whether an audit saw enough of the local images for its silence to mean anything."""

import os
from contextlib import suppress
from pathlib import Path

from cachetools import LRUCache

from seesay.auditing.store.results import Result
from seesay.datasets.locating import MISSING
from seesay.datasets.webpages.addresses import STATIC_FOLDERS

_REMEMBERED = 100_000  # images, so that an icon on every page counts once


class Coverage:
    """`root` is the folder that the rows' sources are named from."""

    def __init__(self, root: Path, *, is_site: bool, needs_verdicts: bool) -> None:
        self._root, self._is_site, self._needs_verdicts = root, is_site, needs_verdicts
        self._counted = LRUCache[tuple[str, bool], None](_REMEMBERED)
        self._example: Result | None = None
        self.seen = self.missed = 0

    def add(self, row: Result) -> None:
        problem = self._problem(row)
        if not (problem or row["photo_path"]):  # remote, or not a file
            return
        place = f"{row['photo_path']} {row['photo_start']}"
        name = place if row["photo_path"] else (row["image"] or row["source"]).lstrip("./")
        if (name, not problem) in self._counted:
            return
        self._counted[name, not problem] = None
        self.seen, self.missed = self.seen + (not problem), self.missed + bool(problem)
        # An address from the root says most about where the root is.
        if problem and not (self._example and (self._example["image"] or "").startswith("/")):
            self._example = row | {"error": problem}

    @property
    def is_blind(self) -> bool:
        return self.missed > self.seen

    def shortfall(self) -> str | None:
        """What was missed, and the likely cause."""
        if not (row := self._example):
            return None
        counted = f"{self.missed:,} of {self.missed + self.seen:,} local images"
        example = f"{row['image'] or row['source']}: {row['error']}"
        advice = f". {self._advice(row)}" if self.is_blind and row["error"] == MISSING else ""
        return f"{counted} could not be found or judged, such as {example}{advice}"

    def _problem(self, row: Result) -> str | None:
        if row["finding"] == "offline":  # its verdict is an earlier run's
            return MISSING
        if row["photo_path"] and row["finding"] == "empty":
            return None
        is_passed_over = self._needs_verdicts and not (row["label"] or row["finding"])
        return row["error"] or ("the audit read only its text" if is_passed_over else None)

    def _advice(self, row: Result) -> str:
        if not self._is_site:
            return "Name the photos' folder with --images"
        name, page = row["image"].lstrip("/"), self._root / row["source"]
        with suppress(OSError, ValueError):
            near = [*page.parents[: len(Path(row["source"]).parts) + 2], *self._root.glob("*/")]
            for folder in near if row["image"].startswith("/") else ():
                if any((folder / within / name).is_file() for within in ("", *STATIC_FOLDERS)):
                    root = os.path.relpath(folder)
                    return f"The site's root seems to be {root}: audit that, or add --images {root}"
        return "Audit the built site, or name the site's root with --images"
