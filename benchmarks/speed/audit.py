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
checker = seesay.Checker(quick="--quick" in sys.argv)
for verdict in checker.check_many(json.load(open(sys.argv[1]))): pass
"""


def _audit(bench, case, layout, *, quick):
    """The audit's folder, and its seconds from finding the files to writing the report."""
    data, folder = build(layout, case.pairs, bench.folder() / "data"), bench.folder()
    checker = bench.new_checker(quick=quick)
    return folder, timed(auditing.audit, data, folder, checker=checker, progress=False)


@cache
def audited(bench, case):
    return _audit(bench, case, "csv", quick=True)[0]


def audit(bench):
    for case, quick in bench.interface_cases():
        yield _beside_check_many(bench, case, "csv", quick)
    case, data = bench.tenfold, bench.folder() / "data"
    data, pairs = build("csv", case.pairs, data), data.with_name("pairs.json")
    pairs.write_text(json.dumps(case.pairs, default=str))

    def seconds():
        ours, _ = run_process(*SEESAY, "audit", data, "--quick", "--out", bench.folder())
        return ours, run_process("-c", _PLAIN_SCRIPT, pairs, "--quick")[0]

    ours, theirs = bench.median(seconds)
    yield Row("audit --quick", "command", f"{case}, csv", "s", ours, "a check_many script", theirs)


def layouts(bench):
    for layout in LAYOUTS:
        yield _beside_check_many(bench, bench.usual, layout, quick=True)


def _beside_check_many(bench, case, layout, quick):
    def seconds():
        ours = _audit(bench, case, layout, quick=quick)[1]
        return ours, bench.checking_seconds(case, quick=quick)

    ours, theirs = len(case.rows) / bench.median(seconds)
    feature = "audit --quick" if quick else "audit"
    return Row(feature, "Python", f"{case}, {layout}", "pairs/s", ours, "check_many", theirs)


def export(bench):
    for case in (bench.large_photos, bench.tenfold):
        yield from _exports(bench, case)


def _exports(bench, case):
    folder = audited(bench, case)

    def copy(out):
        for photo, _ in case.rows:
            shutil.copy(photo, out)

    ours = bench.median(lambda: timed(auditing.export, folder, bench.folder()))
    theirs = bench.median(lambda: timed(copy, bench.folder()))
    yield Row("export", "Python", f"{case}, csv", "s", ours, "copying the photos", theirs)
    ours, _ = bench.median(lambda: run_process(*SEESAY, "export", folder, "--out", bench.folder()))
    yield Row("export", "command", f"{case}, csv", "s", ours)
