"""`seesay serve`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from seesay.cli.commands.match import Column, IdColumn, PhotoEncoder, TextEncoder
from seesay.cli.console import DeviceOption, ExactOption, ModelOption, QuickOption, tell
from seesay.console import notes
from seesay.errors import InputError

app = typer.Typer()

_PAIRING, _NETWORK = "Pairing by hand", "Other machines"


@app.command()
def serve(
    audit: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="An audit's folder, to review.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    model: ModelOption = None,
    quick: QuickOption = False,
    device: DeviceOption = "cpu",
    exact: ExactOption = False,
    match: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="LEFT RIGHT", help="As for seesay match.", rich_help_panel=_PAIRING),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="The .csv to save pairs in, or carry on with.", rich_help_panel=_PAIRING),
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(help="Pairs to start from; only read.", rich_help_panel=_PAIRING)
    ] = None,
    left_column: Column = None,
    right_column: Column = None,
    left_id: IdColumn = None,
    right_id: IdColumn = None,
    photo_encoder: PhotoEncoder = "siglip2",
    text_encoder: TextEncoder = "siglip2",
    host: Annotated[
        str, typer.Option(help="Any but loopback needs a token.", rich_help_panel=_NETWORK)
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(help="A host name that leads to this server.", rich_help_panel=_NETWORK),
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="SEESAY_TOKEN", help="Asked of every request.", rich_help_panel=_NETWORK
        ),
    ] = None,
) -> None:
    """Check photos, review an audit or pair items in a browser, and answer HTTP requests.

    Example: seesay serve audit/

    Example: seesay serve --match photos/ captions.csv --out pairs.csv
    """
    from seesay.web import Access, create_app  # first, to name a missing extra at once
    from seesay.web.server import address_of, listen, server_for

    # isort: split
    from seesay.auditing.review.session import Review
    from seesay.auditing.store.folder import AuditRecord
    from seesay.checking import Checker
    from seesay.datasets.collection.reading import read_collection
    from seesay.linking.by_hand import Pairing
    from seesay.linking.linker import Linker

    # Bad input is refused before the model is loaded, which on a first run means downloaded.
    access = Access(host, token, allow_host or ())
    if bool(match) != bool(out) or (pairs and not match):
        raise InputError("to pair by hand, give both --match LEFT RIGHT and --out PAIRS.csv")
    if audit:
        AuditRecord.load(audit)
    if match:
        left = read_collection(match[0], column=left_column, id_column=left_id)
        right = read_collection(match[1], column=right_column, id_column=right_id)
    with listen(host, port) as listener:
        checker = Checker(model, quick=quick, device=device, exact=exact)
        review, pairing, page = None, None, ""
        if match and out:
            tell(left)
            tell(right)
            linker = Linker(photo_encoder, text_encoder, device, checker, tell)
            pairing, page = Pairing(left, right, out, linker, known=pairs), "match"
        if audit:
            with notes.status("Opening the audit"):
                review, page = Review(audit, checker), "review"
        server = server_for(create_app(checker, review=review, pairing=pairing, access=access))
        print(f"{address_of(listener)}/{page}", flush=True)
        tell("A browser will ask for the token. Ctrl-C stops." if token else "Ctrl-C stops.")
        with suppress(KeyboardInterrupt):
            server.run([listener])
