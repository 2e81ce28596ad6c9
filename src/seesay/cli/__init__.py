"""The `seesay` command. Each module in `commands` adds its own `app`."""

import atexit
import gc
import io
import sys
import warnings
from typing import Annotated

import typer

from seesay.cli.commands import audit, check, evaluate, match, reproduce, serve, train
from seesay.cli.console import tell
from seesay.errors import SeesayError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in (check, audit, match, serve, evaluate, train, reproduce):  # as --help lists them
    app.add_typer(module.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("seesay"))
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Is this sentence true of this photo? Which item goes with which?

    Example: seesay demo

    Example: seesay check photo.jpg "A black dog lies on a sofa."
    """


def main() -> None:
    # Windows writes to a file or a pipe in its old code page, which lacks most letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Pillow warns of oversized photos, which get an error of their own, and of harmless metadata.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    atexit.register(gc.freeze)  # The last collection, over all that was imported, is slow.
    try:
        app(prog_name="seesay")
    except (SeesayError, OSError) as error:
        tell(f"error: {error}")
        sys.exit(2)
