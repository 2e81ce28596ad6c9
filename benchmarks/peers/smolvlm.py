"""The second look's peer: SmolVLM-500M in `transformers`, asked yes or no.

python -m benchmarks.peers.smolvlm PHOTO SENTENCE...

It takes one view of each photo, and shares all that comes before the question between questions.
"""

import copy
import re
import sys
from collections import defaultdict

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from benchmarks.peers.settings import fastest_type, open_image

MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
REVISION = "753c1752602b5e739af7a7fa6947a635051897a3"
BATCH = 16


def question(sentence):
    """The best of the wordings tried on dev rows, for a thing and for a sentence."""
    if thing := re.fullmatch(r"There is (an? [\w ]+)\.", sentence):
        return f"Is there {thing[1]} in the image?"
    return f'Does this image show "{sentence}"?'


class SmolVlm:
    def __init__(self):
        self.model = AutoModelForImageTextToText.from_pretrained(
            MODEL, revision=REVISION, dtype=fastest_type()
        )
        self.processor = AutoProcessor.from_pretrained(MODEL, revision=REVISION)
        images, self.tokenizer = self.processor.image_processor, self.processor.tokenizer
        images.do_image_splitting, images.do_resize = False, False
        answers = self.tokenizer.encode(" Yes No", add_special_tokens=False)
        yes, no = self.model.lm_head.weight[answers].float()
        self.yes_less_no = yes - no

    @torch.inference_mode()
    def scores(self, pairs):
        """For each (photo, sentence), the log-odds of yes."""
        asked, found = defaultdict(dict), {}
        for photo, sentence in pairs:
            asked[photo][sentence] = None
        for photo, own in asked.items():
            prefix = self.read_photo(photo)
            sentences = sorted(own, key=len)
            for start in range(0, len(sentences), BATCH):
                batch = sentences[start : start + BATCH]
                found.update(
                    zip(((photo, s) for s in batch), self._ask(prefix, batch), strict=True)
                )
        return [found[pair] for pair in pairs]

    def read_photo(self, photo):
        image = open_image(photo, 512).resize((512, 512))
        inputs = self.processor(
            text="<|im_start|>User:<image>", images=[image], return_tensors="pt"
        )
        return self.model.model(**inputs.to(self.model.dtype), use_cache=True).past_key_values

    def _ask(self, prefix, sentences):
        turns = [f"{question(sentence)}<end_of_utterance>\nAssistant:" for sentence in sentences]
        tokens = self.tokenizer(
            turns, padding=True, padding_side="right", add_special_tokens=False, return_tensors="pt"
        )
        past = copy.deepcopy(prefix)
        past.batch_repeat_interleave(len(turns))
        states = self.model.model.text_model(tokens["input_ids"], past_key_values=past)
        last = states.last_hidden_state[range(len(turns)), tokens["attention_mask"].sum(1) - 1]
        return (last.float() @ self.yes_less_no).tolist()


if __name__ == "__main__":
    photo, *sentences = sys.argv[1:]
    print(SmolVlm().scores([(photo, sentence) for sentence in sentences]))
