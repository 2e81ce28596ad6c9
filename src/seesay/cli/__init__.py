"""The `seesay` command. Each module in `commands` adds its own `app`."""

import pkgutil
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from seesay.cli import commands
from seesay.cli.console import complain
from seesay.errors import SeesayError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)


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

    Example: seesay check photo.jpg "A black dog lies on a sofa."
    """


def main() -> None:
    # Pillow warns of oversized photos, which get an error of their own, and of harmless metadata.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        app(prog_name="seesay")
    except (SeesayError, OSError) as error:
        complain(error)
        sys.exit(2)
