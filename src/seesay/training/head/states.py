"""The vision-language model reading a table's rows, for a second look that is being trained."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from seesay.backbones.backbone import Backbone
from seesay.backbones.configs import VlmConfig
from seesay.backbones.digests import digest
from seesay.backbones.onnx.cpu import CpuVlm
from seesay.backbones.tokens import normalise
from seesay.backbones.torch_vlm import TorchVlm
from seesay.backbones.views import Views
from seesay.checking.claims import words_of
from seesay.console import progress
from seesay.networks.devices import find_device, training_type
from seesay.networks.head import filled
from seesay.training.head.features import ArrayStore
from seesay.training.head.objective import Read
from seesay.training.head.rows import Rows

_CLAIMS_A_BATCH = 40


class StateReader:
    """Photos go through the image tower once, as a checker on that device would take them."""

    def __init__(self, config: VlmConfig, backbone: Backbone, cache: Path, device: str) -> None:
        self.device = find_device(device)
        self.vlm = TorchVlm(config, self.device, training_type(self.device))
        self._cpu = CpuVlm(config, None, exact=False) if device == "cpu" else None
        name = self._cpu.name if self._cpu else digest(config, device)
        self.photos = ArrayStore(cache / f"{name}.sqlite", config.width, 4 * backbone.threads)
        self._views, self._pool = Views(close_up=config.side), backbone.pool
        self._keys: dict[Path, str] = {}

    def batches(self, rows: Rows, indexes: np.ndarray) -> list[Tensor]:
        """Whole photos' rows together, since reading a photo costs as much as four claims."""
        by_photo: defaultdict[Path, list[int]] = defaultdict(list)
        for index in indexes.tolist():
            by_photo[rows.examples[index].premise].append(index)
        new = [photo for photo in by_photo if photo not in self._keys]
        self._keys.update(zip(new, self.photos.fill_photos(new, self._encode), strict=True))
        groups: list[list[int]] = [[]]
        for own in by_photo.values():
            if len(groups[-1]) >= _CLAIMS_A_BATCH:
                groups.append([])
            groups[-1] += own
        return [torch.tensor(group) for group in groups]

    def states(
        self, rows: Rows, batch: Tensor, adapter: Mapping[str, Tensor]
    ) -> tuple[Tensor, Tensor]:
        examples = [rows.examples[index] for index in batch.tolist()]
        photos = list(dict.fromkeys(example.premise for example in examples))
        tokens = np.stack([self.photos.get("photos", self._keys[photo]) for photo in photos])
        ask = self.vlm.prompts.question
        return self.vlm.ask(
            self.vlm.read_photos(torch.from_numpy(tokens)),
            [photos.index(example.premise) for example in examples],
            [ask(normalise(e.text), words_of(e.text), e.context) for e in examples],
            adapter,
        )

    def reading(self, reader: nn.Module, rows: Rows, adapter: Mapping[str, Tensor]) -> Read:
        """Through the language model, so that gradients reach the adapter."""

        def read(batch: Tensor) -> tuple[Tensor, Tensor]:
            of_words, of_sentences, _, _, lengths = rows.inputs(batch)
            states = (own.cpu() for own in self.states(rows, batch, adapter))
            return reader(of_words, of_sentences, *states, lengths)

        return read

    @torch.no_grad()
    def tabulate(self, rows: Rows, adapter: Mapping[str, Tensor]) -> Rows:
        """The rows with the states in place of their wording, for training a reader alone."""
        is_word = rows.word_ids > 0
        ids = is_word.flatten().cumsum(0).view_as(is_word) * is_word
        width = self.vlm.width
        states = torch.zeros(int(ids.max()) + 1, width, dtype=torch.bfloat16)
        answers = torch.zeros(len(ids), width, dtype=torch.bfloat16)
        work = self.batches(rows, np.arange(len(ids)))
        for batch in progress(work, "Taking a second look", len(ids), size=len):
            of_words, answers[batch] = (own.to(states) for own in self.states(rows, batch, adapter))
            real = filled(of_words, torch.from_numpy(rows.lengths)[batch])
            states[ids[batch, : real.shape[1]][real]] = of_words[real]
        return replace(rows, word_ids=ids, meanings=states, topics=answers)

    def _encode(self, paths: list[Path]) -> list[np.ndarray]:
        close_ups = [self._views.close_up_of(p) for p in self._pool.map(self._views.prepare, paths)]
        if self._cpu:
            return list(self._pool.map(self._cpu.encode_photo, close_ups))
        return list(self.vlm.encode_photos(np.stack(close_ups)).half().cpu().numpy())
