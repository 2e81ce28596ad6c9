"""`seesay audit` and `seesay export`."""

from itertools import islice
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

import typer

from seesay.cli.audit_output import show_comparison, show_export
from seesay.cli.console import (
    DeviceOption,
    ExactOption,
    JsonOption,
    ModelOption,
    QuickOption,
    printable,
    results,
    tell,
)

if TYPE_CHECKING:
    from seesay.auditing import Summary

app = typer.Typer()

_KINDS = (
    "contradicted, unclear, empty, placeholder, vague, graphic, uncheckable or error;"
    " several with commas"
)
_FAULTS = ("empty", "placeholder", "vague", "error")
_LISTED = 20
FailOnOption = Annotated[
    list[str] | None, typer.Option(help=f"Exit with 1 if any audited row is {_KINDS}.")
]


def _reading(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=text, rich_help_panel="When the data is not recognised")


@app.command()
def audit(
    data: Annotated[list[str], typer.Argument(help="A folder, a table, or tars.")],
    out: Annotated[Path, typer.Option(help="The folder for results.parquet and report.html.")],
    layout: Annotated[
        str | None, _reading("imagefolder, sidecar, webdataset, table or pages.")
    ] = None,
    image_column: Annotated[str | None, _reading("The column that names or holds photos.")] = None,
    text_column: Annotated[
        list[str] | None, _reading("The column, or JSON field, of captions. Repeat it to compare.")
    ] = None,
    images: Annotated[Path | None, _reading("The photos' folder, or a web site's root.")] = None,
    encoding: Annotated[
        str | None, _reading("Of text that is not Unicode: cp1251, gbk, mac_roman...")
    ] = None,
    group_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Compare the rows by this column's value.")
    ] = None,
    fail_on: FailOnOption = None,
    repair: Annotated[bool, typer.Option(help="Propose photos for misplaced captions.")] = True,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Judge on this Ray cluster, or 'local'.")
    ] = None,
    model: ModelOption = None,
    quick: QuickOption = False,
    device: DeviceOption = "cpu",
    exact: ExactOption = False,
    decode_timeout: Annotated[float, typer.Option(help="Seconds allowed for one photo.")] = 30,
    as_json: JsonOption = False,
) -> None:
    """Judge every image-text pair of a data set. Run it again to resume or update.

    Example: seesay audit photos/ --out audit/
    """
    from seesay import auditing
    from seesay.auditing.store.folder import check_kinds

    failing = check_kinds(fail_on or [], "--fail-on")
    try:
        summary = auditing.audit(
            data,
            out,
            layout=layout,
            image_column=image_column,
            text_column=text_column,
            group_by=group_by,
            images=images,
            encoding=encoding,
            model=model,
            quick=quick,
            device=device,
            exact=exact,
            ray=ray,
            repair=repair,
            decode_timeout=decode_timeout,
        )
    except KeyboardInterrupt:
        tell("Stopped. The same command carries on from here.")
        raise typer.Exit(130) from None
    _show(summary, as_json)
    _exit_if_any(summary, failing)


@app.command()
def export(
    audit: Annotated[Path, typer.Argument(metavar="DIR", help="A finished audit's folder.")],
    out: Annotated[Path, typer.Option(help="A new folder, or a new .csv or .parquet file.")],
    format: Annotated[
        str | None,
        typer.Option(
            help="same, csv or parquet; or labels, to train on a review's decisions.",
            show_default="the input's layout",
        ),
    ] = None,
    trim: Annotated[
        bool, typer.Option("--trim", help="Take false sentences and tags out, and keep the rest.")
    ] = False,
    min_supported: Annotated[
        float | None,
        typer.Option(help="Also drop rows, or with --trim claims, whose p_supported is lower."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(help=f"Drop rows that are {_KINDS}.", show_default="contradicted"),
    ] = None,
    fail_on: FailOnOption = None,
) -> None:
    """Write an audit's kept rows as a new data set, and list the dropped ones.

    Example: seesay export audit/ --out clean/ --min-supported 0.5
    """
    from seesay import auditing
    from seesay.auditing.exporting.selection import DROPPED_BY_DEFAULT
    from seesay.auditing.store.folder import AuditRecord, check_kinds

    failing = check_kinds(fail_on or [], "--fail-on")
    drop = drop or list(DROPPED_BY_DEFAULT)
    done = auditing.export(
        audit, out, format=format, min_supported=min_supported, drop=drop, trim=trim
    )
    if format == "labels":
        results.print(printable(f"Wrote {done.kept:,} labelled rows to {out / 'labels.csv'}"))
        return
    for note in done.notes:
        tell(note)
    if done.reviewed:
        tell(f"Following the review's decisions on {done.reviewed:,} rows")
    show_export(done, trim)
    if summary := AuditRecord.load(audit).outcome:
        asked = check_kinds(drop, "--drop")
        if others := [kind for kind in _FAULTS if summary.counts.get(kind) and kind not in asked]:
            option = ",".join([*sorted(asked), *others])
            tell(f"The audit also found {_counted(summary, others)}. To drop them: --drop {option}")
        _exit_if_any(summary, failing)


def _show(summary: "Summary", as_json: bool) -> None:
    import json

    for note in summary.notes:
        tell(note)
    if summary.counts["error"] == summary.rows:
        tell("No row could be judged: the report says why. Missing photos? Try --images.")
    if as_json:
        files = {"results": summary.results, "report": summary.report}
        print(json.dumps(summary.to_dict() | files, default=str))
        return
    results.print(
        f"{summary.rows:,} rows ({summary.layout}), {summary.judged:,} judged in this run"
    )
    for kind, count in (summary.counts | {"repair proposed": summary.repairs}).items():
        if count or kind in ("supported", "unclear", "contradicted"):
            results.print(f"  {kind:<16}{count:>10,} {count / summary.rows:>7.1%}")
    if summary.comparison:
        show_comparison(summary.comparison)
    results.print(printable(f"Results: {summary.results}"))
    results.print(printable(f"Report:  {summary.report}"))


def _counted(summary: "Summary", kinds: list[str]) -> str:
    return ", ".join(f"{summary.counts[kind]:,} {kind}" for kind in kinds)


def _exit_if_any(summary: "Summary", kinds: set[str]) -> None:
    """Name the rows at fault too: a build's log may be all that is left of the run."""
    from seesay.auditing.exporting.selection import reason_to_drop
    from seesay.auditing.store.results import read_results

    found = [kind for kind in sorted(kinds) if summary.counts.get(kind)]
    if not found:
        return
    columns = ["source", "place", "image", "text", "label", "finding", "error"]
    failed = (row for row in read_results(summary.folder, columns) if reason_to_drop(row, kinds))
    for row in islice(failed, _LISTED):
        kind = reason_to_drop(row, kinds)
        detail = row["error"] if kind == "error" else f'"{shorten(row["text"] or "", 200)}"'
        tell(f"{row['source']}:{row['place']}: {kind}: {row['image']}: {detail}")
    if next(failed, None):
        tell(f"The rest are in {summary.results}")
    tell(f"Failed on {_counted(summary, found)}")
    raise typer.Exit(1)
