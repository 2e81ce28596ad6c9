"""A model's folder: what the model is made of, what it can do, and how it is loaded."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

from seesay.backbones.backbone import Backbone
from seesay.backbones.configs import SIGLIP2, BackboneConfig, VlmConfig
from seesay.backbones.digests import digest, digest_of_files, digest_of_package
from seesay.backbones.views import Views
from seesay.checking.pairs import Outcome, PhotoTexts
from seesay.errors import InputError, ModelError, needs_extra
from seesay.files import StrPath

FORMAT_VERSION = 2
SHIPPED = Path(__file__).with_name("models")
CONFIG_FILE, ADAPTER_FILE, GRAPHICS_FILE = (
    "config.json",
    "adapter.safetensors",
    "graphics.safetensors",
)
QUICK_HEAD, SECOND_HEAD = "head", "second"  # each is stored as .onnx, and as .safetensors to train
# The package's own code and data that bear on a verdict.
_RULES = (
    "backbones/**/*.py",
    "backbones/*.safetensors",
    "checking/claims.py",
    "checking/layout.py",
    "checking/combining.py",
    "checking/scoring.py",
    "checking/sides.py",
    "checking/engines/*.py",
    "photos.py",
    "svg.py",
)

Judge = Callable[[Iterator[PhotoTexts]], Iterator[list[Outcome]]]


@dataclass(frozen=True)
class Settings:
    device: str = "cpu"
    exact: bool = False
    quick: bool = False
    threads: int | None = None


class ModelFolder(Protocol):
    @property
    def path(self) -> Path: ...
    @property
    def backbone(self) -> BackboneConfig: ...

    def views(self, settings: Settings) -> Views | None:
        """How photos are prepared for it ahead of time, as in an audit; None if they cannot be."""

    def fingerprint(self, settings: Settings) -> str:
        """Changes with anything that decides a verdict, but not with the device's rounding."""

    def load(self, settings: Settings, backbone: Callable[[], Backbone]) -> Judge: ...

    def as_head(self, purpose: str) -> "HeadFolder":
        """Itself, or an error if it is not a head on the backbone, which `purpose` needs."""


@dataclass(frozen=True)
class HeadFolder:
    """A model with `discerns` reads a text's layout, and knows what not to judge."""

    path: Path
    backbone: BackboneConfig
    second_look: VlmConfig | None
    discerns: bool

    @classmethod
    def of(cls, path: Path, config: dict[str, Any]) -> "HeadFolder":
        if (version := config["format_version"]) > FORMAT_VERSION:
            raise ValueError(f"its format, version {version}, needs a newer seesay")
        if version == 1:
            if config["backbone"] != (only := f"{SIGLIP2.repository}@{SIGLIP2.revision}"):
                raise ValueError(f"it was trained on {config['backbone']}, not {only}")
            return cls(path, SIGLIP2, None, discerns=False)
        second_look = config["second_look"] and VlmConfig(**config["second_look"])
        return cls(path, BackboneConfig(**config["backbone"]), second_look, config["discerns"])

    def to_config(self) -> dict[str, Any]:
        parts = {name: value for name, value in asdict(self).items() if name != "path"}
        return {"format_version": FORMAT_VERSION, **parts}

    def vlm(self, settings: Settings) -> VlmConfig | None:
        return None if settings.quick else self.second_look

    def views(self, settings: Settings) -> Views:
        vlm = self.vlm(settings)
        return Views(self.backbone.side, vlm.side if vlm else None)

    def fingerprint(self, settings: Settings) -> str:
        vlm = self.vlm(settings)
        names = [f"{QUICK_HEAD}.onnx", *[GRAPHICS_FILE] * self.discerns]
        names += [f"{SECOND_HEAD}.onnx", ADAPTER_FILE] if vlm else []
        try:
            weights = digest_of_files(self.path / name for name in names)
        except OSError as error:
            raise unreadable(self.path, error) from error
        rules = digest_of_package(*_RULES)
        return digest(weights, rules, self.backbone, vlm, self.discerns, settings.exact)

    def load(self, settings: Settings, backbone: Callable[[], Backbone]) -> Judge:
        from seesay.checking.pipeline import Pipeline

        return Pipeline(self, settings, backbone()).judge

    def as_head(self, purpose: str) -> "HeadFolder":
        return self


@dataclass(frozen=True)
class PaperFolder:
    """One of the AlignVE paper's models, which runs in PyTorch on its own features."""

    path: Path
    backbone: BackboneConfig = SIGLIP2  # only for a caller who asks the checker for one

    def views(self, settings: Settings) -> None:
        return None

    def fingerprint(self, settings: Settings) -> str:
        with needs_extra("train", "A model of the AlignVE paper"):
            from seesay.networks.alignve.model import digest_of
        return digest(digest_of(self.path), digest_of_package("checking/*.py"))

    def load(self, settings: Settings, backbone: Callable[[], Backbone]) -> Judge:
        with needs_extra("train", "A model of the AlignVE paper"):
            from seesay.checking.paper import PaperChecker
        return PaperChecker(self.path, settings.device).judge

    def as_head(self, purpose: str) -> HeadFolder:
        raise InputError(
            f"{self.path} is a model of the AlignVE paper, which {purpose} cannot use:"
            " choose a shipped model, or one adapted from it by seesay train"
        )


def open_model(model: StrPath | None) -> ModelFolder:
    """`model` is the name of a shipped model, or a folder. Nothing is loaded yet."""
    model = model or "default"
    shipped = sorted(folder.name for folder in SHIPPED.iterdir())
    path = SHIPPED / model if model in shipped else Path(model).absolute()
    if not (path / CONFIG_FILE).is_file():
        raise ModelError(
            f"{model} is not a model: give a folder with a {CONFIG_FILE},"
            f" or one of {', '.join(shipped)}"
        )
    try:
        config = json.loads((path / CONFIG_FILE).read_bytes())
        return (
            PaperFolder(path) if config.get("format") == "alignve" else HeadFolder.of(path, config)
        )
    except (AttributeError, KeyError, TypeError) as error:
        raise unreadable(path, f"its {CONFIG_FILE} was not written by seesay") from error
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, cause: object) -> ModelError:
    return ModelError(f"cannot open the model in {path}: {cause}")
