"""seesay audit and seesay export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seesay.cli.console import (
    DeviceOption,
    ExactOption,
    JsonOption,
    ModelOption,
    notes,
    printable,
    results,
)

if TYPE_CHECKING:
    from seesay.auditing import Summary

app = typer.Typer()

_KINDS = "contradicted, unclear, empty, placeholder, vague or error; several with commas"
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
    text_column: Annotated[str | None, _reading("The column, or JSON field, of captions.")] = None,
    images: Annotated[Path | None, _reading("The photos' folder, or a web site's root.")] = None,
    fail_on: FailOnOption = None,
    repair: Annotated[bool, typer.Option(help="Propose photos for misplaced captions.")] = True,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Judge on this Ray cluster, or 'local'.")
    ] = None,
    model: ModelOption = None,
    device: DeviceOption = "cpu",
    exact: ExactOption = False,
    decode_timeout: Annotated[float, typer.Option(help="Seconds allowed for one photo.")] = 30,
    as_json: JsonOption = False,
) -> None:
    """Judge every image-text pair of a data set. Run it again to resume or update.

    Example: seesay audit photos/ --out audit/
    """
    from seesay import auditing
    from seesay.auditing.folder import check_kinds

    failing = check_kinds(fail_on or [], "--fail-on")
    try:
        summary = auditing.audit(
            data,
            out,
            layout=layout,
            image_column=image_column,
            text_column=text_column,
            images=images,
            model=model,
            device=device,
            exact=exact,
            ray=ray,
            repair=repair,
            decode_timeout=decode_timeout,
        )
    except KeyboardInterrupt:
        notes.print("Stopped. The same command carries on from here.")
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
    min_supported: Annotated[
        float | None, typer.Option(help="Also drop rows whose p_supported is lower.")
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
    from seesay.auditing.folder import Record, check_kinds

    failing = check_kinds(fail_on or [], "--fail-on")
    done = auditing.export(
        audit, out, format=format, min_supported=min_supported, drop=drop or ["contradicted"]
    )
    if format == "labels":
        results.print(printable(f"Wrote {done.kept:,} labelled rows to {out / 'labels.csv'}"))
        return
    if done.reviewed:
        notes.print(f"Following the review's decisions on {done.reviewed:,} rows")
    listed = done.dropped[:_LISTED] if done.dropped_list else done.dropped
    for source, place, image, text, reason, *_ in listed:
        results.print(printable(f"dropped {image} ({source}, {place}), {reason}: {text or ''}"))
    where = f", all listed in {done.dropped_list}" if done.dropped_list and done.dropped else ""
    results.print(
        printable(f"Kept {done.kept:,} rows in {out}; dropped {len(done.dropped):,}{where}")
    )
    if summary := Record.load(audit).outcome:
        _exit_if_any(summary, failing)


def _show(summary: "Summary", as_json: bool) -> None:
    import json

    for note in summary.notes:
        notes.print(printable(note))
    if summary.counts["error"] == summary.rows:
        notes.print("No row could be judged: the report says why. Missing photos? Try --images.")
    if as_json:
        files = {"results": summary.results, "report": summary.report}
        print(json.dumps(vars(summary) | files, default=str))
        return
    results.print(
        f"{summary.rows:,} rows ({summary.layout}), {summary.judged:,} judged in this run"
    )
    for kind, count in (summary.counts | {"repair proposed": summary.repairs}).items():
        if count or kind in ("supported", "unclear", "contradicted"):
            results.print(f"  {kind:<16}{count:>10,} {count / summary.rows:>7.1%}")
    results.print(printable(f"Results: {summary.results}"))
    results.print(printable(f"Report:  {summary.report}"))


def _exit_if_any(summary: "Summary", kinds: set[str]) -> None:
    if found := [f"{summary.counts[k]:,} {k}" for k in sorted(kinds) if summary.counts.get(k)]:
        notes.print(f"Failed on {', '.join(found)}")
        raise typer.Exit(1)
