"""SigLIP2 on the CPU, through ONNX Runtime."""

import threading
from functools import cache

import numpy as np
from onnxruntime import InferenceSession
from safetensors import safe_open

from seesay.backbones.onnx.runtime import cached_session
from seesay.backbones.shortcuts import choose, digest, load_shortcuts
from seesay.backbones.siglip import REVISION, WIDTH, fetch

# Raise this with any change to what the graphs compute: it names cached graphs and features.
_GRAPH_VERSION = 2


@cache
def safe_weight_bits() -> int:
    """8, or 7 on a CPU that adds pairs of int8 products in 16 bits, as AVX2 without VNNI does.

    Asking the kernel itself is surer than reading CPU flags, which the runtime may not use.
    """

    def compile_graph() -> bytes:
        from seesay.backbones.onnx.graphs import saturation_graph

        return saturation_graph().SerializeToString()

    probe = cached_session(f"saturation-v{_GRAPH_VERSION}", compile_graph)
    [product] = probe.run(None, {"levels": np.full((16, 64), 255, np.uint8)})
    return 8 if (product == 64 * 255 * 127).all() else 7


class CpuTowers:
    """Each tower is loaded on first use. Calls are single-threaded and may run side by side."""

    photo_batch = 1
    text_batch = 8  # Enough rows to pay for reading the weights from memory.

    def __init__(self, *, exact: bool) -> None:
        self._weight_bits = None if exact else safe_weight_bits()
        precision = "fp32" if exact else f"int{self._weight_bits}"
        self.name = f"cpu-{precision}-v{_GRAPH_VERSION}-{digest()}"
        self._checkpoint = fetch("model.safetensors")
        self._weights = safe_open(self._checkpoint, "numpy")
        self._shortcuts = load_shortcuts()
        self._sessions: dict[str, InferenceSession] = {}
        self._loading = {"photo": threading.Lock(), "text": threading.Lock()}

    def encode_photos(self, pixels: np.ndarray) -> np.ndarray:
        session = self._session("photo")
        return np.stack([session.run(None, {"pixels": photo})[0] for photo in pixels])

    def encode_texts(self, ids: np.ndarray) -> np.ndarray:
        table = self._weights.get_slice("text_model.embeddings.token_embedding.weight")
        distinct, places = np.unique(ids, return_inverse=True)
        rows = np.concatenate([table[token : token + 1] for token in distinct.tolist()])
        chosen = choose(ids) if self._weight_bits else np.full(len(ids), -1)
        vectors = np.empty((len(ids), WIDTH), np.float32)
        for index in np.unique(chosen):
            shortcut = self._shortcuts[index]
            inputs = {
                "tokens": rows[places[chosen == index]],
                "shortcut": np.array(index, np.int64),
                "positions": shortcut.positions,
                "blends": shortcut.blends,
            }
            [vectors[chosen == index]] = self._session("text").run(None, inputs)
        return vectors

    def _session(self, tower: str) -> InferenceSession:
        def compile_graph() -> bytes:
            from seesay.backbones.onnx import graphs

            build = graphs.photo_graph if tower == "photo" else graphs.text_graph
            return build(self._checkpoint, self._weight_bits).SerializeToString()

        with self._loading[tower]:
            if tower not in self._sessions:
                name = f"{REVISION[:8]}-{tower}-{self.name}"
                self._sessions[tower] = cached_session(name, compile_graph)
        return self._sessions[tower]
