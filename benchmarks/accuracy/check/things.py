"""Things: whether they are there, where, how many, as tags, and in pictures that are no photos.

But for POPE and the alt texts, these sentences are made and labelled by rule from COCO's boxes, in
forms like those that were trained on.
"""

import random
from collections import defaultdict

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.accuracy.check.measures import overlaps, share, weakest_word
from seesay.datasets.published.coco import read_rows
from seesay.training.synthetic.objects import plural
from seesay.training.synthetic.phrasing import with_article

NUMBERS = {1: "one", 2: "two", 3: "three", 4: "four"}
LARGE = 0.03  # of the photo's area


def _boxes(data, split):
    """For each photo, each class's boxes."""
    photos = {}
    for row in read_rows(data / "coco" / "photos.jsonl", split):
        photos[row["image"]] = boxes = defaultdict(list)
        for thing in row["objects"]:
            boxes[thing["name"]].append(thing["box"])
    return photos


def _large(data, split):
    for photo, classes in _boxes(data, split).items():
        for name, boxes in classes.items():
            if all(width * height > LARGE for *_, width, height in boxes):
                yield photo, name, boxes


def _right(judge, cases):
    """A true sentence must be supported, and a false one must not."""
    answers = judge([(photo, text) for photo, text, _ in cases])
    hits = [(a.label == "supported") == case[2] for a, case in zip(answers, cases, strict=True)]
    return answers[0].label and np.mean(hits)


def pope(judge, data, split):
    rows = read_rows(data / "coco" / "pope.jsonl", split)
    answers = judge([(row["image"], f"There is {with_article(row['object'])}.") for row in rows])
    if answers[0].label is None:
        return
    classes = {name for own in _boxes(data, None).values() for name in own}
    truth = np.array([row["present"] for row in rows])
    said = np.array([answer.label == "supported" for answer in answers])
    outside = np.array([row["object"] not in classes for row in rows])
    yield "POPE, F1", f1_score(truth, said)
    yield "POPE, words outside COCO's classes, F1", f1_score(truth[outside], said[outside])
    present = [answer for answer, is_there in zip(answers, truth, strict=True) if is_there]
    yield "POPE, present things: contradicted", share(present, "contradicted")


def negation(judge, data, split):
    photos, draw, cases = _boxes(data, split), random.Random(0), []
    things = list(_large(data, split))
    for photo, name, _ in draw.sample(things, min(300, len(things))):
        absent = draw.choice([other for _, other, _ in things if other not in photos[photo]])
        for noun, is_there in ((name, True), (absent, False)):
            cases.append((photo, f"There is {with_article(noun)}.", is_there))
            cases.append((photo, f"There is no {noun}.", not is_there))
    yield '"There is a X" and "There is no X": right', _right(judge, cases)


def sides(judge, data, split):
    things = [(p, n, b[0][0]) for p, n, b in _large(data, split) if len(b) == 1]
    things = [(photo, name, x) for photo, name, x in things if abs(x - 0.5) > 0.15]
    cases = [
        (photo, f"The {name} is on the {side} side of the photo.", (x < 0.5) == (side == "left"))
        for photo, name, x in things
        for side in ("left", "right")
    ]
    yield "Left and right: right", _right(judge, cases)
    if judge.has_verdicts:
        answers = judge([(photo, name) for photo, name, _ in things])
        hits = [
            (a.across[-1] < 0.5) == (x < 0.5) for a, (*_, x) in zip(answers, things, strict=True)
        ]
        yield "A word's heatmap peaks on its thing's side", np.mean(hits)


def counts(judge, data, split):
    """Each count from one to four weighs the same, beside a wrong one of those."""
    draw, by_count = random.Random(0), defaultdict(list)
    for photo, name, boxes in _large(data, split):
        if (count := len(boxes)) in NUMBERS:
            for said in (count, draw.choice([other for other in NUMBERS if other != count])):
                things = f"is one {name}" if said == 1 else f"are {NUMBERS[said]} {plural(name)}"
                by_count[count].append((photo, f"There {things}.", said == count))
    shares = [_right(judge, cases[:200]) for cases in by_count.values()]
    yield "Counts to four: right", shares[0] and np.mean(shares)


def tags(judge, data, split):
    """A photo's large things between a trigger word and a quality tag; then with an absent one."""
    photos, draw, large = _boxes(data, split), random.Random(0), defaultdict(list)
    for photo, name, _ in _large(data, split):
        large[photo].append(name)
    names = [name for own in large.values() for name in own]
    true, false, spans = [], [], []
    for photo, own in large.items():
        if len(own) > 1:
            wrong = draw.choice([name for name in names if name not in photos[photo]])
            true.append((photo, ", ".join(["zwx", *own, "best quality"])))
            own.insert(draw.randint(0, len(own)), wrong)
            false.append((photo, text := ", ".join(["zwx", *own, "best quality"])))
            spans.append((start := text.index(f", {wrong},") + 2, start + len(wrong)))
    yield "True tag lists: supported", share(judge(true), "supported")
    yield "Tag lists with a wrong tag: supported", share(answers := judge(false), "supported")
    if judge.has_verdicts:
        named = [overlaps(weakest_word(a), *span) for a, span in zip(answers, spans, strict=True)]
        yield "The wrong tag named", np.mean(named)


def alt_text(judge, data, split):
    """These images are only ever tested on."""
    if split != "test":
        return
    rows = read_rows(data / "alt_text" / "pairs.jsonl")
    own = judge([(row["image"], row["text"]) for row in rows])
    moved = [(a["image"], b["text"]) for a in rows for b in rows if a["image"] != b["image"]]
    yield "Alt texts: contradicted", share(own, "contradicted")
    yield "Another image's alt text: supported", share(judge(moved[::7]), "supported")
