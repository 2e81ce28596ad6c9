"""Finding the right photo for captions that have slipped or been swapped between rows.

A misplaced caption leaves a wrong one on its own photo, so that photo is among the doubtful rows
too. The matcher picks the likeliest of them, and the checker has the last word.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from seesay.auditing.engines.judging import Engine, Job, Judged, Score, unpack_vectors
from seesay.auditing.store.verdict_cache import VerdictCache
from seesay.auditing.store.worklist import Worklist, group_jobs
from seesay.datasets.layouts import PhotoRef

# Neighbouring doubtful rows that are matched together. Among many more, a photo that merely fits
# is likelier than the right one, and time would grow with the square of the rows.
POOL_ROWS = 8000
_SHORTLIST = 16
Tracker = Callable[..., Iterator[Any]]  # console.progress, set to show or to hide


class _Row(NamedTuple):
    number: int
    text: str
    content_hash: bytes
    name: str
    photo: PhotoRef


def propose_repairs(
    worklist: Worklist, cache: VerdictCache, engine: Engine, track: Tracker
) -> None:
    rows = (_Row._make((*row[:4], PhotoRef(*row[4:]))) for row in worklist.doubtful())

    def tracked(jobs: Iterable[Job]) -> Iterator[Judged]:
        listed = list(jobs)
        return track(engine(listed), "Trying other photos", len(listed))

    while pool := list(islice(rows, POOL_ROWS)):
        _repair(pool, worklist, cache, tracked)


def _repair(pool: list[_Row], worklist: Worklist, cache: VerdictCache, engine: Engine) -> None:
    """Each row offers one caption, and its photo has room for one."""
    scores = [cache.score(row.text, row.content_hash) for row in pool]
    own = [score for score in scores if score]
    if len(pool) < 2 or all(score.label != "contradicted" for score in own):
        return
    from seesay.matching.assignment import NO_PARTNER, best_assignment

    texts, photos = unpack_vectors(score.vectors or b"" for score in own)
    moves = [
        (caption, place)
        for caption, place in enumerate(best_assignment(*_shortlist(texts, photos)).tolist())
        if place != NO_PARTNER and pool[caption].content_hash != pool[place].content_hash
    ]
    trials = [(pool[caption], pool[place]) for caption, place in moves]
    for (caption, place), score in zip(moves, _scores(trials, cache, engine), strict=True):
        # Not only "supported": one true caption in fifteen is unclear on its own photo.
        if score and score.label != "contradicted" and score.p_supported > own[caption].p_supported:
            worklist.propose(pool[caption].number, pool[place].number, score.p_supported)


def _shortlist(texts: np.ndarray, photos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each caption's closest photos, and its gain from each: 0 if its own photo is closer."""
    from seesay.matching import Matcher

    matcher = Matcher().fit(texts, photos, prior=(texts, photos))
    count = min(_SHORTLIST, len(photos))
    places, gains = [], []
    for rows in np.array_split(np.arange(len(texts)), len(texts) // 256 + 1):
        similarity = matcher.similarity(left=rows)  # rows x photos
        best = np.argpartition(-similarity, count - 1, axis=1)[:, :count].copy()
        closeness = np.take_along_axis(similarity, best, axis=1)
        own = similarity[np.arange(len(rows)), rows][:, None]
        places.append(best)
        gains.append((closeness - closeness.min(axis=1, keepdims=True) + 1e-4) * (closeness >= own))
    return np.concatenate(places), np.concatenate(gains)


def _scores(
    trials: list[tuple[_Row, _Row]], cache: VerdictCache, engine: Engine
) -> list[Score | None]:
    """Each caption's score on the other row's photo. The cache keeps these like any other."""
    new = {
        (other.name, other.photo, row.text)
        for row, other in trials
        if cache.score(row.text, other.content_hash) is None
    }
    for judged in engine(group_jobs(sorted(new, key=lambda question: (question[1], question)))):
        cache.record(judged)
    return [cache.score(row.text, other.content_hash) for row, other in trials]
