"""Other people's encoders: any timm model for photos, any sentence-transformers model for text."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar
from unittest.mock import patch

import numpy as np
import torch
from huggingface_hub import constants as hub_constants
from PIL import Image

from seesay.errors import InputError, ModelError
from seesay.networks.devices import find_device

Model = TypeVar("Model")


def load_pretrained(name: str, load: Callable[[], Model]) -> Model:
    """From the cache if it is there. The libraries would ask the hub first, offline for minutes."""
    with suppress(Exception), patch.object(hub_constants, "HF_HUB_OFFLINE", True):
        return load()
    try:
        return load()
    except Exception as error:  # Each library, its transport and the disk raise their own.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ModelError(f"cannot load {name}: {cause}") from error


class TimmEncoder:
    """A model's pooled features, or with "MODEL@LAYER" the output of one of its modules."""

    def __init__(self, spec: str, device: str) -> None:
        import timm

        name, _, layer = spec.partition("@")
        self._device = find_device(device)
        hub_name = f"hf-hub:{name}" if "/" in name and ":" not in name else name
        load = partial(timm.create_model, hub_name, pretrained=True, num_classes=0)
        model = load_pretrained(name, load)
        if layer not in dict(model.named_modules()):
            layers = ", ".join(child for child, _ in model.named_children())
            raise InputError(f"{name} has no layer {layer!r}; its outermost layers are {layers}")
        self._model = model.to(self._device).eval()
        self._prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
        self._output = torch.empty(0)
        model.get_submodule(layer).register_forward_hook(self._keep)

    def _keep(self, _module: torch.nn.Module, _inputs: object, output: torch.Tensor) -> None:
        # A copy, because the next layer may be an activation that works in place.
        self._output = (output.mean(dim=(2, 3)) if output.ndim == 4 else output).flatten(1).clone()

    @torch.inference_mode()
    def __call__(self, photos: Sequence[Image.Image]) -> np.ndarray:
        self._model(torch.stack([self._prepare(photo) for photo in photos]).to(self._device))
        return self._output.float().cpu().numpy()


class SentenceEncoder:
    def __init__(self, name: str, device: str) -> None:
        from sentence_transformers import SentenceTransformer

        found = str(find_device(device))
        load = partial(SentenceTransformer, name, device=found, trust_remote_code=False)
        self._model = load_pretrained(name, load)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return np.asarray(self._model.encode(list(texts), show_progress_bar=False), np.float32)
