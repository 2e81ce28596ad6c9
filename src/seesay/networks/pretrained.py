"""Other people's encoders: any timm model for photos, any sentence-transformers model for text."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from PIL import Image

from seesay.errors import InputError, ModelError
from seesay.networks.devices import find_device

Model = TypeVar("Model")
_WEIGHTS = "model.safetensors"


def cache_first(name: str, load: Callable[..., Model]) -> Model:
    """`load` takes `local_files_only`. Without it the libraries ask the hub even for a model that
    they have, which offline takes minutes.
    """
    with suppress(Exception):
        return load(local_files_only=True)
    try:
        return load(local_files_only=False)
    except Exception as error:  # Each library, its transport and the disk raise their own.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ModelError(f"cannot load {name}: {cause}") from error


def timm_model(name: str, *, local_files_only: bool, **options: Any) -> torch.nn.Module:
    """One of timm's own names, or a repository on the hub.

    timm has no `local_files_only`, so it is pointed at the cached file.
    """
    import timm

    def cached(repository: str, file: str) -> Path:
        return Path(hf_hub_download(repository, file, local_files_only=True))

    if "/" in name and not name.startswith("local-dir:"):
        repository = name.rpartition(":")[2]
        name = f"hf-hub:{repository}"
        if local_files_only:
            name = f"local-dir:{cached(repository, 'config.json').parent}"
    elif local_files_only:
        weights = cached(timm.get_pretrained_cfg_value(name, "hf_hub_id") or name, _WEIGHTS)
        options["pretrained_cfg_overlay"] = {"file": str(weights)}
    return timm.create_model(name, pretrained=True, **options)


class TimmEncoder:
    """A model's pooled features, or with "MODEL@LAYER" the output of one of its modules."""

    def __init__(self, spec: str, device: str) -> None:
        import timm

        name, _, layer = spec.partition("@")
        self._device = find_device(device)
        model = cache_first(name, partial(timm_model, name, num_classes=0))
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
        self._model = cache_first(name, load)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return np.asarray(self._model.encode(list(texts), show_progress_bar=False), np.float32)
