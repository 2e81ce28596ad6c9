"""Writing a head to the folder that `Checker(model=...)` opens, and reading it to train on."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save

from seesay.backbones.siglip import GRID, WIDTH
from seesay.checking.head import BACKBONE, CONFIG_FILE, FORMAT_VERSION, GRAPH_FILE, INPUTS
from seesay.files import replacing
from seesay.networks.head import HeadNetwork

WEIGHTS_FILE = "head.safetensors"


def save_head(network: HeadNetwork, folder: Path, notes: dict[str, Any]) -> None:
    """The config goes last: a new folder is not a model until it is whole."""
    config = {"format_version": FORMAT_VERSION, "backbone": BACKBONE, **notes}
    contents = {
        WEIGHTS_FILE: save({k: v.contiguous().clone() for k, v in network.state_dict().items()}),
        GRAPH_FILE: _export(network),
        CONFIG_FILE: (json.dumps(config, indent=2) + "\n").encode(),
    }
    for name, content in contents.items():
        with replacing(folder / name) as partial:
            partial.write_bytes(content)


def load_head(folder: Path) -> HeadNetwork:
    network = HeadNetwork()
    network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    return network.eval()


def _export(network: HeadNetwork) -> bytes:
    patches = torch.ones(GRID * GRID, WIDTH, dtype=torch.float16)
    example = torch.ones(WIDTH), patches, torch.ones(WIDTH), torch.ones(7, WIDTH)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    # PyTorch 2.14 keeps a GRU's fixed-length form after one export, and the next one then fails.
    torch.ops.aten.gru.input._dispatch_cache.clear()
    with warnings.catch_warnings(action="ignore"):  # The exporter warns about its own internals.
        program = torch.onnx.export(
            network.eval(),
            example,
            input_names=INPUTS,
            dynamic_shapes=(None, None, None, {0: torch.export.Dim.DYNAMIC}),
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
