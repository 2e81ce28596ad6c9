"""The checker's speed against `transformers` on the same backbone, side by side in one run.

python benchmarks/check_speed.py ../shared/data [ROUNDS]
"""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from seesay import Checker
from seesay.encoders.backbone import batches
from seesay.encoders.siglip import REPOSITORY, REVISION

PEER_SCRIPT = f"""
import sys, torch
from PIL import Image
from transformers import AutoModel, AutoProcessor
model = AutoModel.from_pretrained("{REPOSITORY}", revision="{REVISION}")
processor = AutoProcessor.from_pretrained("{REPOSITORY}", revision="{REVISION}")
inputs = processor(images=Image.open(sys.argv[1]).convert("RGB"), text=[sys.argv[2].lower()],
                   padding="max_length", max_length=64, return_tensors="pt")
with torch.inference_mode():
    print(model(**inputs).logits_per_image.sigmoid())
"""


class Peer:
    """The cosine in fp32: batches of 32, each photo encoded once."""

    def __init__(self):
        from transformers import AutoModel, AutoProcessor

        self.model = AutoModel.from_pretrained(REPOSITORY, revision=REVISION)
        self.processor = AutoProcessor.from_pretrained(REPOSITORY, revision=REVISION)

    def cosines(self, pairs):
        import torch

        photos, texts = {}, []
        with torch.inference_mode():
            for paths in batches(dict.fromkeys(photo for photo, _ in pairs), 32):
                images = [Image.open(path).convert("RGB") for path in paths]
                inputs = self.processor(images=images, return_tensors="pt")
                vectors = self.model.vision_model(**inputs).pooler_output
                photos.update(zip(paths, vectors, strict=True))
            for batch in batches((text.lower() for _, text in pairs), 32):
                inputs = self.processor(
                    text=batch,
                    padding="max_length",
                    max_length=64,
                    truncation=True,
                    return_tensors="pt",
                )
                texts.extend(self.model.text_model(inputs["input_ids"]).pooler_output)
            seen = torch.stack([photos[photo] for photo, _ in pairs])
            return torch.cosine_similarity(seen, torch.stack(texts))


def seconds(work, *arguments):
    start = time.perf_counter()
    list(work(*arguments))
    return time.perf_counter() - start


def run_process(*command):
    """Seconds and peak resident gigabytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *command], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def compare_processes(photo, text, rounds):
    commands = [("-m", "seesay", "check", photo, text), ("-c", PEER_SCRIPT, photo, text)]
    runs = [[run_process(*command) for command in commands] for _ in range(1 + rounds)][1:]
    (ours, memory), (theirs, their_memory) = (
        map(statistics.median, zip(*side, strict=True)) for side in zip(*runs, strict=True)
    )
    print(
        f"whole process: {ours:.2f} s, {memory:.2f} GB against {theirs:.2f} s,"
        f" {their_memory:.2f} GB: {theirs / ours:.1f}x"
    )


def compare_rates(name, pairs, peer, warm_up, rounds):
    times = []
    for _ in range(rounds):
        checker = Checker()  # A new one remembers nothing.
        checker.check(*warm_up)
        times.append((seconds(checker.check_many, pairs), seconds(peer.cosines, pairs)))
    ours, theirs = (len(pairs) / statistics.median(side) for side in zip(*times, strict=True))
    print(f"{name}: {ours:.1f} against {theirs:.1f} pairs/s: {ours / theirs:.1f}x", flush=True)
    return checker.backbone.towers.name


def main(data, rounds=3):
    folder = Path(data) / "pascal_sentences"
    rows = [json.loads(line) for line in (folder / "pairs.jsonl").read_text().splitlines()]
    photos = [(folder / row["image"], row["sentences"]) for row in rows[::15]]
    warm_up = folder / rows[1]["image"], rows[1]["sentences"][0]
    # First, while this process is small: a child's peak memory starts from its parent's.
    compare_processes(*warm_up, rounds)
    peer = Peer()
    peer.cosines([warm_up])
    with tempfile.TemporaryDirectory() as scratch:
        large = [(Path(scratch) / photo.name, texts[0]) for photo, texts in photos[::2]]
        for (photo, _), (target, _) in zip(photos[::2], large, strict=True):
            Image.open(photo).resize((4000, 3000)).save(target, quality=92)
        cases = {
            "one sentence a photo": [(photo, texts[0]) for photo, texts in photos],
            "five sentences a photo": [(p, text) for p, texts in photos[::2] for text in texts],
            "12-megapixel JPEGs": large,
            "a single pair": [(photos[0][0], photos[0][1][0])],
        }
        for name, pairs in cases.items():
            path = compare_rates(name, pairs, peer, warm_up, rounds)
    print(f"{path} on {os.cpu_count()} {platform.machine()} cores")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
