"""What the sections of the speed table share: the clocks, and the pairs that are checked."""

import random
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import wordfreq
from PIL import Image

from benchmarks.audit_data import pascal
from seesay import Checker
from seesay.backbones.lexicon import Lexicon
from seesay.datasets.published.coco import read_rows

USUAL_ROWS = 48
SEESAY = "-m", "seesay"
# A child's peak memory starts from its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024))
"""


def timed(work, *arguments, **keywords):
    started = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - started


def run_process(*arguments):
    """Seconds and peak resident gigabytes of Python with these arguments."""
    command = [sys.executable, "-c", _LAUNCHER, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return tuple(map(float, done.stdout.split()))


@dataclass(frozen=True)
class Case:
    """Each row is a photo and the sentences of its text."""

    name: str
    rows: tuple[tuple[Path, tuple[str, ...]], ...]

    @property
    def pairs(self):
        return [(photo, " ".join(sentences)) for photo, sentences in self.rows]

    def part(self, share):
        """For the second look, which is that much slower."""
        return Case(self.name, self.rows[: max(2, len(self.rows) // share)])

    def __str__(self):
        return f"{len(self.rows)} pairs, {self.name}"


@dataclass(eq=False)
class Bench:
    data: Path
    scratch: Path
    scale: float = 1
    rounds: int = 1

    def count(self, usual, fewest=2):
        return max(fewest, round(usual * self.scale))

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def median(self, measure, times=1):
        """Of `times` measurements a round. Each may be several figures."""
        return np.median([measure() for _ in range(times * self.rounds)], axis=0)

    def new_checker(self, *, quick=True):
        """Loaded and warm, but remembering none of the cases' photos or texts."""
        checker = Checker(quick=quick)
        checker.check(*self.warm_up)
        return checker

    def checking_seconds(self, case, *, quick):
        return timed(list, self.new_checker(quick=quick).check_many(case.pairs))

    @cached_property
    def photos(self):
        """Pascal's photos, each with its five sentences, in a random order."""
        photos = pascal(self.data)
        random.Random(0).shuffle(photos)
        return photos

    @property
    def warm_up(self):
        photo, sentences = self.photos[-1]
        return photo, sentences[0]

    @cached_property
    def usual(self):
        return self._first_sentences("one sentence a photo", USUAL_ROWS)

    @cached_property
    def tenfold(self):
        return self._first_sentences("ten times the usual rows", 10 * USUAL_ROWS)

    @cached_property
    def five_a_photo(self):
        photos = self.photos[: self.count(USUAL_ROWS / 2)]
        rows = tuple((photo, (text,)) for photo, texts in photos for text in texts)
        return Case("five sentences a photo", rows)

    @cached_property
    def large_photos(self):
        """4000 x 3000 JPEGs, with grain so that they are as slow to decode as a camera's."""
        folder, grain = self.folder(), Image.effect_noise((4000, 3000), 60).convert("RGB")
        for photo, _ in self.usual.rows:
            large = Image.open(photo).convert("RGB").resize(grain.size, Image.Resampling.NEAREST)
            Image.blend(large, grain, 0.1).save(folder / photo.name, quality=90)
        rows = tuple((folder / photo.name, texts) for photo, texts in self.usual.rows)
        return Case("12-megapixel JPEGs", rows)

    @cached_property
    def descriptions(self):
        """Descriptions of about 100 words, with their photos saved as JPEG."""
        rows, folder = [], self.folder()
        for row in read_rows(self.data / "coco" / "twins.jsonl", "test")[: self.count(10)]:
            Image.open(row["image"]).save(photo := folder / f"{row['image'].stem}.jpg", quality=90)
            rows.append((photo, tuple(re.split(r"(?<=[.!?])\s+", row["true"]))))
        return Case("100-word descriptions", tuple(rows))

    @cached_property
    def new_words(self):
        """Every fourth word gives way to a rare one that has no shipped vector, and occurs once."""
        shipped = Lexicon()
        rare = (w for w in wordfreq.top_n_list("en", 50_000) if w.isalpha() and w not in shipped)

        def changed(text):
            return " ".join(next(rare) if n % 4 == 1 else w for n, w in enumerate(text.split()))

        rows = tuple((photo, (changed(text),)) for photo, (text,) in self.usual.rows)
        return Case("a quarter of the words unlisted", rows)

    def interface_cases(self):
        """Each with whether it is for the quick look, where an interface's cost shows most."""
        return (self.tenfold, True), (self.large_photos, True), (self.usual.part(2), False)

    def _first_sentences(self, name, count):
        rows = tuple((photo, (texts[0],)) for photo, texts in self.photos[: self.count(count)])
        return Case(name, rows)
