"""`seesay match` and `seesay suggest`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from seesay.cli.console import DeviceOption, ModelOption, QuickOption, printable, tell
from seesay.console import notes
from seesay.errors import InputError

app = typer.Typer()

_COLLECTION = "Vectors (.npy, .mat, .h5ad, .vec, a table), a folder of photos, or texts."
_FILES, _ENCODERS, _METHOD = "Reading the files", "Encoders", "Method"

Left = Annotated[Path, typer.Argument(help=_COLLECTION)]
Pairs = Annotated[
    list[Path] | None,
    typer.Option(help="Known pairs: a table of left and right ids. May be repeated."),
]
Column = Annotated[
    str | None,
    typer.Option(help="The column or array that holds the items.", rich_help_panel=_FILES),
]
IdColumn = Annotated[
    str | None, typer.Option(help="The column or array of ids.", rich_help_panel=_FILES)
]
PhotoEncoder = Annotated[
    str, typer.Option(help="siglip2, or any timm model.", rich_help_panel=_ENCODERS)
]
TextEncoder = Annotated[
    str,
    typer.Option(
        help="siglip2, any sentence-transformers model, or sif:FILE of word vectors.",
        rich_help_panel=_ENCODERS,
    ),
]


@app.command()
def match(
    left: Left,
    right: Annotated[Path, typer.Argument(help="The other collection, in any of those forms.")],
    pairs: Pairs = None,
    out: Annotated[
        Path | None, typer.Option(help="A .csv, .tsv or .parquet file.", show_default="stdout")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="Candidates for each left item.")] = 5,
    one_to_one: Annotated[
        bool, typer.Option("--one-to-one", help="One link an item, and no item twice.")
    ] = False,
    abstain: Annotated[bool, typer.Option(help='Allow the answer "no partner".')] = True,
    min_confidence: Annotated[
        float, typer.Option(min=0, max=1, help="Leave out less likely links.")
    ] = 0.0,
    verify: Annotated[
        bool, typer.Option("--verify", help="Run the checker on each photo-text link.")
    ] = False,
    quick: QuickOption = False,
    save: Annotated[Path | None, typer.Option(help="Also save the fitted matcher here.")] = None,
    left_column: Column = None,
    right_column: Column = None,
    left_id: IdColumn = None,
    right_id: IdColumn = None,
    photo_encoder: PhotoEncoder = "siglip2",
    text_encoder: TextEncoder = "siglip2",
    method: Annotated[
        str,
        typer.Option(
            help="structure, ssm, cm, sm, procrustes, relative or self-learning.",
            rich_help_panel=_METHOD,
        ),
    ] = "structure",
    option: Annotated[
        list[str] | None,
        typer.Option(help="For ssm, as in --option distance=hamming.", rich_help_panel=_METHOD),
    ] = None,
    prior: Annotated[
        bool | None,
        typer.Option(
            help="Start from the sides' own similarity. For vectors, --prior says that they "
            "share a space.",
            show_default="on for photos and texts",
            rich_help_panel=_METHOD,
        ),
    ] = None,
    model: ModelOption = None,
    device: DeviceOption = "cpu",
) -> None:
    """Find which left item goes with which right item.

    Example: seesay match photos/ captions.csv --one-to-one --out links.csv

    Example: seesay match old.npy new.npy --pairs known.csv --out links.csv
    """
    from seesay.datasets.collection.link_tables import write_links
    from seesay.linking import link

    links = link(
        left,
        right,
        pairs,
        out=out,
        top=top,
        one_to_one=one_to_one,
        abstain=abstain,
        min_confidence=min_confidence,
        verify=verify,
        quick=quick,
        save=save,
        left_column=left_column,
        right_column=right_column,
        left_id=left_id,
        right_id=right_id,
        photo_encoder=photo_encoder,
        text_encoder=text_encoder,
        method=method,
        options=_ssm_options(option or []),
        prior=prior,
        model=model,
        device=device,
        tell=_tell,
    )
    if out is None:
        write_links(links, None)
    unmatched = int(links["right"].isna().sum())
    tell(f"{len(links) - unmatched:,} links; {unmatched:,} left items with no partner")


@app.command()
def suggest(
    left: Left,
    count: Annotated[int, typer.Option("-n", min=1, help="How many items.")] = 20,
    pairs: Pairs = None,
    out: Annotated[
        Path | None, typer.Option(help="Write a new sheet to fill in and pass to --pairs.")
    ] = None,
    left_column: Column = None,
    left_id: IdColumn = None,
    photo_encoder: PhotoEncoder = "siglip2",
    text_encoder: TextEncoder = "siglip2",
    device: DeviceOption = "cpu",
) -> None:
    """List the items most worth pairing by hand, best first, given any pairs so far.

    Example: seesay suggest old.npy -n 20 --out known.csv
    """
    from seesay.datasets.collection.link_tables import check_link_path, write_links
    from seesay.datasets.collection.reading import read_collection
    from seesay.linking.linker import Linker
    from seesay.linking.run import known_pairs

    if out:
        check_link_path(out)
        if out.exists():
            raise InputError(f"{out} exists, and may hold pairs made by hand: choose a new name")
    ours = read_collection(left, column=left_column, id_column=left_id)
    done = known_pairs(pairs, ours, tell=_tell)[0][:, 0]
    tell(ours)
    sheet = Linker(photo_encoder, text_encoder, device, tell=_tell).suggest(ours, count, done)
    if out:
        write_links(sheet, out)
        tell(f"Fill in the right column of {out}, then give it to seesay match as --pairs")
    for name in sheet["left"]:
        print(printable(name))


def _tell(note: object) -> None:
    if isinstance(note, Warning):
        notes.print(printable(f"warning: {note}"), style="bold red")
    else:
        tell(note)


def _ssm_options(settings: list[str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for setting in settings:
        name, _, text = setting.partition("=")
        if not text or name == "method":
            raise InputError(f"--option {setting} is not like distance=hamming or references=10")
        try:
            options[name] = int(text) if text.isdigit() else float(text)
        except ValueError:
            options[name] = tuple(text.split(",")) if "," in text else text
    return options
