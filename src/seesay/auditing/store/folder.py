"""An audit's folder: who may write to it, and the record of what it holds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from seesay.auditing.comparing.comparison import Comparison
from seesay.auditing.findings import FINDINGS
from seesay.checking.verdict import LABELS
from seesay.datasets.pair import ReadOptions
from seesay.datasets.walking import AUDIT_MARKER
from seesay.errors import InputError
from seesay.files import StrPath, replacing

if TYPE_CHECKING:
    import pandas

    from seesay.datasets.frames import Frame

FORMAT = 2
RESULTS = "results.parquet"
REPORT = "report.html"
SAVED_FRAME = "table.parquet"
KINDS = (*LABELS, *FINDINGS, "error")
_LOCK = ".seesay.lock"


@dataclass
class Summary:
    """`counts` has the rows of each label, each finding and "error"; `judged`, the new ones.

    There is a `comparison` if several text columns were audited, or the rows were grouped.
    """

    folder: Path
    layout: str
    rows: int
    counts: dict[str, int]
    repairs: int
    judged: int = 0
    notes: list[str] = field(default_factory=list)
    comparison: Comparison | None = None
    frame: "Frame | None" = field(default=None, repr=False, compare=False)  # if one was audited

    @property
    def results(self) -> Path:
        return self.folder / RESULTS

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        fields = asdict(replace(self, frame=None)) | {"folder": str(self.folder)}
        del fields["frame"]
        return fields

    def to_pandas(self) -> "pandas.DataFrame":
        """The data's own columns and index, with the results beside them: a row for each pair."""
        from seesay.auditing.joining import joined

        return joined(self.folder, self.frame)


@dataclass
class AuditRecord:
    """What was audited, and how. `outcome` is None until the audit has finished."""

    data: list[str]
    options: ReadOptions
    model: str = ""
    signature: str = ""  # of all that the results depend on
    outcome: Summary | None = None

    def save(self, folder: Path) -> None:
        fields = {"format": FORMAT, **asdict(replace(self, outcome=None))}
        if self.outcome:
            fields["outcome"] = self.outcome.to_dict()
            del fields["outcome"]["folder"], fields["outcome"]["judged"]
        with replacing(folder / AUDIT_MARKER) as partial:
            partial.write_text(json.dumps(fields, indent=2) + "\n", "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "AuditRecord":
        marker = folder / AUDIT_MARKER
        if not marker.is_file():
            raise InputError(f"{folder} is not the folder of an audit: it has no {AUDIT_MARKER}")
        try:
            fields = json.loads(marker.read_bytes())
            if fields.pop("format") <= FORMAT:
                fields.pop("failures", None)  # format 1 kept these apart from the signature
                options, outcome = ReadOptions(**fields.pop("options")), fields.pop("outcome")
                summary = Summary(folder, **outcome) if outcome else None
                if summary and (comparison := outcome.get("comparison")):
                    summary.comparison = Comparison.from_dict(comparison)
                if summary:  # an earlier release did not count them all
                    summary.counts |= {name: summary.counts.get(name, 0) for name in FINDINGS}
                return cls(options=options, outcome=summary, **fields)._checked()
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise InputError(f"{marker} is damaged: audit into a new folder") from error
        raise InputError(f"{folder} was written by a later seesay: upgrade to open it")

    def _checked(self) -> "AuditRecord":
        named = asdict(self.options)
        options = [*named.pop("more_text_columns"), *(v for v in named.values() if v is not None)]
        outcome = self.outcome or Summary(Path(), "", 1, dict.fromkeys(KINDS, 0), 0)
        numbers = [outcome.rows, outcome.repairs, *(outcome.counts[kind] for kind in KINDS)]
        if not (
            isinstance(self.data, list)
            and all(isinstance(text, str) for text in [*self.data, *options, *outcome.notes])
            and all(isinstance(number, int) for number in [*numbers, *outcome.counts.values()])
            and self.data
            and outcome.rows
        ):
            raise ValueError
        return self


def load_finished(folder: Path) -> tuple[AuditRecord, Summary]:
    record = AuditRecord.load(folder)
    if record.outcome is None:
        raise InputError(f"the audit in {folder} is unfinished: run seesay audit again first")
    return record, record.outcome


def check_kinds(kinds: list[str], option: str) -> set[str]:
    """Labels, findings or "error", each given alone or with commas between."""
    names = {name.strip().lower() for kind in kinds for name in kind.split(",")} - {""}
    if unknown := sorted(names - set(KINDS)):
        raise InputError(f"{option} takes {', '.join(KINDS)}, not {unknown[0]!r}")
    return names


def is_vacant(folder: Path) -> bool:
    """Whether it holds nothing but what a killed run or a file browser leaves."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: name a folder")
    harmless = (".partial-", _LOCK, ".DS_Store", "lost+found")
    return not folder.exists() or all(path.name.startswith(harmless) for path in folder.iterdir())


def check_writable(out: StrPath) -> Path:
    folder = Path(out)
    if not is_vacant(folder) and not (folder / AUDIT_MARKER).is_file():
        raise InputError(f"{folder} is not empty and is not an audit's folder: choose a new one")
    return folder


@contextmanager
def locked(folder: Path, name: Path | None = None) -> Iterator[None]:
    """The lock is the operating system's, so it goes when its process does, however that ends."""
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{name or folder} is in use by another run of seesay") from None
    with lock:
        for leftover in folder.glob(".partial-*"):
            if leftover.is_file():
                leftover.unlink()
        yield
