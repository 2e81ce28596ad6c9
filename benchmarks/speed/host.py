"""What a pair costs the CPU when a GPU does the rest, with the GPU's work replaced by constants.

python -m benchmarks.speed.host DATA

Photos are decoded beforehand. No GPU is needed: the real engine runs, on PyTorch's CPU device.
"""

import argparse
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import torch

from benchmarks.audit_data import pascal
from seesay import Checker
from seesay.backbones.torch_towers import TorchTowers
from seesay.networks.evidence import SENTENCE_EVIDENCE, WORD_EVIDENCE
from seesay.networks.head import HeadNetwork, SecondReader
from seesay.networks.language import LanguageModel


def constant(*shape, value=0.1):
    return torch.tensor(value).expand(*shape)


def instant_device(checker, photo):
    vector = torch.from_numpy(checker.check(photo, "A photo.").photo_vector)

    def quick_head(_, photos, patches, sentences, words, lengths):
        count, longest = words.shape[:2]
        chances, faults = constant(count, 3).clone(), constant(count, longest).clone()
        evidence = constant(count, longest, WORD_EVIDENCE), constant(count, SENTENCE_EVIDENCE)
        return chances, faults, constant(count, longest, 196), constant(count, value=1.0), *evidence

    # Narrow stand-ins, since copying a wide one is the device's work too.
    work = {
        (TorchTowers, "photos_on_device"): lambda _, pixels: vector.expand(len(pixels), 2, -1),
        (TorchTowers, "texts_on_device"): lambda _, ids: vector.expand(len(ids), -1),
        (HeadNetwork, "in_batch"): quick_head,
        (LanguageModel, "read_photos"): lambda _, rows: [],
        (LanguageModel, "read_claims"): lambda _, rows, *rest: rows[:, :1],
        (SecondReader, "forward"): lambda _, w, *rest: (constant(len(w), 3), w[..., 0]),
    }
    if vlm := checker._judge.__self__.engine._vlm:
        vlm._image_tower = (
            lambda x: SimpleNamespace(last_hidden_state=x),
            lambda x: constant(len(x), 1, vlm.width),
        )
    patches = [patch.object(*place, stand_in) for place, stand_in in work.items()]
    return [*patches, patch("seesay.backbones.torch_vlm.to_channels", lambda pixels, *_: pixels)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rows = pascal(parser.parse_args().data)
    torch.set_num_threads(1)
    for quick in (True, False):
        with patch("seesay.networks.devices.find_device", lambda _: torch.device("cpu")):
            checker = Checker(quick=quick, device="cuda")
        pairs = [(checker.views.prepare(photo), texts[0]) for photo, texts in rows[1:]]
        for stand_in in instant_device(checker, rows[0][0]):
            stand_in.start()
        started = time.process_time()
        list(checker.check_many(pairs))
        cost = 1000 * (time.process_time() - started) / len(pairs)
        print(f"{'quick look' if quick else 'default'}: {cost:.2f} ms of CPU a pair")
        patch.stopall()


if __name__ == "__main__":
    main()
