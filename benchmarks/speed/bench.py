"""What the sections of the speed table share: the clocks, and the pairs that are checked."""

import random
import string
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.audit_data import pascal
from seesay import Checker

USUAL_ROWS = 64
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
    """Each row is a photo and the sentences of its text. A slow peer is timed on the `sample`."""

    name: str
    rows: tuple[tuple[Path, tuple[str, ...]], ...]
    sample: int

    @property
    def pairs(self):
        return [(photo, " ".join(sentences)) for photo, sentences in self.rows]

    def __str__(self):
        return f"{len(self.rows)} pairs, {self.name}"


@dataclass(eq=False)
class Bench:
    data: Path
    scratch: Path
    scale: float = 1
    rounds: int = 1

    def __post_init__(self):
        # It is the peer of HTTP and of an audit too, and is measured once for all three.
        self.checking_rate = cache(self._checking_rate)

    def count(self, usual, fewest=2):
        return max(fewest, round(usual * self.scale))

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def median(self, measure, times=1):
        """Of `times` measurements a round. Each may be several figures."""
        return np.median([measure() for _ in range(times * self.rounds)], axis=0)

    def new_checker(self):
        """Loaded and warm, but remembering none of the cases' photos or texts."""
        checker = Checker()
        checker.check(*self.warm_up)
        return checker

    def _checking_rate(self, case):
        seconds = self.median(lambda: timed(list, self.new_checker().check_many(case.pairs)))
        return len(case.rows) / seconds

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
        return Case("five sentences a photo", rows, len(rows))

    @cached_property
    def large_photos(self):
        """4000 x 3000 JPEGs, with grain so that they are as slow to decode as a camera's."""
        folder, grain = self.folder(), Image.effect_noise((4000, 3000), 60).convert("RGB")
        for photo, _ in self.usual.rows:
            large = Image.open(photo).convert("RGB").resize(grain.size, Image.Resampling.NEAREST)
            Image.blend(large, grain, 0.1).save(folder / photo.name, quality=90)
        rows = tuple((folder / photo.name, texts) for photo, texts in self.usual.rows)
        return Case("12-megapixel JPEGs", rows, self.count(USUAL_ROWS / 4))

    @cached_property
    def long_captions(self):
        """A photo's own sentences, then other photos', since a repeated one would be remembered."""
        others = (text for _, texts in self.photos[USUAL_ROWS:] for text in texts)
        rows = []
        for photo, own in self.photos[: self.count(USUAL_ROWS / 4)]:
            sentences = list(own)
            while len(" ".join(sentences).split()) < 200:
                sentences.append(next(others))
            rows.append((photo, tuple(f"{text.rstrip('. ')}." for text in sentences)))
        return Case("200-word captions", tuple(rows), self.count(USUAL_ROWS / 8, 1))

    @cached_property
    def new_words(self):
        """Every fourth word is made up, and occurs once."""
        letters = random.Random(0)

        def changed(text):
            words = zip(text.split(), cycle([False, True, False, False]))
            return " ".join(
                "".join(letters.choices(string.ascii_lowercase, k=7)) if is_new else word
                for word, is_new in words
            )

        rows = tuple((photo, (changed(text),)) for photo, (text,) in self.usual.rows)
        return Case("words never seen before", rows, self.count(USUAL_ROWS / 2))

    def cases(self):
        yield self.usual
        yield self.five_a_photo
        yield self.large_photos
        yield self.long_captions
        yield self.new_words
        yield self.tenfold

    def _first_sentences(self, name, count):
        rows = tuple((photo, (texts[0],)) for photo, texts in self.photos[: self.count(count)])
        return Case(name, rows, self.count(USUAL_ROWS))
