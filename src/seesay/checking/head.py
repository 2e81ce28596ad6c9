"""A trained head: the model folder that holds it, and running it on one claim."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seesay.backbones.backbone import EncodedPhoto
from seesay.backbones.onnx.runtime import UNREADABLE_GRAPH, open_session
from seesay.backbones.siglip import GRID, REPOSITORY, REVISION
from seesay.errors import ModelError
from seesay.files import StrPath

FORMAT_VERSION = 1
BACKBONE = f"{REPOSITORY}@{REVISION}"
SHIPPED = Path(__file__).with_name("models")
CONFIG_FILE, GRAPH_FILE = "config.json", "head.onnx"
INPUTS = ("photo", "patches", "sentence", "words")


@dataclass(frozen=True, eq=False)
class Reading:
    probabilities: np.ndarray  # supported, unclear, contradicted
    faults: np.ndarray  # for each word, the chance that it is a wrong one
    alignment: np.ndarray  # words x GRID x GRID
    sentence: np.ndarray  # the claim's vector


def find_model(model: StrPath | None) -> Path:
    """`model` is the name of a shipped model, or a folder."""
    model = model or "default"
    shipped = sorted(folder.name for folder in SHIPPED.iterdir())
    folder = SHIPPED / model if model in shipped else Path(model)
    if not (folder / CONFIG_FILE).is_file():
        raise ModelError(
            f"{model} is not a model: give a folder with a {CONFIG_FILE},"
            f" or one of {', '.join(shipped)}"
        )
    return folder


class Head:
    def __init__(self, model: StrPath | None = None) -> None:
        self.folder = folder = find_model(model)
        try:
            _check_config(json.loads((folder / CONFIG_FILE).read_bytes()))
            graph = (folder / GRAPH_FILE).read_bytes()
            self._session = open_session(graph)
        except (OSError, ValueError, *UNREADABLE_GRAPH) as error:
            raise ModelError(f"cannot open the model in {folder}: {error}") from error
        self.digest = hashlib.sha256(graph).hexdigest()

    def read(self, photo: EncodedPhoto, sentence: np.ndarray, words: np.ndarray) -> Reading:
        inputs = dict(zip(INPUTS, (photo.vector, photo.patches, sentence, words), strict=True))
        probabilities, faults, alignment = self._session.run(None, inputs)
        probabilities = probabilities.astype(float)
        return Reading(
            probabilities / probabilities.sum(),
            faults.astype(float).clip(1e-12),
            alignment.reshape(-1, GRID, GRID).astype(np.float16),
            sentence,
        )


def is_paper_model(folder: Path) -> bool:
    """A config that cannot be read is left for `Head` to report."""
    with suppress(OSError, ValueError, AttributeError):
        return json.loads((folder / CONFIG_FILE).read_bytes()).get("format") == "alignve"
    return False


def _check_config(config: object) -> None:
    if not isinstance(config, dict) or not isinstance(config.get("format_version"), int):
        raise ValueError(f"its {CONFIG_FILE} was not written by seesay")
    if config["format_version"] > FORMAT_VERSION:
        raise ValueError(f"its format, version {config['format_version']}, needs a newer seesay")
    if config.get("backbone") != BACKBONE:
        raise ValueError(f"it was trained on {config.get('backbone')}, not {BACKBONE}")
