import csv
import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seesay import InputError
from seesay.auditing import export

ROWS = [("red", "a red café"), ("green", "a blue door"), ("blue", "maybe a sky"), ("cyan", "cyan")]
KEPT = [("a red café", "supported"), ("maybe a sky", "unclear"), ("cyan", "supported")]


def snapshot(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("form", ["same", "csv", "parquet"])
def test_an_export_is_a_whole_data_set_of_the_kept_rows(shop, layout, form):
    shop.build(layout, ROWS)
    shop.audit()
    before, clean, kind = snapshot(shop.data), shop.folder / "clean", shop.summary.layout
    assert export(shop.out, clean, format=form).kept == 3
    assert snapshot(shop.data) == before
    listed = read_csv(clean / "seesay-dropped.csv")
    assert [(row["text"], row["reason"]) for row in listed] == [("a blue door", "contradicted")]
    shutil.rmtree(shop.data)
    assert shop.rows("text", "label", data=clean) == KEPT
    if form == "same":
        assert shop.summary.layout == kind
        gone = {path.name for path in before.keys() - snapshot(clean).keys()}
        assert gone <= {"000000001.jpg", "000000001.txt", "000000001.json"}
        assert not list(clean.rglob("000000001.*"))


@pytest.mark.parametrize(
    ("layout", "name", "load"),
    [
        (
            "pairs.csv",
            "pairs.csv",
            lambda path: pd.read_csv(path, sep=";", dtype=str, encoding="utf-16"),
        ),
        ("pairs.jsonl", "pairs.jsonl", lambda path: pd.read_json(path, lines=True, dtype=str)),
        ("columns.json", "columns.json", lambda path: pd.read_json(path, dtype=str)),
        (
            "pairs.xlsx",
            "pairs.xlsx",
            lambda path: pd.read_excel(path, header=1, engine="openpyxl", dtype=str),
        ),
        ("embedded", "train.parquet", pd.read_parquet),
        ("tar", "00000.parquet", pd.read_parquet),
        ("sidecar", "00000.parquet", pd.read_parquet),
    ],
)
def test_other_columns_come_along(shop, layout, name, load):
    shop.build(layout, ROWS)
    shop.audit()
    export(shop.out, shop.folder / "clean")
    assert list(load(shop.folder / "clean" / name).key) == ["000000000", "000000002", "000000003"]


def test_a_list_loses_only_its_dropped_captions(shop):
    shop.photos("red")
    record = {"image": "red.jpg", "captions": ["red", "blue", "a wall"], "id": 2**70, "x": [None]}
    shop.write({"a.jsonl": json.dumps(record) + "\n{broken\n"})
    shop.audit()
    export(shop.out, shop.folder / "clean")
    first, second = (shop.folder / "clean" / "a.jsonl").read_text().splitlines()
    assert (json.loads(first), second) == (record | {"captions": ["red", "a wall"]}, "{broken")


def test_a_threshold_and_other_kinds_drop_more_without_judging(shop):
    shop.build("pairs.csv", [*ROWS, ("red", "TODO"), ("red", "")])
    shop.audit()
    (shop.out / "verdicts.sqlite").unlink()
    strict = export(shop.out, shop.folder / "strict", min_supported=0.5)
    assert [row[3:5] for row in strict.dropped] == [
        ("a blue door", "contradicted"),
        ("maybe a sky", "p_supported below 0.5"),
    ]
    export(shop.out, shop.folder / "other.csv", drop=["placeholder,error"])
    rows = read_csv(shop.folder / "other.csv")
    assert [(row["text"], row["key"]) for row in rows] == [
        (text, f"{number:09}") for number, (_, text) in enumerate(ROWS)
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda shop: shop.table([("red.jpg", "now blue"), ("blue.jpg", "blue")]),
        lambda shop: shop.table([("red.jpg", "red")]),
        lambda shop: shop.table([("red.jpg", "red"), ("blue.jpg", "blue"), ("red.jpg", "new")]),
        lambda shop: shop.write({"red.jpg": shop.photo("green")}),
        lambda shop: (shop.data / "blue.jpg").unlink(),
    ],
)
def test_a_changed_source_is_refused_and_a_touched_one_is_not(shop, change):
    shop.photos("red", "blue")
    shop.table([("red.jpg", "red"), ("blue.jpg", "blue")])
    shop.audit()
    shop.photos("red", "blue")
    assert export(shop.out, shop.folder / "fine").kept == 2
    change(shop)
    with pytest.raises(InputError, match="changed since the audit"):
        export(shop.out, shop.folder / "clean")
    assert not (shop.folder / "clean").exists()


def test_a_page_loses_only_the_dropped_tag(shop):
    shop.photos("red")
    page = "é `![blue](red.jpg)`\r\n![red](red.jpg) {}and\r\n\r\n> {}<b>end</b>\r\n"
    tags = "![blue](red.jpg 'title')", "<img src=red.jpg\r\n> alt=green>"
    shop.write({"a.md": page.format(*tags).encode("cp1252")})
    shop.audit()
    export(shop.out, shop.folder / "clean")
    assert (shop.folder / "clean" / "a.md").read_bytes() == page.format("", "").encode("cp1252")


def test_an_export_overwrites_nothing(shop):
    shop.build("pairs.csv", ROWS)
    shop.audit()
    before = snapshot(shop.data)
    for target in (shop.data, shop.data / "pairs.csv", shop.data / "new.csv", shop.out):
        with pytest.raises(InputError, match=r"already there|part of the data set"):
            export(shop.out, target)
    with pytest.raises(InputError, match="part of the data set"):
        export(shop.out, shop.data / "labels", format="labels")
    with pytest.raises(InputError, match="not the folder of an audit"):
        export(shop.data, shop.folder / "clean")
    assert snapshot(shop.data) == before


@pytest.mark.parametrize("is_new", [True, False])
def test_an_export_killed_as_its_files_appear_is_made_again(shop, is_new):
    shop.build("pairs.csv", ROWS)
    shop.audit()
    whole, clean = export(shop.out, shop.folder / "whole").path, shop.folder / "clean"
    if not is_new:
        clean.mkdir()
    script = (
        "import os, pathlib, sys; from seesay.auditing import export; real = pathlib.Path.rename\n"
        "pathlib.Path.rename = lambda a, b: real(a, b) if a.name == 'images' else os._exit(9)\n"
        "export(*sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", script, shop.out, clean]).returncode == 9
    assert clean.exists() != is_new
    export(shop.out, clean)
    assert snapshot(clean) == snapshot(whole)
    assert not list(shop.folder.glob(".partial*"))


def test_a_page_that_would_come_out_wrong_is_refused(shop):
    shop.photos("red")
    shop.write({"a.md": "!![blue](red.jpg)[red](red.jpg)"})
    shop.audit()
    with pytest.raises(InputError, match="cannot rewrite"):
        export(shop.out, shop.folder / "clean")


def test_a_change_that_only_an_export_sees_is_seen_by_the_next_audit(shop):
    shop.write({"images/a.jpg": shop.photo("red")})
    shop.table([("a.jpg", "red")])
    shop.audit()
    shop.write({"a.jpg": shop.photo("blue")})  # nearer to the table, so it is the one meant now
    with pytest.raises(InputError, match="changed since the audit"):
        export(shop.out, shop.folder / "clean")
    assert shop.rows("label") == [("contradicted",)]


def test_names_and_types_that_are_hard_to_write(shop):
    shop.write({os.fsdecode(b"caf\xe9.jpg"): b"x", os.fsdecode(b"caf\xe9.txt"): "a"})
    shop.audit()
    assert export(shop.out, shop.folder / "flat", format="csv").kept == 1
    shop.photos("red")
    texts = pa.array(["blue", "red", "green", "a wall"], pa.string_view())
    pq.write_table(pa.table({"image": ["red.jpg"] * 4, "text": texts}), shop.data / "a.parquet")
    shop.audit(data=shop.data / "a.parquet")
    export(shop.out, shop.folder / "clean")
    assert pq.read_table(shop.folder / "clean/a.parquet")["text"].to_pylist() == ["red", "a wall"]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_flat_export_has_every_column(shop, form):
    shop.photos("red", "blue")
    shop.write({"a.csv": "image,text,tag,tag,mask\nred.jpg,red,one,two,blue.jpg\n"})
    lines = ['{"image": "red.jpg", "text": "red"}'] * 1200
    shop.write({"b.jsonl": "\n".join([*lines, '{"image": "red.jpg", "text": "a", "late": 1}'])})
    shop.audit()
    assert shop.export(format=form).keys() == {f"pairs.{form}", "red.jpg", "blue.jpg"}
    path = shop.clean / f"pairs.{form}"
    rows = read_csv(path) if form == "csv" else pq.read_table(path).to_pylist()
    assert [rows[0][name] for name in ("tag", "tag_original", "mask")] == ["one", "two", "blue.jpg"]
    assert rows[-1]["late"] == "1"


def test_a_flat_export_mends_a_spilt_caption_and_guards_against_formulas(shop):
    shop.photos("red")
    shop.write({"a.csv": "image,text\nred.jpg,In white, red and black.\nred.jpg,=1+1 red\n"})
    assert shop.rows("unread_text") == [("In white, red and black.",), (None,)]
    shop.export(format="csv")
    texts = [row["text"] for row in read_csv(shop.clean / "pairs.csv")]
    assert texts == ["In white, red and black.", "'=1+1 red"]


def test_an_audit_on_a_read_only_disk_is_exported(shop):
    shop.build("pairs.csv", ROWS)
    shop.audit()
    shop.recaption("cyan", "a cyan sea")
    # File modes do not bind the superuser, so writing is refused by an audit hook.
    script = """if True:
        import os, sys; from seesay.auditing import export
        def refuse(event, given):
            is_write = event == "open" and given[2] & (os.O_WRONLY | os.O_RDWR)
            if is_write and str(given[0]).startswith(sys.argv[1]):
                raise OSError(30, "Read-only file system")
        sys.addaudithook(refuse); print(export(*sys.argv[1:]).kept)"""
    before = snapshot(shop.out)
    command = [sys.executable, "-c", script, shop.out, shop.folder / "clean"]
    assert subprocess.check_output(command, text=True) == "3\n"
    assert snapshot(shop.out) == before
