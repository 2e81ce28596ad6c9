"""What the vision-language model reads: a photo, then a question about one claim."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from seesay.backbones.checkpoints import damaged
from seesay.backbones.configs import VlmConfig

# The chat template's turn, with the photo's tokens between the first two.
_BEFORE_PHOTO = "<|im_start|>User:<fake_token_around_image><global-img>"
_AFTER_PHOTO = "<fake_token_around_image>"
_END_OF_TURN = "<end_of_utterance>\nAssistant:"


class Question(NamedTuple):
    """The tokens that follow the photo's, and those at which the model's states are read."""

    ids: np.ndarray
    read_at: np.ndarray  # each word's last token, then the token before the answer


class Prompts:
    """All that comes before the claim is the same for a photo's claims, and is read once."""

    def __init__(self, config: VlmConfig) -> None:
        path = config.fetch("tokenizer.json")
        try:
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises a plain Exception.
            raise damaged(path) from error
        opening, closing = config.question.split("{}")
        self.before_photo, self.after_photo, self._closing = (
            np.array(self._tokenizer.encode(text, add_special_tokens=False).ids)
            for text in (_BEFORE_PHOTO, _AFTER_PHOTO + opening, closing + _END_OF_TURN)
        )
        self._tokenizer.encode_special_tokens = True  # From here on, "<image>" is only text.

    def question(self, sentence: str, words: Sequence[str], context: str = "") -> Question:
        """`context` is read first, so that the sentence's pronouns have something to point to."""
        text = f"{context}. {sentence}" if context else sentence
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        position, word_ends = len(text) - len(sentence), []
        for word in words:
            found = text.find(word, position)
            position = found + len(word) if found >= 0 else position
            word_ends.append(position)
        starts = [start for start, _ in encoding.offsets]
        last_tokens = (np.searchsorted(starts, word_ends) - 1).clip(0)
        ids = np.concatenate([np.array(encoding.ids, np.int64), self._closing])
        return Question(ids, np.append(last_tokens, len(ids) - 1))
