"""The vision-language model in PyTorch, a batch at a time: for a GPU, and for training."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from seesay.backbones.backbone import batches
from seesay.backbones.configs import VlmConfig
from seesay.backbones.llama import EPSILON, MAX_POSITIONS, TOKEN_TABLE, layer_weights, rotations
from seesay.backbones.prompts import Prompts, Question
from seesay.backbones.torch_towers import to_channels
from seesay.networks.language import LanguageModel, Past

_LENGTHS, _MOST_CLAIMS = (17, 29), 1024


class TorchVlm:
    """Computes what `CpuVlm` does, with no tokens merged."""

    def __init__(self, config: VlmConfig, device: torch.device, dtype: torch.dtype) -> None:
        self._config, self._device, self._dtype, self.width = config, device, dtype, config.width
        self.prompts, weights = Prompts(config), config.weights()

        def placed(array: np.ndarray) -> Tensor:
            """Only matrices take the narrow type: the norms' scales meet float32 rows."""
            return torch.from_numpy(array).to(device, dtype if array.ndim == 2 else torch.float32)

        layers = [
            {name: placed(array) for name, array in layer_weights(weights, layer).items()}
            for layer in range(config.layers)
        ]
        cosines, sines = (torch.from_numpy(t).to(device) for t in rotations(config, MAX_POSITIONS))
        self.language = LanguageModel(layers, (cosines, sines), config.heads, EPSILON)
        self._table = placed(weights[TOKEN_TABLE])

    @cached_property
    def _image_tower(self) -> tuple[torch.nn.Module, torch.nn.Module]:
        from transformers import Idefics3ForConditionalGeneration as Whole

        model = Whole.from_pretrained(self._config.folder(), dtype=self._dtype).model
        return model.vision_model.to(self._device), model.connector.to(self._device)

    @torch.no_grad()
    def encode_photos(self, close_ups: np.ndarray) -> Tensor:
        """Photos x side x side x 3 bytes -> photos x tokens x width."""
        tower, connector = self._image_tower
        return connector(tower(to_channels(close_ups, self._device, self._dtype)).last_hidden_state)

    def read_photos(self, tokens: Tensor) -> Past:
        before, after = (
            self._embed(ids).expand(len(tokens), -1, -1)
            for ids in (self.prompts.before_photo, self.prompts.after_photo)
        )
        return self.language.read_photos(torch.cat([before, tokens.to(before), after], 1))

    def ask(
        self,
        past: Past,
        photos: Sequence[int],
        questions: Sequence[Question],
        adapter: Mapping[str, Tensor],
    ) -> tuple[Tensor, Tensor]:
        """The states at the words, as questions x most words x width, and those at the answers."""
        lengths = np.array([len(question.ids) for question in questions])
        order = lengths.argsort(kind="stable")
        # Attention pads its claims to one length, so those of like length go together.
        alike = np.split(order, np.searchsorted(lengths[order], _LENGTHS))
        states = [
            self.language.read_claims(
                self._embed(np.concatenate([questions[number].ids for number in group])),
                self._on_device(np.arange(lengths[group].max()) < lengths[group, None]),
                past,
                self._on_device(np.asarray(photos)[group]),
                adapter,
            )
            for numbers in alike
            for group in batches(numbers, _MOST_CLAIMS)
        ]
        starts = (lengths[order].cumsum() - lengths[order])[order.argsort()]
        words = np.zeros((len(questions), max(len(q.read_at) for q in questions) - 1), np.int64)
        for row, question, start in zip(words, questions, starts, strict=True):
            row[: len(question.read_at) - 1] = start + question.read_at[:-1]
        rows = torch.cat(states)
        return rows[self._on_device(words)], rows[self._on_device(starts + lengths - 1)]

    def _embed(self, ids: np.ndarray) -> Tensor:
        return self._table[self._on_device(ids)]

    def _on_device(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)
