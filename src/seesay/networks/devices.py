"""A device's name, checked against what PyTorch finds on this machine."""

import torch

from seesay.errors import InputError, ModelError


def find_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise InputError(f"unknown device {name!r}: choose cpu, cuda, cuda:N or mps") from error
    module = torch.get_device_module(device)
    if not module.is_available() or (device.index or 0) >= module.device_count():
        raise ModelError(f"PyTorch finds no {name} device on this machine: use the cpu device")
    return device


def training_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Elsewhere it is emulated, far slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32
