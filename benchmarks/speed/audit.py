"""For the speed table: an audit beside `check_many`, and an export beside copying the photos."""

import json
import shutil
from functools import cache

from benchmarks.audit_data import build
from benchmarks.speed.bench import SEESAY, run_process, timed
from benchmarks.speed.table import Row
from seesay import auditing

LAYOUTS = "sidecar", "imagefolder", "jsonl", "xlsx", "embedded", "coco", "webdataset", "html"
_PLAIN_SCRIPT = """
import json, sys, seesay
for verdict in seesay.Checker().check_many(json.load(open(sys.argv[1]))): pass
"""
_TARGET = 0.9


@cache
def audited(bench, case, layout):
    """A finished audit's folder, and its seconds from finding the files to writing the report."""
    data, folders = build(layout, case.pairs, bench.folder() / "data"), []

    def measure():
        folders.append(bench.folder())
        return timed(auditing.audit, data, folders[-1], checker=bench.new_checker(), progress=False)

    seconds = bench.median(measure)
    return folders[-1], seconds


def audit(bench):
    work = [(case, "csv") for case in bench.cases()] + [(bench.usual, name) for name in LAYOUTS]
    for case, layout in work:
        ours, theirs = len(case.rows) / audited(bench, case, layout)[1], bench.checking_rate(case)
        name = f"{case}, {layout}"
        yield Row("audit", "Python", name, "pairs/s", ours, "check_many", theirs, _TARGET)
    for case in (bench.usual, bench.large_photos):
        yield _audit_command(bench, case)


def _audit_command(bench, case):
    data, pairs = build("csv", case.pairs, bench.folder() / "data"), bench.folder() / "pairs.json"
    pairs.write_text(json.dumps(case.pairs, default=str))
    ours, _ = bench.median(lambda: run_process(*SEESAY, "audit", data, "--out", bench.folder()))
    theirs, _ = bench.median(lambda: run_process("-c", _PLAIN_SCRIPT, pairs))
    return Row(
        "audit", "command", f"{case}, csv", "s", ours, "a check_many script", theirs, _TARGET
    )


def export(bench):
    for case in (bench.usual, bench.large_photos, bench.tenfold):
        yield from _exports(bench, case)


def _exports(bench, case):
    folder, _ = audited(bench, case, "csv")

    def copy(out):
        for photo, _ in case.rows:
            shutil.copy(photo, out)

    ours = bench.median(lambda: timed(auditing.export, folder, bench.folder()))
    theirs = bench.median(lambda: timed(copy, bench.folder()))
    yield Row("export", "Python", f"{case}, csv", "s", ours, "copying the photos", theirs)
    ours, _ = bench.median(lambda: run_process(*SEESAY, "export", folder, "--out", bench.folder()))
    yield Row("export", "command", f"{case}, csv", "s", ours)
