"""What `seesay audit` prints of a comparison, and `seesay export` of its changes."""

from typing import TYPE_CHECKING

from seesay.cli.console import printable, results

if TYPE_CHECKING:
    from seesay.auditing import Exported
    from seesay.auditing.comparing.comparison import Comparison, Estimate

_LISTED = 20
_LISTED_WORDS = 5


def show_comparison(comparison: "Comparison") -> None:
    def line(title: str, found: "Estimate", form: str) -> str:
        return f"    {title:<16}{found.value:>7{form}}  ({found.low:{form}} to {found.high:{form}})"

    lines = ["Compared, fewest false claims first, with 95% intervals"]
    for group in comparison.groups:
        invented = [f"{word} ({count:,})" for word, count in group.invented.items()]
        lines += [
            f"  {group.name}: {group.captions:,} captions, {group.claims:,} claims",
            line("false claims", group.false_claims, ".1%"),
            line("false captions", group.false_captions, ".1%"),
            line("mean score", group.score, ".3f"),
            f"    {'invented':<18}{', '.join(invented[:_LISTED_WORDS]) or 'nothing'}",
        ]
    for text in [*lines, *comparison.conclusions()]:
        results.print(printable(text))


def show_export(done: "Exported", trim: bool) -> None:
    """Where no file lists the changes, all of them are printed."""
    for verb, changes, listing in (
        ("trimmed", done.removed, done.removed_list),
        ("dropped", done.dropped, done.dropped_list),
    ):
        for source, place, image, text, reason, *_ in changes[:_LISTED] if listing else changes:
            results.print(printable(f"{verb} {image} ({source}, {place}), {reason}: {text or ''}"))
    if trim:
        where = f", all listed in {done.removed_list}" if done.removed_list and done.removed else ""
        removed = f"removed {len(done.removed):,} claims{where}"
        results.print(printable(f"Trimmed {done.trimmed:,} kept rows; {removed}"))
    where = f", all listed in {done.dropped_list}" if done.dropped_list and done.dropped else ""
    dropped = f"dropped {len(done.dropped):,}{where}"
    results.print(printable(f"Kept {done.kept:,} rows in {done.path}; {dropped}"))
