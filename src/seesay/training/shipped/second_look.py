"""Training the second look: a reader and the language model's adapter, together."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from seesay.networks.head import Reader, SecondReader, filled
from seesay.training.head.objective import batch_loss, predict, score
from seesay.training.head.rows import Rows
from seesay.training.head.states import StateReader
from seesay.training.loop import Recipe, seed_everything, train
from seesay.training.outputs import say_epoch
from seesay.training.shipped.mixtures import checkpoint_for

_ADAPTED_LAYERS, _RANK = 13, 12
_CHECKPOINTS = 6
_OF_WORDING = ("meaning.", "topic.")
_WATCHED_PHOTOS = 30  # Dev rows only show progress here, and reading them all is slow.


class SecondLook(nn.Module):
    def __init__(self, states: StateReader) -> None:
        super().__init__()
        self._states = states
        self.reader = SecondReader(states.vlm.width)
        self.adapter = states.vlm.language.new_adapter(_ADAPTED_LAYERS, _RANK).to(states.device)

    def adapter_tensors(self) -> dict[str, Tensor]:
        return dict(self.adapter.named_parameters())

    def predict(self, rows: Rows, indexes: np.ndarray) -> Tensor:
        """Logits for those rows, and zeros for the others."""
        read = self._states.reading(self.reader, rows, self.adapter_tensors())
        return predict(read, rows, self._states.batches(rows, indexes))

    def fit(self, rows: Rows, dev: Rows, work: Path) -> None:
        """One pass over the rows."""
        recipe = Recipe("adamw", 1e-3, 0.05, _CHECKPOINTS, "one-cycle", clip=1.0, keep="last")
        read = self._states.reading(self.reader, rows, self.adapter_tensors())
        photos = sorted({example.premise for example in dev.examples})
        some = set(photos[:: -(-len(photos) // _WATCHED_PHOTOS)])
        watched = np.flatnonzero([example.premise in some for example in dev.examples])

        def batches(generator: np.random.Generator) -> list[Tensor]:
            drawn = generator.permutation(np.flatnonzero(rows.kinds != "source"))
            by_photo = self._states.batches(rows, drawn)
            return [by_photo[index] for index in generator.permutation(len(by_photo))]

        train(
            self,
            batches,
            lambda _, batch: batch_loss(read, rows, batch),
            lambda _: score(self.predict(dev, watched)[watched], dev.allowed[watched]),
            recipe,
            checkpoint=checkpoint_for(work, rows, recipe, self),
            report=say_epoch,
            parts=_CHECKPOINTS,
        )

    @classmethod
    @torch.no_grad()
    def starting_from(cls, quick: Reader, states: StateReader, rows: Rows) -> "SecondLook":
        """It reads the evidence as `quick` does, so that its one pass is spent on the states."""
        seed_everything(0)
        look, weights = cls(states), quick.state_dict()
        shared = {name: weights[name] for name in weights if not name.startswith(_OF_WORDING)}
        look.reader.load_state_dict(shared, strict=False)
        sample = np.random.default_rng(0).permutation(len(rows.examples))[:200]
        words, answers = [], []
        for batch in states.batches(rows, sample):
            of_words, of_answers = (own.cpu() for own in states.states(rows, batch, {}))
            words.append(of_words[filled(of_words, torch.from_numpy(rows.lengths)[batch])])
            answers.append(of_answers)
        look.reader.state_scale.fit(torch.cat(words))
        look.reader.answer_scale.fit(torch.cat(answers))
        return look
