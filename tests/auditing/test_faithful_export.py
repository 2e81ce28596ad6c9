"""An export is its source, less the dropped samples and with the edits. Nothing else changes."""

import gzip
import io
import json
import ntpath
import os
import shutil
import tarfile
import zipfile
from contextlib import contextmanager

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment
from openpyxl.worksheet.table import Table

from seesay import InputError
from seesay.auditing import export
from seesay.auditing.review.session import Review

PAPERWORK = {
    "README.md": "# Data\r\n",
    "LICENSE": "CC0",
    "dataset.toml": "[general]",
    ".gitattributes": "* -text",
    ".cache/notes.bin": b"\0\xff",
    "extra/a.txt.1": "an older caption",
}
NEW, IN_CSV, IN_JSON = 'A "new"; one', '"A ""new""; one"', r'"A \"new\"; one"'
EVERY_FAULT = "contradicted,empty,placeholder,vague,error"


def content_of(name, content):
    """What a packed file holds, since equal content may be packed differently."""
    if name.endswith((".parquet", ".feather")):
        read = pd.read_parquet if name.endswith(".parquet") else pd.read_feather
        return read(io.BytesIO(content)).to_dict("records")
    if name.endswith(".xlsx"):
        return list(openpyxl.load_workbook(io.BytesIO(content)).active.values)
    if name.endswith((".tar", ".gz")):
        with tarfile.open(fileobj=io.BytesIO(content)) as tar:
            return [(member.name, tar.extractfile(member).read()) for member in tar]
    return content


def is_cut_from(new, old):
    remaining = iter(old)
    return all(item in remaining for item in new)


@settings(max_examples=3, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.sampled_from(["- a cat", "@kim", "-5%", "a café, open", "it's 1.50"]), min_size=2),
    st.sets(st.integers(1, 4), min_size=1),
)
def test_every_layout_arrives_whole_or_less_only_the_dropped(new_shop, layout, texts, wrong):
    shop = new_shop()
    texts = [f"{text} {'blue' if n in wrong else 'red'}" for n, text in enumerate(texts * 3)]
    shop.build(layout, [("red", text) for text in texts])
    shop.write(PAPERWORK)
    shop.audit()
    source = shop.snapshot(shop.data)
    assert shop.export("whole", drop=[]) == source

    clean = shop.export()
    assert source.keys() - clean.keys() == {
        name for name in source if any(f"{number:09}." in name for number in wrong)
    }
    for name in clean:
        assert is_cut_from(content_of(name, clean[name]), content_of(name, source[name]))
    assert shop.rows("text", data=shop.clean) == [(text,) for text in texts if "red" in text]


@pytest.mark.parametrize(
    ("name", "template", "dropped", "old", "new"),
    [
        (
            "a.csv",
            '\ufeffTitle\r\n\r\nimage;text\r\n"red.jpg"; - a cat\r\n{}red.jpg;{}\r\n',
            "red.jpg;blue\r\n",
            "old",
            IN_CSV,
        ),
        ("a.tsv", 'red.jpg\tA 4" pipe\n{}red.jpg\t{}', "red.jpg\tblue\n", "old", NEW),
        ("a.csv", "image,text,n\n{}red.jpg,{},007\n", 'red.jpg,"blue\nsky",1\n', '"old"', IN_CSV),
        (
            "a.jsonl",
            '{}{{"n":1.50,"n":1e3, "image":"red.jpg","text" : {}}}\r\n',
            '{"image":"red.jpg","text":"blue"}\r\n',
            '"old"',
            IN_JSON,
        ),
        (
            "a.json",
            '{{\n "red.jpg": "caf\\u00e9",\n {}"red.jpg": {}\n}}',
            '"red.jpg": "blue",\n ',
            '"old"',
            IN_JSON,
        ),
        (
            "a.json",
            '{{"v": NaN, "rows": [{{"image": "red.jpg", "text": [{}{}], "x": 1, "x": 2}}]}}',
            '"blue", ',
            '"old"',
            IN_JSON,
        ),
        ("a.tsv", "image\ttext\nred.jpg\t['red', {}{}]\n", "'blue', ", "'old'", IN_JSON),
    ],
)
def test_only_the_dropped_and_the_edited_text_changes(shop, name, template, dropped, old, new):
    shop.photos("red")
    shop.write({name: template.format(dropped, old)})
    shop.audit()
    shop.recaption("old", NEW)
    assert shop.export()[name].decode() == template.format("", new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("image,text\nred.jpg,Women in white, red and black.\n", "image,text\nred.jpg,'=Women\n"),
        ("image,text,n\nred.jpg,White, red, black,7\n", "image,text,n\nred.jpg,'=Women,7\n"),
    ],
)
def test_a_caption_that_spilt_over_its_cell_is_replaced_whole(shop, old, new):
    shop.photos("red")
    shop.write({"a.csv": f"{old}gone.jpg,red"})
    shop.audit()
    shop.recaption("red.jpg", "=Women")
    assert shop.export()["a.csv"].decode() == f"{new}gone.jpg,red"


@pytest.mark.parametrize(("text", "encoding"), [("Crème", "cp1252"), ("Łódź", "utf-8-sig")])
def test_an_edit_keeps_the_encoding_if_it_can(shop, text, encoding):
    shop.photos("red")
    table = "image,text\nred.jpg,a café\nred.jpg,{}\n"
    shop.write({"a.csv": table.format("old").encode("cp1252")})
    shop.audit()
    shop.recaption("old", text)
    assert shop.export()["a.csv"] == table.format(text).encode(encoding)
    assert bool(shop.exported.notes) == (encoding != "cp1252")


def test_karpathys_tokens_and_ids_follow_the_sentences(shop):
    def record(*sentences):
        listed = [{"tokens": t.split(), "raw": raw, "sentid": n} for n, raw, t in sentences]
        photo = {"filepath": "val2014", "filename": "red.jpg", "sentences": listed}
        return {"images": [photo | {"sentids": [n for n, *_ in sentences]}], "dataset": "coco"}

    shop.photos("red", folder="val2014/")
    shop.write({"a.json": json.dumps(record((7, "Blue blue", "blue"), (8, "Old.", "old")))})
    assert shop.rows("image", "label") == [
        ("val2014/red.jpg", "contradicted"),
        ("val2014/red.jpg", "supported"),
    ]
    shop.recaption("Old.", "A red wall, at night.")
    expected = record((8, "A red wall, at night.", "a red wall at night"))
    assert json.loads(shop.export()["a.json"]) == expected


def test_a_workbook_keeps_its_links_styles_and_formulas_on_their_rows(shop):
    shop.photos("red")
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["image", "text", "n", "twice"])
    for number, text in enumerate(["a blue secret", "old", "- red", "green"], 2):
        sheet.append(["red.jpg", text, number, f'=C{number}*2&"C3"'])
        sheet.cell(number, 1).hyperlink = f"https://example.invalid/{number}"
        sheet.cell(number, 3).comment = Comment(f"note {number}", "me")
    sheet["B3"].font, sheet.row_dimensions[4].height = openpyxl.styles.Font(bold=True), 40
    sheet.add_table(Table(displayName="pairs", ref="A1:D5"))
    book.create_sheet("Sums")["A1"] = "=SUM(Sheet!$C$2:C5)+Sheet!C4+B4"
    book.save(shop.data / "a.xlsx")
    shop.audit()
    shop.recaption("old", "=new & <red>")
    content = io.BytesIO(shop.export()["a.xlsx"])
    book = openpyxl.load_workbook(content)
    sheet = book["Sheet"]
    assert list(sheet.values)[1:] == [
        ("red.jpg", "=new & <red>", 3, '=C2*2&"C3"'),
        ("red.jpg", "- red", 4, '=C3*2&"C3"'),
    ]
    assert [(row[0].hyperlink.target[-1], row[2].comment.text) for row in sheet[2:3]] == [
        ("3", "note 3"),
        ("4", "note 4"),
    ]
    assert (sheet["B2"].data_type, sheet["B2"].font.b, sheet.row_dimensions[3].height) == (
        "s",
        True,
        40,
    )
    assert sheet.tables["pairs"].ref == "A1:D3"
    assert book["Sums"]["A1"].value == "=SUM(Sheet!$C$2:C3)+Sheet!C3+B4"
    with zipfile.ZipFile(content) as parts:
        assert not any(b"secret" in parts.read(name) for name in parts.namelist())


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize(
    "companion",
    [
        "{}-masklabel.png",
        "{}.seg.png",
        "{}_mask.png",
        "masks/{}.png",
        "{}.txt.1",
        "{}.tags.txt",
        "{}_0512x0512_sd.npz",
    ],
)
def test_a_samples_files_stay_or_go_together(shop, companion, is_packed):
    def sample(key, text):
        return [
            (f"{key}.jpg", shop.photo("red")),
            (companion.format(key), b"x"),
            (f"{key}.txt", text),
        ]

    kept, dropped = sample("s1", "red"), sample("s2", "blue")
    shop.write({"0.tar": shop.tar(dropped + kept)} if is_packed else dict(kept + dropped))
    assert shop.rows("image") == [("s1.jpg",), ("s2.jpg",)]
    clean = shop.export(drop=EVERY_FAULT)
    names = [name for name, _ in content_of("0.tar", clean["0.tar"])] if is_packed else clean
    assert sorted(names) == sorted(dict(kept))


def test_webdataset_reads_every_sample_that_is_left(shop):
    webdataset = pytest.importorskip("webdataset")
    red = shop.photo("red")
    with webdataset.TarWriter(str(shop.data / "0.tar")) as writer:
        for key, other in ("a", "a wall"), ("b", "blue"), ("c", "a door"):
            writer.write({"__key__": key, "jpg": red, "en.txt": "red", "de.txt": other, "cls": 1})
    shop.audit()
    shop.recaption("a door", "a gate")
    shop.export()
    assert sorted(row[4] for row in shop.exported.dropped) == [
        "contradicted",
        "its sample is dropped",
    ]
    samples = webdataset.WebDataset(str(shop.clean / "0.tar"), shardshuffle=False)
    assert list(samples.to_tuple("__key__", "jpg", "en.txt", "de.txt", "cls")) == [
        ("a", red, b"red", b"a wall", b"1"),
        ("c", red, b"red", b"a gate", b"1"),
    ]


@pytest.mark.parametrize("given", ["", "metadata.jsonl"], ids=["the folder", "the table alone"])
def test_a_second_photo_column_goes_with_its_row(shop, given):
    shop.photos("red", "green", folder="images/")
    shop.photos("red", "green", folder="edges/")
    rows = [
        {"image": f"images/{name}.jpg", "conditioning_image": f"edges/{name}.jpg", "text": "red"}
        for name in ("red", "green")
    ]
    shop.write({"metadata.jsonl": "\n".join(map(json.dumps, rows))})
    assert len(shop.audit(data=shop.data / given)) == 2
    assert shop.export(drop=EVERY_FAULT).keys() == {
        "metadata.jsonl",
        "images/red.jpg",
        "edges/red.jpg",
    }


def test_text_files_in_one_folder_are_judged_beside_metadata_in_another(shop):
    shop.photos("red", folder="a/")
    shop.photos("red", "green", folder="b/")
    shop.table([("red.jpg", "red")], "a/metadata.csv")
    shop.write({"b/red.txt": "old\r\n", "b/green.txt": "blue"})
    shop.audit()
    shop.recaption("old", "new")
    clean = shop.export(drop=EVERY_FAULT)
    assert clean.keys() == {"a/metadata.csv", "a/red.jpg", "b/red.jpg", "b/red.txt"}
    assert clean["b/red.txt"] == b"new\r\n"


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_caption_for_an_unlisted_photo_becomes_a_row(shop, suffix):
    shop.photos("red", folder="train/")
    shop.photos("blue", folder="train/more/")
    frame, path = (
        pd.DataFrame({"n": [1], "file_name": "red.jpg", "text": "red"}),
        f"train/metadata.{suffix}",
    )
    texts = {"csv": frame.to_csv(index=False), "jsonl": frame.to_json(orient="records", lines=True)}
    shop.write({path: texts[suffix].strip() if suffix in texts else frame.to_parquet()})
    shop.audit()
    shop.recaption("train/more/blue.jpg", "blue, a sky")
    shop.export()
    assert shop.rows("source", "image", "text", data=shop.clean) == [
        (path, "red.jpg", "red"),
        (path, "more/blue.jpg", "blue, a sky"),
    ]


@pytest.mark.parametrize("form", ["same", "csv", "parquet"])
@pytest.mark.parametrize("given", ["", "pairs.csv"], ids=["the folder", "the table alone"])
def test_nothing_from_elsewhere_is_copied_and_all_still_leads_to_it(shop, form, given):
    secret = shop.photo("red", (40, 40), "PNG")
    shop.write({"../private/notes.png": secret, "../secret.txt": "secret"})
    (shop.data / "a.bin").symlink_to("../secret.txt")
    (shop.data / "b.png").symlink_to("../private/notes.png")
    (shop.data / "linked").symlink_to("../private")
    names = ["../private/notes.png", shop.folder / "private/notes.png", "b.png", "linked/notes.png"]
    shop.table([(name, "red") for name in [*names, "../secret.txt"]])
    shop.audit(data=shop.data / given)
    clean = shop.export("deep/clean", format=form)
    assert not {secret, b"secret"} & set(clean.values())
    assert all((shop.clean / name).is_symlink() for name in ("b.png", "linked"))
    if (form, given) == ("same", ""):
        assert (shop.clean / "a.bin").read_text() == "secret"
        assert shop.export("sibling") == shop.snapshot(shop.data)
    shutil.rmtree(shop.data)
    assert list(shop.audit(data=shop.folder / "deep/clean").label) == ["supported"] * 4 + [None]


def test_a_page_still_shows_an_image_from_elsewhere(shop):
    shop.write({"a.md": "![red](../red.jpg)", "../red.jpg": shop.photo("red")})
    shop.audit()
    assert shop.export("deep/clean") == {"a.md": b"![red](../../red.jpg)"}


@pytest.mark.parametrize(
    ("folder", "name", "chosen", "copied"),
    [
        ("../pictures of walls/", "", True, "images/"),
        ("../val2017/", "", False, "val2017/"),
        ("../images/", "../images/", False, "images/"),
    ],
)
def test_kept_photos_come_from_the_photo_folder(shop, folder, name, chosen, copied):
    shop.photos("red", "green", "blue", folder=folder)
    shop.table([(f"{name}red.jpg", "red"), (f"{name}green.jpg", "red")], "val2017.csv")
    shop.audit(images=shop.data / folder if chosen else None)
    assert shop.export("deep/clean").keys() == {"val2017.csv", f"{copied}red.jpg"}
    shutil.rmtree(shop.data / folder)
    assert shop.rows("label", data=shop.clean) == [("supported",)]


def test_nothing_is_written_through_a_link(shop):
    shop.photos("red", "green", folder="../store/")
    shop.write({"../store/red.txt": "old", "../store/green.txt": "blue"})
    (shop.data / "linked").symlink_to("../store")
    shop.audit()
    shop.recaption("old", "new")
    before = shop.snapshot(shop.folder / "store")
    clean = shop.export()
    assert shop.snapshot(shop.folder / "store") == before
    assert clean == {"linked/red.txt": b"new", "linked/red.jpg": str(shop.folder / "store/red.jpg")}


def test_a_link_to_a_dropped_photo_keeps_its_content(shop):
    shop.write({"a.jpg": shop.photo("red"), "a.txt": "blue", "b.txt": "red", "c.txt": "red"})
    shop.write({"d.jpg": shop.photo("red"), "d.txt": "red"})
    (shop.data / "b.jpg").symlink_to("a.jpg")
    (shop.data / "c.jpg").symlink_to("d.jpg")
    shop.audit()
    clean = shop.export()
    assert ("a.jpg" in clean, clean["b.jpg"], clean["c.jpg"]) == (False, shop.photo("red"), "d.jpg")


def test_an_export_and_an_audit_within_the_data_are_not_copied(shop):
    shop.build("pairs.csv", [("red", "red")])
    source, shop.out = shop.snapshot(shop.data), shop.data / "audit"
    shop.audit()
    for name in ("first", "second"):
        (shop.data / name).mkdir()
        export(shop.out, shop.data / name)
        assert shop.snapshot(shop.data / name).keys() == {*source, "seesay-dropped.csv"}
        assert not (shop.data / name / name).exists()


@pytest.mark.parametrize("name", ["b.tar", "b.tar.gz", "b.parquet"])
def test_a_cut_file_arrives_as_it_is_unless_errors_are_dropped(shop, name):
    rows = [("red", "red"), ("red", "blue"), ("red", "a wall")]
    shop.build("embedded" if name.endswith("parquet") else "tar", rows)
    members = [
        (f"{n}.{s}", c)
        for n, (_, t) in enumerate(rows)
        for s, c in (("txt", t), ("jpg", shop.photo("red")))
    ]
    cut = shop.tar(members)[:7000]
    cut = gzip.compress(cut)[:-8] if name.endswith("gz") else cut
    shop.write({name: b"PAR1 and no more" if name.endswith("parquet") else cut})
    assert shop.audit().error.count() == 1
    assert shop.export("whole", drop=[]) == shop.snapshot(shop.data)
    shop.export()
    assert Review(shop.out, shop.checker).tally().kept[0] == shop.exported.kept
    assert len(shop.audit(data=shop.clean, out=shop.folder / "again")) == shop.exported.kept
    shop.export("sound", drop="contradicted,error")
    assert list(shop.audit(data=shop.clean).label) == ["supported"] * shop.exported.kept


def test_a_json_file_that_is_cut_far_down_is_closed_only_on_request(shop):
    shop.photos("red")
    rows = [{"image": "red.jpg", "text": text} for text in ["blue", *["red"] * 1100]]
    shop.write({"a.json": json.dumps(rows)[:-9]})
    shop.audit()
    with pytest.raises(InputError, match="--drop contradicted,error"):
        shop.export()
    assert json.loads(shop.export(drop="contradicted,error")["a.json"]) == rows[1:-1]


def test_hugging_faces_own_records_do_not_go_stale(shop):
    card = "---\ndataset_info:\n  features:\n  - name: text\n{}  dataset_size: 9\n---\nHello\n"
    sizes = "  splits:\n  - name: train\n    num_bytes: 9\n    num_examples: 2\n"
    info = {
        "description": "",
        "features": {"image": {"_type": "Image"}, "text": {"dtype": "string"}},
    }
    shop.write({"README.md": card.format(sizes), "dataset_dict.json": '{"splits": ["train"]}'})
    shop.write(
        {"train/state.json": '{"_fingerprint": "old"}', "train/dataset_info.json": json.dumps(info)}
    )
    image = {"bytes": shop.photo("red"), "path": None}
    table = pa.table(
        {"image": [image] * 3, "text": ["red", "blue", "old"]}, metadata={"huggingface": "{}"}
    )
    for name in ("data-00000-of-00001.arrow", "cache-0f.arrow"):
        with pa.ipc.new_stream(shop.data / "train" / name, table.schema) as writer:
            writer.write_table(table, 2)
    assert list(shop.audit().label) == ["supported", "contradicted", "supported"]
    shop.recaption("old", "new")
    clean = shop.export()
    new = pa.ipc.open_stream(clean["train/data-00000-of-00001.arrow"]).read_all()
    assert (new["text"].to_pylist(), new.schema.metadata) == (["red", "new"], table.schema.metadata)
    assert json.loads(clean["train/state.json"])["_fingerprint"] != "old"
    assert clean["README.md"].decode() == card.format("")


def test_hugging_face_loads_the_export_of_what_it_saved(shop):
    datasets = pytest.importorskip("datasets")
    rows = {"image": [{"bytes": shop.photo("red"), "path": None}] * 2, "text": ["blue", "red"]}
    train = datasets.Dataset.from_dict(rows).cast_column("image", datasets.Image())
    datasets.DatasetDict(train=train).save_to_disk(shop.data)
    assert list(shop.audit().label) == ["contradicted", "supported"]
    shop.export()
    [row] = datasets.load_from_disk(shop.clean)["train"]
    assert (row["text"], row["image"].size) == ("red", (32, 24))


def test_a_lock_that_cannot_be_deleted_while_held_leaves_no_folder(shop, monkeypatch):
    """As on Windows, where releasing the lock is what deletes its file."""

    @contextmanager
    def locked(folder, name):
        folder.mkdir()
        (lock := folder / ".seesay.lock").touch()
        with monkeypatch.context() as patch:
            unlink = os.unlink

            def unlink_unless_held(path, **options):
                if os.fspath(path).endswith(lock.name):
                    raise PermissionError(path)
                unlink(path, **options)

            patch.setattr(os, "unlink", unlink_unless_held)
            yield
        lock.unlink()

    monkeypatch.setattr("seesay.auditing.exporting.building.locked", locked)
    shop.build("sidecar", [("red", "red")])
    shop.audit()
    shop.export()
    assert sorted(path.name for path in shop.folder.iterdir()) == ["audit", "clean", "data"]


def test_data_on_two_drives_is_refused_with_the_cure(shop, monkeypatch):
    shop.build("sidecar", [("red", "red")])
    monkeypatch.setattr(os.path, "commonpath", lambda paths: ntpath.commonpath(["C:/a", "D:/b"]))
    with pytest.raises(InputError, match="several drives: audit each on its own"):
        shop.audit()


def test_parquet_keeps_its_compression_and_types(shop):
    shop.photos("red")
    table = pa.table(
        {"image": ["red.jpg"] * 2, "text": pa.array(["blue", "old"]).dictionary_encode()}
    )
    pq.write_table(table, shop.data / "a.parquet", compression="zstd")
    shop.audit()
    shop.recaption("old", "new")
    file = pq.ParquetFile(io.BytesIO(shop.export()["a.parquet"]))
    assert (file.schema_arrow, file.read()["text"].to_pylist()) == (table.schema, ["new"])
    assert file.metadata.row_group(0).column(0).compression == "ZSTD"
