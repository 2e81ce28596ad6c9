"""`seesay train`, and `seesay reproduce alignve`, which trains every model of that paper."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from seesay.cli.commands.reproduce import papers
from seesay.cli.console import DeviceOption, tell
from seesay.errors import InputError, ModelError, needs_extra
from seesay.networks.alignve import names

if TYPE_CHECKING:
    from seesay.papers.alignve.trainer import TrainingSetup

app = typer.Typer()


class Optimiser(StrEnum):
    adam = "adam"
    sgd = "sgd"
    adamw = "adamw"


def _of_the_paper(text: str, *flags: str, **options: Any) -> Any:
    return typer.Option(*flags, help=text, rich_help_panel="The paper's models", **options)


def _of_the_recipe(text: str, **options: Any) -> Any:
    panel = "Recipe (each kind of model has its own defaults)"
    return typer.Option(help=text, rich_help_panel=panel, show_default=False, **options)


Cache = Annotated[Path | None, typer.Option(help="A folder to keep features in between runs.")]
Epochs = Annotated[int | None, _of_the_recipe("The most epochs.", min=1)]
Rate = Annotated[float | None, _of_the_recipe("The learning rate.", min=0, max=1)]
Seed = Annotated[int | None, _of_the_recipe("The random seed.", min=0, max=2**31)]
ChosenOptimiser = Annotated[Optimiser | None, _of_the_recipe("SGD has momentum 0.9.")]
Vectors = Annotated[str, _of_the_paper("A GloVe text file, or a spaCy model's name or folder.")]
Resnet = Annotated[str, _of_the_paper("The timm model for grid features.")]
Detector = Annotated[str, _of_the_paper("torchvision's Faster R-CNN, or a DETR on the hub.")]
Bf16 = Annotated[bool, _of_the_paper("Compute in bfloat16, for devices that have it.", "--bf16")]


@app.command()
def train(
    train_table: Annotated[
        Path, typer.Option("--train", help="A table of photo, sentence and label.")
    ],
    out: Annotated[Path, typer.Option(help="The model's folder. Run again to resume.")],
    model: Annotated[
        str, typer.Option(help="A head to adapt, or a model of the paper such as alignve-grid.")
    ] = "default",
    dev: Annotated[
        Path | None,
        typer.Option(help="Rows that choose the best epoch.", show_default="15% of the photos"),
    ] = None,
    images: Annotated[
        Path | None, typer.Option(help="The folder of photos.", show_default="the table's folder")
    ] = None,
    captions: Annotated[
        bool, typer.Option("--captions", help="There are no labels: every sentence is true.")
    ] = False,
    quick: Annotated[
        bool, typer.Option("--quick", help="Adapt only the quick look, and save no second look.")
    ] = False,
    cache: Cache = None,
    device: DeviceOption = "cpu",
    epochs: Epochs = None,
    rate: Rate = None,
    optimiser: ChosenOptimiser = None,
    seed: Seed = None,
    vectors: Vectors = names.VECTORS,
    resnet: Resnet = names.RESNET,
    detector: Detector = names.DETECTOR,
    bf16: Bf16 = False,
) -> None:
    """Adapt the checker to your own pairs, or train one of the AlignVE paper's models.

    Example: seesay train --train pairs.csv --images photos --out my-model
    """
    _require_train_extra("Training")
    from seesay.datasets.labelled import describe, read_splits

    training, held_out = read_splits(train_table, dev, images, captions=captions or None)
    tell(f"train: {describe(training)}")
    tell(f"dev: {describe(held_out)}")
    changes = _given(epochs=epochs, rate=rate, optimiser=optimiser and optimiser.value, seed=seed)
    if model in names.DESIGNS:
        from seesay.papers.alignve.trainer import train_model

        settings = _settings(changes, resnet, detector, bf16)
        train_model(model, settings, training, held_out, out, vectors, cache=cache, device=device)
    else:
        _refuse_unless_head(model, (vectors, resnet, detector, bf16))
        from seesay.training.adaptation import adapt

        adapt(
            training, held_out, out, start=model, cache=cache, device=device, quick=quick, **changes
        )
    tell(f"Saved. Use it with --model {out}")


@papers.command()
def alignve(
    data: Annotated[Path, typer.Argument(help="The folder of snli_ve_train.jsonl and the rest.")],
    out: Annotated[Path, typer.Option(help="For tables, figures and models. Run again to resume.")],
    images: Annotated[
        Path | None, typer.Option(help="The Flickr30k photos.", show_default="DATA/images")
    ] = None,
    short_epochs: Annotated[
        int | None,
        typer.Option(min=1, help="Compare at this many epochs; four main models still converge."),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="Train just this model; may be repeated.")
    ] = None,
    sweep: Annotated[
        list[str] | None,
        _of_the_paper("A ResNet for table IX; may be repeated.", show_default="all five"),
    ] = None,
    cache: Cache = None,
    device: DeviceOption = "cpu",
    epochs: Epochs = None,
    rate: Rate = None,
    optimiser: ChosenOptimiser = None,
    seed: Seed = None,
    vectors: Vectors = names.VECTORS,
    resnet: Resnet = names.RESNET,
    detector: Detector = names.DETECTOR,
    bf16: Bf16 = False,
) -> None:
    """Rerun the AlignVE paper's tables and figures on SNLI-VE.

    Example: seesay reproduce alignve snli_ve --vectors glove.840B.300d.txt --out alignve
    """
    _require_train_extra("Reproducing AlignVE")
    from seesay.papers.alignve import experiments, reproduction

    changes = _given(epochs=epochs, rate=rate, optimiser=optimiser and optimiser.value, seed=seed)
    settings = _settings(changes, resnet, detector, bf16)
    plan = experiments.RunPlan(settings, short_epochs, sweep or experiments.SWEEP)
    tables = reproduction.reproduce(
        data, out, plan, vectors=vectors, images=images, only=only or (), cache=cache, device=device
    )
    print(tables, end="")


def _require_train_extra(purpose: str) -> None:
    """Some of these are first imported late in a run: onnxscript only after its last epoch."""
    with needs_extra("train", purpose):
        for name in ("torch", "transformers", "accelerate", "onnxscript", "spacy", "timm"):
            if not find_spec(name):
                raise ModuleNotFoundError(name=name)


def _refuse_unless_head(model: str, paper_options: tuple[str, str, str, bool]) -> None:
    from seesay.checking.folders import open_model

    choices = f"the paper's models are {', '.join(sorted(names.DESIGNS))}"
    try:
        open_model(model)
    except ModelError as error:
        raise InputError(f"{error}; {choices}") from error
    if paper_options != (names.VECTORS, names.RESNET, names.DETECTOR, False):
        raise InputError(f"a head takes no --vectors, --resnet, --detector or --bf16; {choices}")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _settings(changes: dict[str, Any], resnet: str, detector: str, bf16: bool) -> "TrainingSetup":
    from seesay.papers.alignve.trainer import TrainingSetup
    from seesay.training.loop import Recipe

    return TrainingSetup(Recipe(**changes), resnet=resnet, detector=detector, bf16=bf16)
