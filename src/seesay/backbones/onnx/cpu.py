"""The backbones through ONNX Runtime. Each call uses one thread, and they may run side by side."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from onnxruntime import InferenceSession
from safetensors.numpy import load_file

from seesay.backbones.configs import BackboneConfig, VlmConfig
from seesay.backbones.digests import digest, digest_of_files, digest_of_package
from seesay.backbones.llama import TOKEN_TABLE
from seesay.backbones.onnx.runtime import cached_session
from seesay.backbones.prompts import Prompts, Question
from seesay.backbones.shortcuts import choose, load_shortcuts


class _Graph:
    """A function of `module` that builds a graph. It is run only if the cache lacks its result."""

    def __init__(self, module: str, function: str, name: str, arguments: Callable[[], tuple]):
        self._module, self._function, self._arguments = module, function, arguments
        self._name, self._loading = f"{function}-{name}", threading.Lock()
        self._session: InferenceSession | None = None

    def run(self, inputs: dict[str, Any]) -> list[np.ndarray]:
        return self.load().run(None, inputs)

    def load(self) -> InferenceSession:
        with self._loading:
            self._session = self._session or cached_session(self._name, self._compile)
        return self._session

    def _compile(self) -> bytes:
        build = getattr(import_module(f"{__package__}.{self._module}"), self._function)
        return build(*self._arguments()).SerializeToString()


def _compiler() -> str:
    return digest_of_package("backbones/onnx/*.py", "backbones/llama.py", "backbones/shortcuts.py")


@cache
def safe_weight_bits() -> int:
    """8, or 7 on a CPU that adds pairs of int8 products in 16 bits, as AVX2 without VNNI does.

    Asking the kernel itself is surer than reading CPU flags, which the runtime may not use.
    """
    probe = _Graph("graph_builder", "saturation_graph", _compiler(), tuple)
    [product] = probe.run({"levels": np.full((16, 64), 255, np.uint8)})
    return 8 if (product == 64 * 255 * 127).all() else 7


class CpuTowers:
    photo_batch = 1
    text_batch = 8  # Enough rows to pay for reading the weights from memory.

    def __init__(self, config: BackboneConfig, *, exact: bool) -> None:
        self._exact, bits = exact, None if exact else safe_weight_bits()
        self._weights, self._shortcuts = config.weights(), load_shortcuts(config)
        fitted = digest_of_package(f"backbones/{config.shortcuts}")
        self.name, self._width = digest(config, bits, _compiler(), fitted), config.width
        self._photo, self._text = (
            _Graph("siglip_graphs", function, self.name, lambda: (config, bits))
            for function in ("photo_graph", "text_graph")
        )

    def encode_photos(self, pixels: np.ndarray) -> np.ndarray:
        return np.stack([self._photo.run({"pixels": photo})[0] for photo in pixels])

    def encode_texts(self, ids: np.ndarray) -> np.ndarray:
        tokens = self._weights.rows("text_model.embeddings.token_embedding.weight", ids)
        chosen = np.full(len(ids), -1) if self._exact else choose(ids)
        vectors = np.empty((len(ids), self._width), np.float32)
        for index in np.unique(chosen):
            shortcut = self._shortcuts[index]
            inputs = {
                "tokens": tokens[chosen == index],
                "shortcut": np.array(index, np.int64),
                "positions": shortcut.positions,
                "blends": shortcut.blends,
            }
            [vectors[chosen == index]] = self._text.run(inputs)
        return vectors


class CpuVlm:
    """`adapter` is a file of low-rank changes to the language model."""

    def __init__(self, config: VlmConfig, adapter: Path | None, *, exact: bool) -> None:
        bits = None if exact else safe_weight_bits()
        self._weights, self.prompts = config.weights(), Prompts(config)
        self.name = digest(config, bits, _compiler())
        self._photo = _Graph("vlm_graphs", "photo_graph", self.name, lambda: (config, bits))
        self._language = _Graph(
            "vlm_graphs",
            "language_graph",
            digest(self.name, adapter and digest_of_files([adapter])),
            lambda: (config, load_file(adapter) if adapter else {}, bits),
        )
        self._past_names = [f"{kind}{layer}" for layer in range(config.layers) for kind in "kv"]
        self._no_past = np.zeros((1, config.key_heads, 0, config.width // config.heads), np.float32)

    def encode_photo(self, close_up: np.ndarray) -> np.ndarray:
        """Tokens x width, in float16 to halve what is kept."""
        return self._photo.run({"pixels": close_up})[0].astype(np.float16)

    def read_photo(self, tokens: np.ndarray) -> list[np.ndarray]:
        """Each layer's keys and values for all that comes before a claim."""
        before, after = map(self._embed, (self.prompts.before_photo, self.prompts.after_photo))
        rows = np.concatenate([before, tokens, after])
        return self._run(rows, [self._no_past] * len(self._past_names), adapt=False)[1:]

    def ask(self, past: Sequence[np.ndarray], question: Question) -> np.ndarray:
        """(Words + 1) x width. One claim a run, so that no other can change it by a bit."""
        return self._run(self._embed(question.ids), past, adapt=True)[0][question.read_at]

    def _embed(self, ids: np.ndarray) -> np.ndarray:
        return self._weights.rows(TOKEN_TABLE, ids)

    def _run(
        self, rows: np.ndarray, past: Sequence[np.ndarray], *, adapt: bool
    ) -> list[np.ndarray]:
        total = np.array([past[0].shape[2] + len(rows)], np.int32)
        inputs = {"rows": rows, "adapt": np.array(adapt, np.float32), "total": total}
        return self._language.run(inputs | dict(zip(self._past_names, past, strict=True)))
