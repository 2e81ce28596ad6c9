"""`seesay evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from seesay.cli.console import (
    DeviceOption,
    ExactOption,
    JsonOption,
    ModelOption,
    QuickOption,
    results,
)

app = typer.Typer()


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="A table of photo, sentence and label, or SNLI-VE.")],
    images: Annotated[
        Path | None, typer.Option(help="The folder of photos.", show_default="the table's folder")
    ] = None,
    as_json: JsonOption = False,
    model: ModelOption = None,
    quick: QuickOption = False,
    device: DeviceOption = "cpu",
    exact: ExactOption = False,
) -> None:
    """Score a model on labelled pairs, with and without the right photo.

    Example: seesay evaluate snli_ve_test.jsonl --images flickr30k
    """
    from rich.table import Table

    from seesay.checking import Checker
    from seesay.datasets.labelled import read_labelled
    from seesay.training import evaluation

    pairs = read_labelled(file, images)
    scores = evaluation.evaluate(Checker(model, quick=quick, device=device, exact=exact), pairs)
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    low, high = scores.interval
    results.print(f"{scores.rows:,} rows on {scores.photos:,} photos")
    results.print(f"accuracy            {scores.accuracy:.1%}  (95%: {low:.1%} to {high:.1%})")
    results.print(f"with a blank photo  {scores.no_photo_accuracy:.1%}")
    if scores.swapped_photo_accuracy is not None:
        results.print(f"with another photo  {scores.swapped_photo_accuracy:.1%}")
    results.print(f"calibration error   {scores.calibration_error:.3f}")
    table = Table("label \\ verdict", *scores.confusion, box=None, pad_edge=False)
    for label, counts in scores.confusion.items():
        table.add_row(label, *map(str, counts.values()))
    results.print()
    results.print(table)
