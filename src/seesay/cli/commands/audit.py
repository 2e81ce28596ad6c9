"""`seesay audit` and `seesay export`."""

from pathlib import Path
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
_FAIL_ON = f"Exit with 1 if any audited row is {_KINDS}."


def _reading(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=text, rich_help_panel="When the data is not recognised")


def _in_a_build(text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, help=text, rich_help_panel="In a build")


@app.command()
def audit(
    data: Annotated[list[str], typer.Argument(help="A folder, a table, tars, or a site.")],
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
    fail_on: Annotated[list[str] | None, _in_a_build(_FAIL_ON)] = None,
    baseline: Annotated[Path | None, _in_a_build("A file of accepted faults, which pass.")] = None,
    update_baseline: Annotated[
        bool, _in_a_build("Write every fault to the baseline.", "--update-baseline")
    ] = False,
    sarif: Annotated[Path | None, _in_a_build("Write the faults to this SARIF file.")] = None,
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

    Example: seesay audit site/ --out .audit --fail-on contradicted,empty,placeholder,vague
    """
    from seesay import auditing
    from seesay.cli.gate import Gate, print_json

    gate = Gate(fail_on, baseline, update_baseline, sarif)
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
            looking_for=gate.failing,
            repair=repair,
            decode_timeout=decode_timeout,
        )
    except KeyboardInterrupt:
        tell("Stopped. The same command carries on from here.")
        raise typer.Exit(130) from None
    for note in summary.notes:
        tell(note)
    if summary.counts["error"] == summary.rows and not gate.is_asked:
        tell("No row could be judged: the report says why. Missing photos? Try --images.")
    if not as_json:
        _show(summary)
    if gate.is_asked or as_json:
        outcome = gate.run(out)
        if as_json:
            files = {"results": summary.results, "report": summary.report}
            print_json(summary.to_dict() | files, outcome)
        gate.conclude(outcome, out, as_json=as_json)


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
    fail_on: Annotated[list[str] | None, typer.Option(help=_FAIL_ON)] = None,
) -> None:
    """Write an audit's kept rows as a new data set, and list the dropped ones.

    Example: seesay export audit/ --out clean/ --min-supported 0.5
    """
    from seesay import auditing
    from seesay.auditing.exporting.selection import DROPPED_BY_DEFAULT
    from seesay.auditing.store.folder import AuditRecord, check_kinds
    from seesay.cli.gate import Gate

    gate = Gate(fail_on)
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
    if gate.is_asked:
        gate.conclude(gate.run(audit, with_edits=True), audit)


def _show(summary: "Summary") -> None:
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
