"""`seesay check` and `seesay demo`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from seesay.cli.console import (
    DeviceOption,
    ExactOption,
    JsonOption,
    ModelOption,
    printable,
    results,
)
from seesay.errors import InputError

if TYPE_CHECKING:
    from seesay.checking import Verdict

app = typer.Typer()

_STYLES = {"supported": "bold green", "unclear": "bold yellow", "contradicted": "bold red"}
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
# Public-domain and CC0 photos that scikit-image ships, each with a true and a false sentence.
_DEMO = {
    "chelsea.png": ("A tabby cat looks at the camera.", "A black dog lies on a sofa."),
    "coffee.png": ("A cup of coffee on a saucer.", "A glass of beer on a wooden table."),
    "astronaut.png": ("An astronaut in an orange suit smiles.", "An astronaut is riding a horse."),
    "rocket.jpg": ("A rocket stands on a launch pad.", "A train is crossing a bridge."),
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
    device: DeviceOption = "cpu",
    exact: ExactOption = False,
) -> None:
    """Say whether each sentence is true of the photo.

    Example: seesay check photo.jpg "A black dog lies on a sofa." --heatmap where.png
    """
    from seesay.backbones.siglip import prepare
    from seesay.checking import Checker
    from seesay.checking.claims import readable_text
    from seesay.files import refuse_to_overwrite, replacing
    from seesay.photos import capture, open_photo

    # Bad input is refused before the model is loaded, which on a first run means downloaded.
    if heatmap:
        refuse_to_overwrite(heatmap, [photo])
        if heatmap.suffix.lower() not in _PICTURE_SUFFIXES:
            raise InputError(f"--heatmap {heatmap} must end in {', '.join(_PICTURE_SUFFIXES)}")
    for sentence in sentences:
        readable_text(sentence)
    file = capture(photo)
    prepare(file)

    checker = Checker(model, device=device, exact=exact)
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
def demo(device: DeviceOption = "cpu") -> None:
    """Check true and false sentences against a few real photos.

    Example: seesay demo
    """
    from importlib.resources import files

    from seesay.checking import Checker

    checker = Checker(device=device)
    for name, sentences in _DEMO.items():
        photo = str(files("skimage") / "data" / name)
        results.print(photo, style="underline")
        for verdict in checker.check_many((photo, sentence) for sentence in sentences):
            _show(verdict)
        results.print()


def _show(verdict: "Verdict") -> None:
    text = Text(printable(verdict.text))
    chances = "  ".join(f"{label} {p:.2f}" for label, p in verdict.probabilities.items())
    if verdict.suspect:
        text.stylize("reverse", verdict.suspect.start, verdict.suspect.end)
        chances += f'  suspect: "{printable(verdict.suspect.text)}"'
    results.print(Text(f"{verdict.label:12}", _STYLES[verdict.label]), text)
    results.print(" " * 12, chances)
    if len(verdict.claims) > 1:
        for claim in verdict.claims:
            if claim.label != "supported":
                label = Text(f"{claim.label} {claim.probabilities[claim.label]:.2f}:")
                results.print(" " * 12, label, printable(claim.text))
