"""SigLIP2 on a GPU, through the PyTorch modules of `transformers`."""

import threading
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear, normalize

from seesay.backbones.configs import BackboneConfig
from seesay.backbones.digests import digest


class TorchTowers:
    """Runs in fp16, or in fp32 if `exact`. Returns what `CpuTowers` returns."""

    photo_batch = 128
    text_batch = 512

    def __init__(self, config: BackboneConfig, device: torch.device, *, exact: bool) -> None:
        from transformers import SiglipModel

        self.device, self.dtype = device, torch.float32 if exact else torch.float16
        self.name = digest(config, self.dtype)
        model: Any = SiglipModel.from_pretrained(config.folder(), dtype=self.dtype)
        self._model = model.to(device).eval()
        self.turn = threading.RLock()  # Metal's command queue cannot be shared between threads.

    def encode_photos(self, pixels: np.ndarray) -> np.ndarray:
        with self.turn:
            return self.photos_on_device(pixels).cpu().numpy()

    def encode_texts(self, ids: np.ndarray) -> np.ndarray:
        with self.turn:
            return self.texts_on_device(ids).cpu().numpy()

    @torch.no_grad()
    def photos_on_device(self, pixels: np.ndarray) -> Tensor:
        vision = self._model.vision_model
        output = vision(to_channels(pixels, self.device, self.dtype))
        patches = _pool_each_alone(vision.head, output.last_hidden_state)
        return normalize(torch.cat([output.pooler_output[:, None], patches], 1).float(), dim=-1)

    @torch.no_grad()
    def texts_on_device(self, ids: np.ndarray) -> Tensor:
        output = self._model.text_model(torch.from_numpy(ids).to(self.device))
        return normalize(output.pooler_output.float(), dim=-1)


def to_channels(pixels: np.ndarray, device: torch.device, dtype: torch.dtype) -> Tensor:
    """Photos x side x side x 3 bytes, as a SigLIP tower takes them. They cross the bus as bytes."""
    channels = torch.from_numpy(pixels).to(device).permute(0, 3, 1, 2)
    return (channels / 127.5 - 1).to(dtype)


def _pool_each_alone(head: torch.nn.Module, states: torch.Tensor) -> torch.Tensor:
    """Attention to a single patch returns its value, so the queries and keys drop out."""
    weight = head.get_parameter("attention.in_proj_weight").chunk(3)[2]
    bias = head.get_parameter("attention.in_proj_bias").chunk(3)[2]
    values = head.get_submodule("attention.out_proj")(linear(states, weight, bias))
    return values + head.get_submodule("mlp")(head.get_submodule("layernorm")(values))
