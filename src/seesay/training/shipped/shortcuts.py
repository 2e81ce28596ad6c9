"""Fits the text tower's shortcuts by least squares. `backbones.shortcuts` says what they are."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
import wordfreq
from torch import Tensor
from transformers import SiglipModel

from seesay.backbones.configs import BackboneConfig
from seesay.backbones.shortcuts import COMPUTED, Shortcut, choose
from seesay.backbones.tokens import Tokenizer, normalise

_TEXTS = 192  # for each shortcut; every text gives 768 equations a position
_BATCH = 16
_WEIGHING = 3  # batches on which to measure how much each position matters
_LANGUAGES = ("de", "es", "fr", "it", "pt", "ru", "zh", "ja", "ar", "hi")


def fit_shortcuts(config: BackboneConfig, captions: Sequence[str]) -> list[Shortcut]:
    model = SiglipModel.from_pretrained(config.folder()).requires_grad_(False)
    tower = model.get_submodule("text_model")
    ids = Tokenizer(config).encode(sorted(set(_varied(captions))))
    ids = np.random.default_rng(0).permutation(ids)
    torch.manual_seed(0)
    return [
        _fit(*_observe(tower, torch.from_numpy(ids[choose(ids) == index][:_TEXTS])), computed)
        for index, computed in enumerate(COMPUTED.values())
    ]


def _varied(captions: Sequence[str]) -> Iterator[str]:
    """Captions are too alike to wake every position, so mix in rare words and other languages."""
    draw = random.Random(0)
    english = wordfreq.top_n_list("en", 50_000)
    foreign = [wordfreq.top_n_list(language, 2000) for language in _LANGUAGES]
    for _ in range(1000):
        words = " ".join(draw.sample(captions, draw.choice((1, 1, 2)))).split()
        vocabulary, share = (draw.choice(foreign), 1) if draw.random() < 0.1 else (english, 0.2)
        words = [draw.choice(vocabulary) if draw.random() < share else word for word in words]
        yield normalise(" ".join(words))
        yield normalise(" ".join(words[: draw.randint(1, 7)]))
        yield draw.choice(vocabulary)


def _observe(tower: torch.nn.Module, ids: Tensor) -> tuple[Tensor, Tensor]:
    """What attention reads after the first block, and how much the output depends on each part.

    They are blocks x texts x positions x width, and blocks x positions.
    """
    read: list[Tensor] = []
    norms = [module for name, module in tower.named_modules() if name.endswith("layer_norm1")]
    hooks = [
        norm.register_forward_hook(lambda _, __, output: read.append(output.requires_grad_()))
        for norm in norms[1:]
    ]
    states, weights = [], torch.zeros(len(hooks), ids.shape[1])
    for number, batch in enumerate(ids.split(_BATCH)):
        with torch.set_grad_enabled(number < _WEIGHING):
            vectors = torch.nn.functional.normalize(tower(batch).pooler_output)
        if vectors.requires_grad:
            slopes = torch.autograd.grad(vectors, read, torch.randn_like(vectors))
            weights += torch.stack(slopes).square().sum((1, 3))
        states.append(torch.stack(read).detach())
        read.clear()
    for hook in hooks:
        hook.remove()
    return torch.cat(states, 1), weights


def _fit(states: Tensor, weights: Tensor, computed: int) -> Shortcut:
    means, positions = states.mean(1), states.shape[2]
    deviations = (states - means[:, None]).transpose(1, 2).flatten(2)
    covariance = (deviations @ deviations.mT).double() + 1e-3 * torch.eye(positions)
    # Greedily take the position that explains most of what is still unexplained.
    chosen, unexplained = [positions - 1], covariance
    while len(chosen) < computed:
        column = unexplained[:, :, chosen[-1], None]
        unexplained = unexplained - column @ column.mT / column[:, chosen[-1], None]
        variances = unexplained.diagonal(dim1=1, dim2=2).clamp(min=1e-9)
        gains = ((weights[..., None] * unexplained.square()).sum(1) / variances).sum(0)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    blends = torch.linalg.solve(covariance[:, chosen][:, :, chosen], covariance[:, chosen]).mT
    offsets = (means - blends.float() @ means[:, chosen]).half().numpy()
    return Shortcut(np.array(chosen), blends.float().numpy(), np.delete(offsets, chosen, axis=1))
