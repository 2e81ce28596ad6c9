"""`seesay reproduce`: the papers' experiments."""

from pathlib import Path
from typing import Annotated

import typer

from seesay.cli.console import DeviceOption
from seesay.errors import InputError, needs_extra

app = typer.Typer()
papers = typer.Typer(no_args_is_help=True)
app.add_typer(
    papers,
    name="reproduce",
    help="Rerun a paper's experiments.\n\nExample: seesay reproduce ssm data/ --out results/",
)


@papers.command()
def ssm(
    data: Annotated[
        Path, typer.Argument(help="Pascal Sentences, Wikipedia, or a folder that holds both.")
    ],
    out: Annotated[Path, typer.Option(help="A folder for the tables and plots.")],
    pairs: Annotated[str, typer.Option(help="Numbers of known pairs.")] = "6,10,20,30,40,50",
    draws: Annotated[int, typer.Option(min=2, help="Random draws of each number.")] = 20,
    methods: Annotated[str, typer.Option(help="As in seesay match.")] = "cm,sm,ssm,structure",
    references: Annotated[
        float, typer.Option(min=0, max=1, help="The share of the pairs that SSM selects.")
    ] = 0.8,
    paper_features: Annotated[
        Path | None,
        typer.Option(
            metavar="GLOVE.txt",
            help="Use the paper's features: a CNN's fc6, and SIF on these word vectors.",
        ),
    ] = None,
    photo_encoder: Annotated[
        str | None, typer.Option(help="As in seesay match.", show_default="the data's features")
    ] = None,
    text_encoder: Annotated[
        str | None, typer.Option(help="As in seesay match.", show_default="the data's features")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the draws.")] = 0,
    device: DeviceOption = "cpu",
) -> None:
    """Space Structure Matching against its baselines, from 6 to 50 known pairs.

    Example: seesay reproduce ssm pascal_sentences/ --out results/
    """
    with needs_extra("train", "Plotting the results"):
        from seesay.papers.ssm.reproduction import PAPER_PHOTO_ENCODER, Experiment

    try:
        counts = [int(count) for count in pairs.split(",")]
    except ValueError as error:
        raise InputError(f"--pairs {pairs} is not whole numbers, as in 6,20,50") from error
    if paper_features:
        photo_encoder = photo_encoder or PAPER_PHOTO_ENCODER
        text_encoder = text_encoder or f"sif:{paper_features}"
    names = [name.strip() for name in methods.split(",")]
    settings = draws, seed, photo_encoder, text_encoder, device, references
    print(Experiment(names, counts, *settings).run(data, out))
