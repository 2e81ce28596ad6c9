"""Long descriptions: true ones, twins with one planted error, and real ones that invent things."""

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.check.measures import auc, both_sides, overlaps, share, weakest_word
from seesay.datasets.published.coco import read_rows
from seesay.training.synthetic.phrasing import with_article

ASIDES = ("Photo: Acme Picture Library.", "No other animals are visible.", "It makes me happy.")


def twins(judge, data, split):
    rows = read_rows(data / "coco" / "twins.jsonl", split)
    true, false = both_sides(judge, rows)
    yield "True long descriptions: contradicted", share(true, "contradicted")
    yield "True long descriptions: supported", share(true, "supported")
    yield "Their twins with one planted error: supported", share(false, "supported")
    yield "Twins told apart, AUC", auc(true, false)
    if not judge.has_verdicts:
        return
    planted = [(row["planted_start"], row["planted_start"] + len(row["planted"])) for row in rows]
    cases = list(zip(false, planted, strict=True))
    yield (
        "Twins, the planted word named",
        np.mean([overlaps(weakest_word(a), *p) for a, p in cases]),
    )
    yield "Trimming: planted sentences removed", np.mean([_is_cut(a, p[0]) for a, p in cases])
    kept = [not _is_cut(answer, claim["start"]) for answer in true for claim in answer.claims]
    yield "Trimming: true sentences kept", np.mean(kept)


def descriptions(judge, data, split):
    rows = read_rows(data / "coco" / "descriptions.jsonl", split)
    answers = judge([(row["image"], row["text"]) for row in rows])
    is_true = [all(mention["present"] for mention in row["mentions"]) for row in rows]
    supports = [answer.support for answer in answers]
    yield "Real descriptions that invent an object, AUC", roc_auc_score(is_true, supports)
    named = [(r, a, m) for r, a in zip(rows, answers, strict=True) for m in r["mentions"]]
    present = np.array([mention["present"] for *_, mention in named])
    if judge.has_verdicts:
        supports = [
            min((w["support"] for w in a.words if overlaps(w, m["start"], m["end"])), default=1)
            for _, a, m in named
        ]
    else:  # A rival is told which words to ask about, which flatters it.
        asked = [(r["image"], f"There is {with_article(m['object'])}.") for r, _, m in named]
        supports = [answer.support for answer in judge(asked)]
    yield "The invented objects themselves, AUC", roc_auc_score(present, supports)
    if judge.has_verdicts:
        cut = np.array([_is_cut(answer, mention["start"]) for _, answer, mention in named])
        yield "Trimming: invented objects removed", cut[~present].mean()
        yield "Trimming: mentions of real objects kept", 1 - cut[present].mean()


def asides(judge, data, split):
    """On photos with one kind of animal at most, so that the remark on animals is true."""
    animals = {
        "bird",
        "cat",
        "dog",
        "horse",
        "sheep",
        "cow",
        "elephant",
        "bear",
        "zebra",
        "giraffe",
    }
    rows = [
        row
        for row in read_rows(data / "coco" / "photos.jsonl", split)
        if len({thing["name"] for thing in row["objects"]} & animals) == 1
    ]
    pairs = [(r["image"], f"{r['captions'][0].rstrip('. ')}. {a}") for r in rows for a in ASIDES]
    yield (
        "A true caption with a credit or remark: contradicted",
        share(judge(pairs), "contradicted"),
    )


def _is_cut(answer, position):
    return any(start <= position < end for start, end in answer.cut)
