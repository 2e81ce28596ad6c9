"""What the commands share: how they print, and common options."""

import re
from typing import Annotated

import typer

from seesay.console import notes, plain_console

results = plain_console(stderr=False)
# GitHub Actions obeys `::name::` at a line's start, and `##[name]` anywhere. Azure has `##vso[`.
_BUILD_COMMAND = re.compile(r"^\s*:(?=:)|##(?=(?:vso)?\[)")

ModelOption = Annotated[
    str | None, typer.Option(help="default, snli-ve, or a model folder.", show_default=False)
]
DeviceOption = Annotated[str, typer.Option(help="cpu, cuda, cuda:N or mps.")]
ExactOption = Annotated[
    bool, typer.Option("--exact", help="Run in fp32: slower, nearly the same answers.")
]
QuickOption = Annotated[
    bool, typer.Option("--quick", help="Skip the second look: ten times as fast, but misses more.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal or a build would obey."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return _BUILD_COMMAND.sub(r"\g<0> ", line)


def tell(note: object) -> None:
    notes.print(printable(str(note)))
