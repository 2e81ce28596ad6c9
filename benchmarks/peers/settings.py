"""What a peer's user would find: its faster precision here, and quick JPEG decoding."""

import torch
from PIL import Image


def fastest_type():
    """bfloat16 is three times as fast where the CPU has it, and far slower where it has not."""
    is_native = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return torch.bfloat16 if is_native and torch.cpu._is_avx512_bf16_supported() else torch.float32


def open_image(path, side):
    image = Image.open(path)
    image.draft("RGB", (side, side))
    return image.convert("RGB")
