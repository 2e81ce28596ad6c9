"""SigLIP2 on a GPU, through the PyTorch modules of `transformers`."""

import threading
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import linear, normalize
from transformers import SiglipModel


class TorchTowers:
    """Runs in fp16, or in fp32 if `exact`. Returns what `CpuTowers` returns."""

    photo_batch = 64
    text_batch = 256

    def __init__(self, checkpoint_folder: Path, device: torch.device, *, exact: bool) -> None:
        self.name = f"torch-fp{32 if exact else 16}"
        self._device = device
        self._dtype = torch.float32 if exact else torch.float16
        model = SiglipModel.from_pretrained(checkpoint_folder, dtype=self._dtype)
        self._model = torch.nn.Module.to(model, device).eval()
        self._turn = threading.Lock()  # Metal's command queue cannot be shared between threads.

    @torch.inference_mode()
    def encode_photos(self, pixels: np.ndarray) -> np.ndarray:
        with self._turn:
            channels = torch.from_numpy(pixels).to(self._device).permute(0, 3, 1, 2)
            vision = self._model.get_submodule("vision_model")
            output = vision((channels / 127.5 - 1).to(self._dtype))
            patches = _pool_each_alone(vision.get_submodule("head"), output.last_hidden_state)
            return _to_unit_array(torch.cat([output.pooler_output[:, None], patches], dim=1))

    @torch.inference_mode()
    def encode_texts(self, ids: np.ndarray) -> np.ndarray:
        with self._turn:
            text = self._model.get_submodule("text_model")
            return _to_unit_array(text(torch.from_numpy(ids).to(self._device)).pooler_output)


def _pool_each_alone(head: torch.nn.Module, states: torch.Tensor) -> torch.Tensor:
    """Attention to a single patch returns its value, so the queries and keys drop out."""
    weight = head.get_parameter("attention.in_proj_weight").chunk(3)[2]
    bias = head.get_parameter("attention.in_proj_bias").chunk(3)[2]
    values = head.get_submodule("attention.out_proj")(linear(states, weight, bias))
    return values + head.get_submodule("mlp")(head.get_submodule("layernorm")(values))


def _to_unit_array(vectors: torch.Tensor) -> np.ndarray:
    return normalize(vectors.float(), dim=-1).cpu().numpy()
