"""`seesay check` and `seesay demo`."""

import json
import os
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from seesay.cli.console import (
    DeviceOption,
    ExactOption,
    JsonOption,
    ModelOption,
    QuickOption,
    printable,
    results,
)
from seesay.errors import InputError

if TYPE_CHECKING:
    from seesay.checking import Verdict

app = typer.Typer()

_STYLES = {"supported": "bold green", "unclear": "bold yellow", "contradicted": "bold red"}
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
# Each photo has a true and a false sentence. demo/CREDITS.md says whose they are.
_DEMO_PHOTOS = Path(__file__).parents[1] / "demo"
_DEMO = {
    "chelsea.jpg": ("A tabby cat looks at the camera.", "A black dog lies on a sofa."),
    "coffee.jpg": ("A cup of coffee on a saucer.", "A glass of wine on a table."),
    "astronaut.jpg": (
        "An astronaut in an orange suit smiles.",
        "An astronaut in an orange suit smiles in front of a flag. A dog sits beside her."
        " The mood is cheerful.",
    ),
    "rocket.jpg": (
        "A rocket stands on a launch pad.",
        "ohwx, rocket, towers, giraffe, best quality",
    ),
}


@app.command()
def check(
    photo: Annotated[str, typer.Argument(help="A photo in any ordinary format.")],
    sentences: Annotated[list[str], typer.Argument(help="Texts to judge, each in quotes.")],
    as_json: JsonOption = False,
    heatmap: Annotated[
        Path | None, typer.Option(help="Draw where each word was looked for, into this picture.")
    ] = None,
    model: ModelOption = None,
    quick: QuickOption = False,
    device: DeviceOption = "cpu",
    exact: ExactOption = False,
) -> None:
    """Say whether each sentence is true of the photo.

    Example: seesay check photo.jpg "A black dog lies on a sofa." --heatmap where.png
    """
    from seesay.backbones.views import Views
    from seesay.checking import Checker
    from seesay.checking.claims import readable_text
    from seesay.files import refuse_to_overwrite, replacing
    from seesay.photos import PHOTO_SUFFIXES, capture, open_photo

    # Bad input is refused before the model is loaded, which on a first run means downloaded.
    if heatmap:
        refuse_to_overwrite(heatmap, [photo])
        if heatmap.suffix.lower() not in _PICTURE_SUFFIXES:
            raise InputError(f"--heatmap {heatmap} must end in {', '.join(_PICTURE_SUFFIXES)}")
    for sentence in sentences:
        readable_text(sentence)
        is_name = " " not in sentence or os.path.isfile(sentence)  # noqa: PTH113 (never raises)
        if is_name and Path(sentence).suffix.lower() in PHOTO_SUFFIXES:
            raise InputError(
                f"{sentence} names a photo where a sentence belongs: check takes one photo, and"
                " seesay audit takes many"
            )
    file = capture(photo)
    Views().prepare(file)

    checker = Checker(model, quick=quick, device=device, exact=exact)
    verdicts = list(checker.check_many((file, sentence) for sentence in sentences))
    for verdict in verdicts:
        if as_json:
            print(json.dumps(verdict.to_dict()))
        else:
            _show(verdict)
    if heatmap:
        from seesay.checking.sheet import draw_sheet

        with replacing(heatmap) as partial:
            draw_sheet(open_photo(file, at_least=300), verdicts).save(partial)


@app.command()
def demo(quick: QuickOption = False, device: DeviceOption = "cpu") -> None:
    """Check true and false sentences against a few real photos.

    Example: seesay demo
    """
    from seesay.checking import Checker

    photos = {_DEMO_PHOTOS / name: texts for name, texts in _DEMO.items()}
    checker = Checker(quick=quick, device=device)
    verdicts = checker.check_many((p, text) for p, texts in photos.items() for text in texts)
    for photo, texts in photos.items():
        results.print(str(photo), style="underline")
        for verdict in islice(verdicts, len(texts)):
            _show(verdict)
        results.print()


def _show(verdict: "Verdict") -> None:
    from seesay.checking.verdict import REASONS

    text, indent = Text(printable(verdict.text)), " " * 12
    chances = "  ".join(f"{label} {p:.2f}" for label, p in verdict.probabilities.items())
    if verdict.suspect:
        text.stylize("reverse", verdict.suspect.start, verdict.suspect.end)
        chances += f'  suspect: "{printable(verdict.suspect.text)}"'
    results.print(Text(f"{verdict.label:12}", _STYLES[verdict.label]), text)
    results.print(indent, REASONS[verdict.reason] if verdict.reason else chances)
    if verdict.reason or len(verdict.claims) == 1:
        return
    for claim in verdict.claims:
        if claim.label != "supported":
            label = f"{claim.label} {claim.probabilities[claim.label]:.2f}"
            results.print(
                indent, f"{label if claim.checkable else 'not checkable'}:", printable(claim.text)
            )
    if (trimmed := verdict.trim()).removed and not trimmed.is_emptied:
        results.print(indent, "cleaned:", printable(trimmed.text))
