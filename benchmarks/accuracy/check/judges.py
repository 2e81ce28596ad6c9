"""The checker, its control without the photo, and its rivals, behind one call that remembers."""

import json
import re
from functools import cached_property
from types import SimpleNamespace

import numpy as np

from seesay import Checker
from seesay.checking.folders import Settings, open_model

BLANK = np.full((8, 8), 128, np.uint8)
_CHUNK = 256


class Judge:
    """Called with (photo, text) pairs. An answer has at least `support`, `score` and `label`."""

    has_verdicts = False

    def __init__(self, name, cache):
        self._file = cache / f"{name}.jsonl"
        lines = self._file.read_text().split("\n")[:-1] if self._file.exists() else []
        self._known = dict(map(json.loads, lines))

    def __call__(self, pairs):
        keyed = {json.dumps([str(photo), text]): (photo, text) for photo, text in pairs}
        new = sorted(keyed.keys() - self._known.keys())  # so a photo's texts come together
        for start in range(0, len(new), _CHUNK):
            keys = new[start : start + _CHUNK]
            answers = dict(zip(keys, self._answer([keyed[key] for key in keys]), strict=True))
            self._known |= answers
            with self._file.open("a") as file:
                file.write("".join(f"{json.dumps(item)}\n" for item in answers.items()))
        keys = (json.dumps([str(photo), text]) for photo, text in pairs)
        return [SimpleNamespace(**self._known[key]) for key in keys]

    def changed_labels(self, other):
        both = self._known.keys() & other._known.keys()
        return np.mean([self._known[key]["label"] != other._known[key]["label"] for key in both])


class Seesay(Judge):
    has_verdicts = True

    def __init__(self, cache, model=None, *, blank=False, **settings):
        self._model, self._settings, self._blank = model, settings, blank
        fingerprint = open_model(model).fingerprint(Settings(**settings))
        super().__init__(fingerprint + "-blank" * blank, cache)

    @cached_property
    def checker(self):
        return Checker(self._model, **self._settings)

    def __call__(self, pairs):
        return super().__call__([("", text) for _, text in pairs] if self._blank else pairs)

    def _answer(self, pairs):
        for verdict in self.checker.check_many((photo or BLANK, text) for photo, text in pairs):
            cut = [verdict.claims[number].span for number in verdict.trim().removed]
            more = {"support": verdict.probabilities["supported"], "cut": cut}
            peaks = (verdict.heatmap(word, size=(28, 28)).max(0).argmax() for word in verdict.words)
            yield verdict.to_dict() | more | {"across": [int(peak) / 28 for peak in peaks]}


class Rival(Judge):
    """A long text gets the least of its sentences' or tags' scores, which suits both rivals."""

    def __init__(self, name, cache, load, says_yes_or_no):
        super().__init__(name, cache)
        self._load, self._says_yes_or_no = load, says_yes_or_no

    @cached_property
    def _peer(self):
        return self._load()

    def _answer(self, pairs):
        parts = [[(photo, part) for part in sentences_of(text)] for photo, text in pairs]
        scores = iter(self._peer.scores([pair for own in parts for pair in own]))
        for own in parts:
            least = min([next(scores) for _ in own])
            label = "supported" if least > 0 else "contradicted"
            yield {
                "support": least,
                "score": least,
                "label": label if self._says_yes_or_no else None,
            }


def sentences_of(text):
    breaks = r"(?<=[.!?])\s+|\n+" if "." in text or text.count(",") < 2 else ", "
    return [part for part in re.split(breaks, text) if re.search(r"\w", part)]
