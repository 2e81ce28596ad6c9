"""The checker's accuracy beside its rivals and its score without the photo, as a Markdown table.

python -m benchmarks.accuracy.check DATA [--parts twins pope] [--judges default quick] [--split dev]

Answers are kept in --cache, so a killed run carries on.
"""

import argparse
from functools import lru_cache, partial
from pathlib import Path

from benchmarks.accuracy.check import captions, descriptions, things
from benchmarks.accuracy.check.judges import Rival, Seesay

PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (
        *(descriptions.twins, descriptions.descriptions, descriptions.asides),
        *(things.pope, things.negation, things.sides, things.counts, things.tags),
        *(captions.sugarcrepe, captions.valse, things.alt_text),
        *(captions.snli_ve, captions.pascal, captions.ratings),
    )
}


def _smolvlm():
    from benchmarks.peers.smolvlm import SmolVlm  # slow to import

    peer = SmolVlm()
    peer.read_photo = lru_cache(500)(peer.read_photo)  # 3 MB each; the parts share their photos
    return peer


def _cosine():
    from benchmarks.peers.cosine import Cosine

    return Cosine()


def judges(cache, model):
    ours = partial(Seesay, cache, model)
    return {
        "default": ours,
        "default-blank": partial(ours, blank=True),
        "quick": partial(ours, quick=True),
        "quick-blank": partial(ours, quick=True, blank=True),
        "smolvlm": partial(Rival, "smolvlm", cache, _smolvlm, True),
        "cosine": partial(Rival, "cosine", cache, _cosine, False),
        "exact": partial(ours, exact=True),
        "quick-exact": partial(ours, quick=True, exact=True),
    }


def main():
    names = list(judges(None, None))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--judges", nargs="+", choices=names, default=names[:6])
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--model")
    parser.add_argument("--cache", type=Path, default=Path("build/answers"))
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    chosen = {name: judges(options.cache, options.model)[name]() for name in options.judges}
    print(f"| measure | {' | '.join(chosen)} |\n{'|---' * (1 + len(chosen))}|")
    for part in options.parts:
        columns = [dict(PARTS[part](j, options.data, options.split)) for j in chosen.values()]
        for measure in dict.fromkeys(name for column in columns for name in column):
            values = (column.get(measure) for column in columns)
            cells = ("" if value is None else f"{value:.3f}" for value in values)
            print(f"| {measure} | {' | '.join(cells)} |", flush=True)
    for fast, exact in (("default", "exact"), ("quick", "quick-exact")):
        if {fast, exact} <= chosen.keys():
            print(f"{exact} changes {chosen[fast].changed_labels(chosen[exact]):.1%} of the labels")


if __name__ == "__main__":
    main()
