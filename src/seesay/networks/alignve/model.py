"""A trained model of the paper with its preprocessing, and the folder that holds it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from seesay.errors import ModelError
from seesay.files import replacing
from seesay.networks.alignve.network import Network
from seesay.networks.alignve.words import Vocabulary

FORMAT, FORMAT_VERSION = "alignve", 2
_IMPLIED_BY_FORMAT_1 = {"attention": "pytorch", "pad_regions": False}
_CONFIG, _WEIGHTS, _WORDS = "config.json", "model.safetensors", "words.json"
_VECTORS = "word_vectors"


@dataclass(frozen=True)
class PaperModel:
    network: Network
    vocabulary: Vocabulary
    extractor: str | None  # the ResNet or detector that made its region features

    def save(self, folder: Path, training: dict[str, Any]) -> None:
        tensors = self.network.state_dict() | {_VECTORS: self.vocabulary.vectors}
        config = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "network": self.network.config,
            "extractor": self.extractor,
            "training": training,
        }
        files = {
            _WEIGHTS: save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}),
            _WORDS: json.dumps(self.vocabulary.words).encode(),
            _CONFIG: json.dumps(config, indent=2).encode(),  # last: it makes the folder a model
        }
        for name, content in files.items():
            with replacing(folder / name) as partial:
                partial.write_bytes(content)


def load_model(folder: Path) -> PaperModel:
    try:
        config = json.loads((folder / _CONFIG).read_bytes())
        if config["format_version"] > FORMAT_VERSION:
            raise ValueError(
                f"its format, version {config['format_version']}, needs a newer seesay"
            )
        tensors = load_file(folder / _WEIGHTS)
        words, vectors = json.loads((folder / _WORDS).read_bytes()), tensors.pop(_VECTORS)
        if len(words) != len(vectors):
            raise ValueError(f"{_WORDS} does not belong with {_WEIGHTS}")
        implied = _IMPLIED_BY_FORMAT_1 if config["format_version"] == 1 else {}
        network = Network(**config["network"] | implied).eval()
        network.load_state_dict(tensors)
        return PaperModel(network, Vocabulary(words, vectors), config["extractor"])
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ModelError(f"cannot open the model in {folder}: {cause}") from error


def digest_of(folder: Path) -> str:
    """Of all that decides a verdict: the weights, the words, and the config's choice of blocks."""
    digest = hashlib.sha256()
    for name in (_CONFIG, _WEIGHTS, _WORDS):
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
