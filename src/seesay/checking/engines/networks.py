"""A model folder's heads in PyTorch, for a GPU or to train on."""

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import pad

from seesay.backbones.configs import VlmConfig
from seesay.checking.folders import ADAPTER_FILE, QUICK_HEAD, SECOND_HEAD, HeadFolder, unreadable
from seesay.networks.evidence import WORD_EVIDENCE
from seesay.networks.head import HeadNetwork, SecondHeadNetwork

# Format 1 did not know where a word was found. With no weight on that, it answers as it did.
_WIDENED = {
    "reader.word_evidence.weight": 0,
    "reader.word_scale.mean": 0,
    "reader.word_scale.deviation": 1,
}


def load_quick_head(model: HeadFolder) -> HeadNetwork:
    network, stored = (
        HeadNetwork(model.backbone.width),
        _tensors(model, f"{QUICK_HEAD}.safetensors"),
    )
    for name, value in _WIDENED.items():
        stored[name] = pad(stored[name], (0, WORD_EVIDENCE - stored[name].shape[-1]), value=value)
    if not model.discerns:  # Its gate is never asked, and format 1 has none.
        gate = network.gate.state_dict(prefix="gate.")
        stored |= {name: torch.zeros_like(tensor) for name, tensor in gate.items()}
    network.load_state_dict(stored)
    return network.eval()


def load_second_head(model: HeadFolder, vlm: VlmConfig) -> SecondHeadNetwork:
    network = SecondHeadNetwork(vlm.width)
    network.load_state_dict(_tensors(model, f"{SECOND_HEAD}.safetensors"))
    return network.eval()


def load_adapter(model: HeadFolder, device: torch.device) -> dict[str, Tensor]:
    return {name: tensor.to(device) for name, tensor in _tensors(model, ADAPTER_FILE).items()}


def _tensors(model: HeadFolder, name: str) -> dict[str, Tensor]:
    try:
        return load_file(model.path / name)
    except (OSError, SafetensorError) as error:
        raise unreadable(model.path, error) from error
