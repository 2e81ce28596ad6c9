import json

import numpy as np
import pytest
from PIL import Image

for package in ("torch", "torchvision", "timm", "spacy", "matplotlib"):
    pytest.importorskip(package, reason="needs the train extra")

COLOURS = {"red": (220, 30, 30), "blue": (30, 30, 220)}


@pytest.fixture(scope="module")
def snli_ve(tmp_path_factory):
    """A made-up data set in SNLI-VE's layout, in which a photo's colour decides two labels."""
    folder, random = tmp_path_factory.mktemp("snli_ve"), np.random.default_rng(0)
    (folder / "images").mkdir()
    numbers = iter(range(100, 200))
    for split, count in (("train", 6), ("dev", 2), ("test", 2)):
        rows = []
        for own, other in (("red", "blue"), ("blue", "red")) * count:
            number = next(numbers)
            pixels = COLOURS[own] + random.integers(-20, 20, (64, 64 + number % 3 * 16, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / "images" / f"{number}.jpg")
            for word, label in ((own, "entailment"), ("new", "neutral"), (other, "contradiction")):
                rows.append({"Flickr30K_ID": str(number), "sentence2": f"A {word} wall."})
                rows[-1]["gold_label"] = label
        for name in (f"snli_ve_{split}.jsonl", f"corrected_{split}.jsonl"):
            (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    words = ["a", "red", "blue", "new", "wall", "."]
    vectors = [" ".join([word, *map(str, 3 * random.normal(size=12).round(2))]) for word in words]
    (folder / "glove.txt").write_text("\n".join(vectors))
    return folder
