"""Subtle errors: one wrong word, a negation, and claims that the backbone can hardly see.

python -m benchmarks.accuracy.check_subtle ../shared/data sugarcrepe negation heatmaps blind-spots

The sentences of `negation`, `heatmaps` and `blind-spots` are made by rule from Pascal's classes and
captions. A photo may hold a thing that its captions leave out, so those labels are not perfect.
"""

import difflib
import random
import re

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.check import BLANK, read_rows, run, shares
from seesay.checking.claims import words_of
from seesay.photos import open_photo

NOUNS = {"diningtable": "dining table", "pottedplant": "potted plant", "tvmonitor": "monitor"}
TRANSLATIONS = {
    "Auf dem Foto ist {} zu sehen.": "ein Hund|eine Katze|ein Pferd|ein Zug|ein Boot|ein Vogel",
    "Il y a {} sur la photo.": "un chien|un chat|un cheval|un train|un bateau|un oiseau",
    "En la foto se ve {}.": "un perro|un gato|un caballo|un tren|un barco|un pájaro",
    "На фотографии {}.": "собака|кошка|лошадь|поезд|лодка|птица",  # noqa: RUF001
    "照片里有{}。": "一只狗|一只猫|一匹马|一列火车|一条船|一只鸟",
}
TRANSLATED = ["dog", "cat", "horse", "train", "boat", "bird"]
SIGNS = ["open", "closed", "welcome", "danger", "sale", "exit", "private", "slow"]
CONFIDENT = 0.8


def read_sugarcrepe(data):
    rows = read_rows(data / "coco_claims" / "sugarcrepe.jsonl")
    return sorted(rows, key=lambda row: row["image"])


def both_sentences(rows):
    return [(row["image"], row[side]) for row in rows for side in ("true", "false")]


def report_ranking(rows, scores):
    """`scores` maps a method to its values for each row's true and then false sentence."""
    kinds = np.array([row["kind"] for row in rows])
    _, photos = np.unique([str(row["image"]) for row in rows], return_inverse=True)
    pairs = {name: np.reshape(values, (-1, 2)) for name, values in scores.items()}
    wins = {name: values[:, 0] > values[:, 1] for name, values in pairs.items()}

    def headline(name, weights):
        by_kind = [
            np.average(wins[name], weights=(kinds == k) * weights + 1e-9) for k in set(kinds)
        ]
        truth, each = [1, 0] * len(rows), np.repeat(weights, 2)
        return np.mean(by_kind), roc_auc_score(truth, pairs[name].ravel(), sample_weight=each)

    print(f"{'true one wins':18}rows", *(f"{name:>12}" for name in scores))
    for kind in sorted(set(kinds)):
        cells = (f"{won[kinds == kind].mean():12.1%}" for won in wins.values())
        print(f"{kind:18}{np.sum(kinds == kind):4}", *cells)
    whole = [headline(name, np.ones(len(rows))) for name in scores]
    print(f"{'mean of the kinds':22}", *(f"{won:12.1%}" for won, _ in whole))
    print(f"{'alone, ROC AUC':22}", *(f"{area:12.3f}" for _, area in whole))
    count = photos.max() + 1
    draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, 1000)[:, photos]
    gaps = [np.subtract(headline("seesay", draw), headline("cosine", draw)) for draw in draws]
    (low, low_area), (high, high_area) = np.percentile(gaps, [2.5, 97.5], axis=0)
    print(
        f"seesay less cosine, 95%: {low:+.1%} to {high:+.1%};"
        f" AUC {low_area:+.3f} to {high_area:+.3f}"
    )


def checker_scores(checker, pairs):
    verdicts = list(checker.check_many(pairs))
    sentences = checker.backbone.text_vectors(text for _, text in pairs)
    blind = checker.check_many((BLANK, text) for _, text in pairs)
    return verdicts, {
        "seesay": [verdict.probabilities["supported"] for verdict in verdicts],
        "cosine": [v.photo_vector @ text for v, text in zip(verdicts, sentences, strict=True)],
        "blank photo": [verdict.probabilities["supported"] for verdict in blind],
    }


def sugarcrepe(checker, data):
    rows = read_sugarcrepe(data)
    verdicts, scores = checker_scores(checker, both_sentences(rows))
    report_ranking(rows, scores)
    print(f"true sentences: {shares(verdicts[::2])}\nfalse sentences: {shares(verdicts[1::2])}")
    for name in ("seesay", "cosine"):
        true, false = np.reshape(scores[name], (-1, 2)).T
        passed = np.mean(false >= np.quantile(true, 0.2))
        print(f"{name}, at a threshold that passes 80% of true ones: {passed:.1%} of false ones")
    found = []
    for row, verdict in zip(rows, verdicts[1::2], strict=True):
        edits = difflib.SequenceMatcher(None, words_of(row["true"]), words_of(row["false"]))
        changed = {
            j for tag, _, _, *to in edits.get_opcodes() if tag != "equal" for j in range(*to)
        }
        if not row["kind"].startswith("swap"):
            found.append(np.argmin([word.support for word in verdict.words]) in changed)
    print(f"the least supported word is a changed one: {np.mean(found):.1%} of {len(found)}")


def read_pascal(data):
    rows = read_rows(data / "pascal_sentences" / "pairs.jsonl")
    random.Random(0).shuffle(rows)
    return [row | {"noun": NOUNS.get(row["class"], row["class"])} for row in rows]


def absent_from(row, rows, draw):
    """A row of another class whose noun none of this row's captions mentions."""
    said = " ".join(row["sentences"]).lower()
    return draw.choice([r for r in rows if r["noun"] not in said and r["noun"] != row["noun"]])


def side_by_side(left, right):
    canvas = Image.new("RGB", (448, 224))
    for offset, row in ((0, left), (224, right)):
        canvas.paste(open_photo(row["image"]).resize((224, 224)), (offset, 0))
    return canvas


def negation(checker, data):
    rows, draw, cases = read_pascal(data), random.Random(0), []
    for row in rows:
        for noun, is_there in ((row["noun"], True), (absent_from(row, rows, draw)["noun"], False)):
            cases.append((row["image"], f"There is a {noun}.", is_there))
            cases.append((row["image"], f"There is no {noun}.", not is_there))
    truth = np.array([is_true for _, _, is_true in cases])
    for name, blank in (("negation", False), ("  with a blank photo", True)):
        verdicts = checker.check_many((BLANK if blank else photo, text) for photo, text, _ in cases)
        said = np.array([verdict.label for verdict in verdicts])
        right = said == np.where(truth, "supported", "contradicted")
        print(f"{name}: {right.mean():.1%} right; denials alone {right[1::2].mean():.1%}")


def heatmaps(checker, data):
    rows, draw, hits = read_pascal(data), random.Random(0), []
    for left in rows[:300]:
        right = absent_from(left, rows, draw)
        verdict = checker.check(side_by_side(left, right), f"{left['noun']} and {right['noun']}")
        for row, is_left in ((left, True), (right, False)):
            heat = verdict.heatmap(row["noun"].split()[-1])
            hits.append((heat.max(axis=0).argmax() < 224) == is_left)
    print(f"a word's heatmap peaks on its own half: {np.mean(hits):.1%} of {len(hits)}")


def blind_spot_cases(rows, draw):
    """Yields kind, photo, text, and whether it is true: None if a photo cannot tell."""
    for row in rows:
        twos = [text for text in row["sentences"] if text.lower().startswith("two ")]
        if len(twos) >= 3:
            yield "counts", row["image"], twos[0], True
            yield (
                "counts",
                row["image"],
                draw.choice(["Three", "Four", "Five"]) + twos[0][3:],
                False,
            )
        for text in row["sentences"][:2]:
            if person := re.match(r"an? (wo)?man\b", text, re.IGNORECASE):
                name = draw.choice(["Marie Curie", "Anna"] if person[1] else ["Alan Turing", "Tom"])
                yield "names", row["image"], name + text[person.end() :], None
    for row in rows[:100]:
        other = absent_from(row, rows, draw)
        photo = side_by_side(row, other)
        for side in ("left", "right"):
            form = draw.choice(["A {} is to the {} of a {}.", "The {} is on the {}."])
            yield (
                "left and right",
                photo,
                form.format(row["noun"], side, other["noun"]),
                side == "left",
            )
        photo, words = open_photo(row["image"]).resize((448, 336)), draw.sample(SIGNS, 2)
        pen = ImageDraw.Draw(photo)
        pen.rectangle((20, 20, 200, 76), "white", "black")
        pen.text((110, 48), words[0].upper(), "black", ImageFont.load_default(32), "mm")
        for word in words:
            yield "written text", photo, f'A sign says "{word}".', word == words[0]
    for row in (row for row in rows if row["class"] in TRANSLATED):
        form, nouns = draw.choice(list(TRANSLATIONS.items()))
        other = absent_from(row, [r for r in rows if r["class"] in TRANSLATED], draw)
        for of in (row, other):
            noun = nouns.split("|")[TRANSLATED.index(of["class"])]
            yield "other languages", row["image"], form.format(noun), of is row


def blind_spots(checker, data):
    cases = list(blind_spot_cases(read_pascal(data), random.Random(0)))
    verdicts = list(checker.check_many((photo, text) for _, photo, text, _ in cases))
    wrong_labels = {True: ["contradicted"], False: ["supported"], None: ["supported"]}
    for kind in sorted({case[0] for case in cases}):
        own = [(v, case[3]) for v, case in zip(verdicts, cases, strict=True) if case[0] == kind]
        wrong = [v for v, truth in own if v.label in wrong_labels[truth]]
        confident = sum(v.probabilities[v.label] >= CONFIDENT for v in wrong)
        unclear = sum(v.label == "unclear" for v, _ in own)
        print(
            f"{kind}, {len(own)} rows: {confident / len(own):.1%} confidently wrong,"
            f" {len(wrong) / len(own):.1%} wrong, {unclear / len(own):.1%} unclear"
        )


if __name__ == "__main__":
    parts = [sugarcrepe, negation, heatmaps, blind_spots]
    run({part.__name__.replace("_", "-"): part for part in parts})
