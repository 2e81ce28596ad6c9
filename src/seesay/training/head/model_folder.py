"""Writing heads to the folder that `Checker(model=...)` opens, and reading them to train on."""

import json
import logging
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor, nn

from seesay.checking.folders import CONFIG_FILE, QUICK_HEAD, SECOND_HEAD, HeadFolder
from seesay.files import replacing
from seesay.networks.evidence import SENTENCE_EVIDENCE, WORD_EVIDENCE
from seesay.networks.head import HeadNetwork, SecondHeadNetwork


def save_model(
    model: HeadFolder,
    quick: HeadNetwork,
    second: SecondHeadNetwork | None,
    other_files: Mapping[str, bytes],
    notes: Mapping[str, Any],
) -> None:
    """The config goes last: a new folder is not a model until it is whole."""
    width, patches = model.backbone.width, model.backbone.grid**2
    inputs = {
        "photo": torch.ones(width),
        "patches": torch.ones(patches, width, dtype=torch.float16),
        "sentence": torch.ones(width),
        "words": torch.ones(7, width),
    }
    contents = dict(other_files) | _files(QUICK_HEAD, quick, inputs, ["words"])
    if second and model.second_look:
        inputs = {
            "word_evidence": torch.ones(7, WORD_EVIDENCE),
            "sentence_evidence": torch.ones(SENTENCE_EVIDENCE),
            "states": torch.ones(7, model.second_look.width),
            "answer": torch.ones(model.second_look.width),
        }
        contents |= _files(SECOND_HEAD, second, inputs, ["word_evidence", "states"])
    contents[CONFIG_FILE] = (json.dumps(model.to_config() | dict(notes), indent=2) + "\n").encode()
    for name, content in contents.items():
        with replacing(model.path / name) as partial:
            partial.write_bytes(content)


def _files(
    name: str, network: nn.Module, example: dict[str, Tensor], by_word: list[str]
) -> dict[str, bytes]:
    weights = {key: value.contiguous().clone() for key, value in network.state_dict().items()}
    return {
        f"{name}.safetensors": save(weights),
        f"{name}.onnx": _export(network, example, by_word),
    }


def _export(network: nn.Module, example: dict[str, Tensor], by_word: list[str]) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    # PyTorch 2.14 keeps a GRU's fixed-length form after one export, and the next one then fails.
    torch.ops.aten.gru.input._dispatch_cache.clear()
    any_length = {0: torch.export.Dim.DYNAMIC}
    with warnings.catch_warnings(action="ignore"):  # The exporter warns about its own internals.
        program = torch.onnx.export(
            network.eval(),
            tuple(example.values()),
            input_names=list(example),
            dynamic_shapes=tuple(any_length if name in by_word else None for name in example),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter notes stack traces, which would leak the paths of the machine that trained it.
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.value_info]
    for part in (*parts, *graph.initializer):
        part.ClearField("metadata_props")
    return model.SerializeToString()
