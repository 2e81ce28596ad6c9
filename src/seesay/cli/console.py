"""What the commands share: results on stdout, everything else on stderr, and common options."""

from typing import Annotated

import typer
from rich.console import Console

# Markup and emoji codes are off so that users' text is shown as they wrote it.
results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
notes = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)

ModelOption = Annotated[
    str | None, typer.Option(help="default, snli-ve, or a model folder.", show_default=False)
]
DeviceOption = Annotated[str, typer.Option(help="cpu, cuda, cuda:N or mps.")]
ExactOption = Annotated[
    bool, typer.Option("--exact", help="Run the backbone in fp32: slower, nearly the same answers.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def complain(error: Exception | str) -> None:
    notes.print(f"error: {printable(str(error))}")
