"""Subtle errors and speed, beside a small vision-language model that is asked yes or no.

python -m benchmarks.accuracy.check_smolvlm ../shared/data sugarcrepe
"""

import random
import time
from itertools import groupby

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from benchmarks.accuracy.check import BLANK, run
from benchmarks.accuracy.check_subtle import (
    both_sentences,
    checker_scores,
    read_sugarcrepe,
    report_ranking,
)
from benchmarks.peers.cosine import Peer
from seesay.backbones.siglip import REPOSITORY, REVISION
from seesay.photos import open_photo

NAME = "HuggingFaceTB/SmolVLM-256M-Instruct"
ROWS_A_KIND = 30


class SmolVlm:
    """In fp32, on one 512-pixel view of the photo, which is its fastest setting."""

    def __init__(self):
        self.model = AutoModelForImageTextToText.from_pretrained(NAME, dtype=torch.float32)
        self.processor = AutoProcessor.from_pretrained(NAME, do_image_splitting=False)
        self.yes, self.no = self.processor.tokenizer.encode(" Yes No", add_special_tokens=False)

    @torch.inference_mode()
    def scores(self, photo, texts):
        """The logit of yes less that of no. Like the others, it encodes the photo once."""
        image, seen, scores = open_photo(photo), None, []
        for text in texts:
            question = f'Is this sentence true of the photo? "{text}" Answer yes or no.'
            content = [{"type": "image"}, {"type": "text", "text": question}]
            chat = [{"role": "user", "content": content}]
            prompt = self.processor.apply_chat_template(chat, add_generation_prompt=True)
            inputs = self.processor(text=prompt, images=[image], return_tensors="pt")
            if seen is None:
                output = self.model(**inputs, logits_to_keep=1)
                seen = {"image": output.image_outputs}
            else:
                output = self.model(inputs["input_ids"], mm_encoder_outputs=seen, logits_to_keep=1)
            scores.append(float(output.logits[0, -1, self.yes] - output.logits[0, -1, self.no]))
        return scores


def sample(rows):
    shuffled = random.Random(0).sample(rows, len(rows))
    kinds = sorted({row["kind"] for row in rows})
    drawn = [[row for row in shuffled if row["kind"] == kind][:ROWS_A_KIND] for kind in kinds]
    return sorted((row for own in drawn for row in own), key=lambda row: row["image"])


def sugarcrepe(checker, data):
    rows = sample(read_sugarcrepe(data))
    pairs = both_sentences(rows)
    by_photo = [(photo, [t for _, t in own]) for photo, own in groupby(pairs, lambda pair: pair[0])]
    print(f"{len(pairs)} sentences on {len(by_photo)} photos")

    def timed(method, work):
        start = time.perf_counter()
        result = list(work())
        print(f"{method}: {len(pairs) / (time.perf_counter() - start):.1f} pairs/s", flush=True)
        return result

    peer, rival = Peer(REPOSITORY, REVISION), SmolVlm()
    # The model ignores arguments that it does not know, and would then answer without the photo.
    fresh, remembered = rival.scores(pairs[0][0], [pairs[0][1]] * 2)
    assert abs(fresh - remembered) < 1e-3, "SmolVLM did not use the encoded photo"
    checker.check(BLANK, "Loading")
    timed("seesay", lambda: checker.check_many(pairs))
    timed("the cosine in transformers", lambda: peer.cosines(by_photo))
    answers = timed("SmolVLM", lambda: (s for row in by_photo for s in rival.scores(*row)))
    report_ranking(rows, checker_scores(checker, pairs)[1] | {"SmolVLM": answers})


if __name__ == "__main__":
    run({"sugarcrepe": sugarcrepe})
