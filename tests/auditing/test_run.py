import os
import shutil
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seesay import InputError, SeesayError
from seesay.auditing import export, forecast
from seesay.auditing.engines.decoding import Decoders
from seesay.auditing.findings import finding_of
from seesay.auditing.store.survey import survey
from seesay.backbones.views import Views
from seesay.console import describe_rate
from seesay.datasets.locating import Locator
from seesay.datasets.pair import Pair, file_ref

ROWS = [("red", "a red wall"), ("green", "a blue door"), ("blue", "maybe a sky")]

# A plain script, with no guard on __main__, that stalls once it has judged half of its rows.
SCRIPT = """
import pathlib, sys, time
sys.path.insert(0, {tests!r})
from conftest import ColourChecker
from seesay import audit

class Stalling(ColourChecker):
    def check_photos(self, photos):
        for number, verdict in enumerate(super().check_photos(photos)):
            if number == 20:
                time.sleep(1.2)
            if number == 30:
                print("stalled", flush=True)
                time.sleep(3600)
            yield verdict

audit({data!r}, {out!r}, checker=Stalling(), repair=False)
"""

# Makes Pillow crash or hang, in the decoder's process, on files that ask for it. The decoder's
# timer is held back for the other files, which a busy machine may take any time over.
SABOTAGE = """
import ctypes, faulthandler, PIL.Image
real, start_timer, timer = PIL.Image.open, faulthandler.dump_traceback_later, {}
faulthandler.dump_traceback_later = lambda timeout, **rest: timer.update(rest, timeout=timeout)
def sabotaged(file, *rest, **options):
    if file.getvalue() == b"crash":
        ctypes.string_at(0)
    if file.getvalue() == b"hang":
        start_timer(**timer)
        ctypes.PyDLL(None).sleep(600)
    return real(file, *rest, **options)
PIL.Image.open = sabotaged
"""


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_each_bad_row_costs_only_itself(shop, monkeypatch):
    (shop.folder / "sitecustomize.py").write_text(SABOTAGE)
    monkeypatch.setenv("PYTHONPATH", str(shop.folder), prepend=os.pathsep)
    shop.photos("red")
    cut = shop.photo("red", (600, 600))[:900]
    shop.write({"crash.jpg": b"crash", "hang.jpg": b"hang", "cut.jpg": cut, "zero.jpg": b""})
    bad = {
        ("crash.jpg", "a"): "crashed the decoder",
        ("hang.jpg", "a"): "took over 0.2 seconds",
        ("cut.jpg", "a"): "cut off",
        ("zero.jpg", "a"): "empty",
        ("gone.jpg", "a"): "not found",
        ("a\0b.jpg", "a"): "not found",
        ("https://example.invalid/a.jpg", "a"): "never fetches",
        ("", "a"): "no photo is named",
        ("red.jpg", ""): "the caption is empty",
        ("red.jpg", "???"): "no words",
        ("red.jpg", "unquoted", "comma"): "3 cells in 2 columns",
    }
    shop.table([row for fault in bad for row in (fault, ("red.jpg", "red"))])
    rows = shop.rows("label", "error", decode_timeout=0.2)
    assert rows[1::2] == [("supported", None)] * len(bad)
    for (label, error), expected in zip(rows[::2], bad.values(), strict=True):
        assert label is None
        assert expected in error


def test_nothing_is_judged_twice(shop, layout):
    shop.build(layout, ROWS)
    first = shop.audit()
    written = shop.summary.results.stat().st_mtime_ns
    assert shop.audit().equals(first)
    assert (shop.checker.seen, shop.summary.results.stat().st_mtime_ns) == ([], written)
    shutil.rmtree(shop.data)
    shop.data.mkdir()
    shop.build(layout, [ROWS[2], ("red", "a red roof"), ("blue", "a blue door"), ROWS[0]])
    assert list(shop.audit().label) == ["unclear", "supported", "supported", "supported"]
    assert sorted(shop.checker.seen) == ["a blue door", "a red roof"]


def test_a_photo_replaced_with_the_same_size_and_time_is_judged_again(shop):
    shop.write({"a.bmp": shop.photo("red", form="BMP"), "b.bmp": shop.photo("red", form="BMP")})
    shop.table([("a.bmp", "red one"), ("b.bmp", "red two")])
    shop.audit()
    before = (shop.data / "a.bmp").stat()
    shop.write({"a.bmp": shop.photo("blue", form="BMP")})
    os.utime(shop.data / "a.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert list(shop.audit().label) == ["contradicted", "supported"]
    assert shop.checker.seen == ["red one"]


def test_a_new_model_judges_everything_again(shop):
    shop.build("pairs.csv", ROWS)
    shop.audit()
    shop.checker.fingerprint = "another"
    shop.audit()
    assert len(shop.checker.seen) == shop.summary.judged == 3


def test_error_rows_are_tried_again(shop, monkeypatch):
    shop.photos("red")
    shop.table([("red.jpg", "red"), ("red.jpg", "flaky"), ("blue.jpg", "blue")])
    real = shop.checker._check
    with monkeypatch.context() as patch:
        patch.setattr(
            shop.checker, "_check", lambda p, t: real(p, t) if t == "red" else InputError("x")
        )
        assert list(shop.audit().label) == ["supported", None, None]
    assert list(shop.audit().label) == ["supported", "supported", None]
    written = shop.summary.results.stat().st_mtime_ns
    assert shop.audit().error.count() == export(shop.out, shop.folder / "clean").kept - 2 == 1
    assert shop.summary.results.stat().st_mtime_ns == written
    shop.photos("blue")
    assert list(shop.audit().label) == ["supported"] * 3
    assert shop.checker.seen == ["blue"]


def test_a_missing_photo_folder_erases_no_verdicts(shop):
    shop.build("pairs.csv", ROWS)
    first = shop.audit()
    (shop.data / "images").rename(shop.folder / "away")
    assert shop.rows("label", "finding") == [(label, "offline") for label in first.label]
    with pytest.raises(InputError, match="is missing"):
        export(shop.out, shop.folder / "clean")
    (shop.folder / "away").rename(shop.data / "images")
    assert shop.audit().equals(first)
    assert shop.checker.seen == []
    (shop.data / first.image[0]).unlink()
    assert list(shop.audit().error) == ["the photo was not found", None, None]


@settings(max_examples=8)
@given(
    st.lists(
        st.lists(st.tuples(*[st.sampled_from(["red", "blue", "cyan"])] * 2), min_size=1), max_size=3
    )
)
def test_after_any_edits_the_results_are_those_of_the_data_as_it_is(new_shop, versions):
    shop, known = new_shop(), set()
    shop.photos("red", "blue", "cyan")
    for rows in versions:
        shop.table([(f"{photo}.jpg", text) for photo, text in rows])
        expected = [(t, "supported" if photo == t else "contradicted") for photo, t in rows]
        assert shop.rows("text", "label") == expected
        assert shop.summary.judged == sum(row not in known for row in rows)
        known |= set(rows)


@pytest.mark.parametrize("signal", [9, 2], ids=["kill", "ctrl-c"])
def test_a_stopped_run_carries_on_and_a_live_one_is_left_alone(shop, signal):
    rows = [("red", f"red wall {number}") for number in range(60)]
    shop.build("tar", rows)
    script = SCRIPT.format(tests=str(Path(__file__).parent), data=str(shop.data), out=str(shop.out))
    (shop.folder / "script.py").write_text(
        "import signal; signal.signal(2, signal.default_int_handler)" + script
    )
    with subprocess.Popen(
        [sys.executable, shop.folder / "script.py"], stdout=subprocess.PIPE
    ) as run:
        try:
            assert run.stdout.readline() == b"stalled\n"
            with pytest.raises(InputError, match="in use by another run"):
                shop.audit()
            helpers = psutil.Process(run.pid).children()
        finally:
            run.send_signal(signal)
    assert helpers
    for _ in range(300):
        if not (helpers := [each for each in helpers if is_running(each)]):
            break
        time.sleep(0.1)
    assert helpers == []
    with pytest.raises(InputError, match="unfinished"):
        export(shop.out, shop.folder / "clean")
    assert shop.rows("text", "label") == [(text, "supported") for _, text in rows]
    assert 30 <= len(shop.checker.seen) <= 40
    assert not list(shop.out.glob(".partial*"))


@pytest.mark.parametrize("room", [100, 20_000, 60_000, 200_000])
def test_a_full_disk_is_a_clear_error_and_the_run_carries_on(shop, room):
    resource = pytest.importorskip("resource")
    rows = [("red", f"red wall {number}") for number in range(150)]
    shop.build("pairs.jsonl", rows)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises((SeesayError, OSError), match=r"free some space|too large"):
            shop.audit()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert shop.rows("text", "label") == [(text, "supported") for _, text in rows]


def test_out_must_be_an_audits_own_and_is_never_read_as_data(shop):
    shop.build("pairs.csv", ROWS)
    with pytest.raises(InputError, match="not empty"):
        shop.audit(out=shop.data / "images")
    assert len(list((shop.data / "images").iterdir())) == 3
    inside = shop.data / "audit"
    first = shop.audit(out=inside)
    export(inside, shop.data / "clean")
    assert shop.audit(out=inside).equals(first)
    with pytest.raises(InputError, match="an audit's output"):
        shop.audit(data=inside)
    with pytest.raises(InputError, match="folder of its own"):
        shop.audit(data=inside / "results.parquet", out=inside)


def test_a_file_name_that_is_not_unicode_gets_a_row(shop):
    name = os.fsdecode(b"caf\xe9")
    shop.write({f"{name}.jpg": b"x", f"{name}.txt": "a", "a.jpg": shop.photo("red"), "a.txt": "b"})
    assert shop.rows("error") == [(None,), ("the file's name is not valid UTF-8: rename it",)]


@pytest.mark.parametrize(
    ("finding", "texts"),
    [
        (
            "placeholder",
            ["TODO", "todo: write", "IMG_1234.JPG", "DSC01234", "hero-2", "N/A", "..."],
        ),
        ("placeholder", ["my dog (2).png", "Alt text here", "{{ alt }}", "Lorem ipsum dolor"]),
        ("vague", ["a photo", "An image.", "This is a picture of something", "image", "nice pic!"]),
        ("vague", ["Screenshot", "logo", "a diagram.", "hero image", "Company logo", "chart 2"]),
        (None, ["Our logo", "Firefox logo", "A photo of a banner", "Screenshot of the settings"]),
        ("empty", ["", None]),
        (
            None,
            [
                "A photo of a dog",
                "cat",
                "Test tubes in a rack",
                "A blank wall",
                "一只狗",
                "P51 Mustang",
            ],
        ),
        (None, ["Todos los perros", "A to-do list", "A sign that reads TODO"]),
    ],
)
def test_findings(finding, texts):
    for text in texts:
        image = "cat.jpg" if text == "cat" else "img/hero-2.png"
        assert finding_of(Pair("a.csv", "1", image, text)) == finding, text


def test_progress_gives_the_rate_and_the_time_left(shop, capsys):
    assert describe_rate(50, 7250, 25) == "50 of 7,250, 2.0/s, 1:00:00 left"
    shop.build("sidecar", ROWS)
    shop.audit(progress=True)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Judging rows: 3 of 3" in printed.err


def test_a_decorative_image_that_turns_up_is_noticed(shop):
    shop.write({"a.html": '<img src=red.jpg alt=red><img src=blue.jpg alt="">'})
    shop.photos("red")
    shop.audit()
    shop.photos("blue")
    assert shop.audit().photo_path.count() == 2


def test_decoders_start_in_a_pools_worker_and_import_nothing_from_the_data(shop):
    shop.build("sidecar", ROWS)
    shop.write({"signal.py": "open('imported', 'w')"})
    call = f"audit('.', {str(shop.out)!r}, checker=ColourChecker(), repair=False)"
    call = f"import multiprocessing as m; m.current_process().daemon = True; {call}"
    start = f"import sys; sys.path.append({str(Path(__file__).parent)!r}); from conftest import *"
    (shop.folder / "script.py").write_text(f"{start}\n{call}")
    subprocess.run([sys.executable, shop.folder / "script.py"], cwd=shop.data, check=True)
    assert list(shop.results().label) == ["supported", "contradicted", "unclear"]
    assert not (shop.data / "imported").exists()


def test_a_decoder_that_is_killed_at_any_moment_costs_no_row(shop):
    shop.write({"a.bmp": shop.photo("red", (400, 400), "BMP")})
    photo, others = file_ref(str(shop.data / "a.bmp")), psutil.Process().children()
    with closing(Decoders(1, 30, shop.checker.views)) as decoders:
        for number, (_, decoded) in enumerate(decoders.map([photo] * 200, lambda photo: photo)):
            assert decoded.photo.size == (400, 400)
            if number % 20 == 10:
                time.sleep(number / 1e5)
                for child in set(psutil.Process().children()) - set(others):
                    with suppress(psutil.Error):
                        if "popen_loky" in " ".join(child.cmdline()) and child.num_threads() > 1:
                            child.kill()


def test_a_row_that_is_not_judged_says_why_and_is_not_taken_for_a_bad_one(shop):
    shop.build("pairs.csv", [("red", "a graphic logo"), ("red", "uncheckable"), *ROWS])
    rows = shop.rows("label", "reason", "finding", "repair_row", repair=True)
    assert rows[:2] == [("unclear", kind, kind, None) for kind in ("graphic", "uncheckable")]
    assert (shop.summary.counts["graphic"], shop.summary.counts["uncheckable"]) == (1, 1)
    assert "Not judged: the picture is a screenshot" in shop.summary.report.read_text("utf-8")
    assert survey(shop.out).shown == [3, 4, 2, 0, 1]
    shop.export(min_supported=0.5)
    assert [row[3] for row in shop.exported.dropped] == ["a blue door", "maybe a sky"]


@pytest.mark.parametrize(("close_up", "count"), [(64, 1), (None, 0)])
def test_a_long_audit_says_once_what_a_quick_one_would_take(
    shop, monkeypatch, capsys, close_up, count
):
    clock = iter(range(0, 10**6, 3600))
    monkeypatch.setattr(forecast, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    shop.checker.views = Views(close_up=close_up)
    shop.build("sidecar", [("red", f"red {number}") for number in range(14)])
    shop.audit(progress=True)
    advice = "about 12 hours. With --quick, which misses more, it would take about 90 minutes"
    assert capsys.readouterr().err.count(advice) == count


@pytest.mark.parametrize(
    ("name", "is_file"), [("//NAS/photos/a.jpg", True), (r"\\other\b\a.jpg", False)]
)
def test_only_the_datas_own_network_share_is_followed(name, is_file):
    problem = Locator().find(name, "//nas/photos/data").problem
    assert ("never fetches" not in problem) == is_file
