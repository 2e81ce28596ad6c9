import base64
import json
import os
import tarfile
import unicodedata

import duckdb
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seesay import InputError
from seesay.datasets.layouts import PhotoReader, ReadOptions, open_dataset

ROWS = [("red", "A red café; open, now"), ("green", "A blue wall"), ("blue", "NA")]


def read(data, **options):
    return list(open_dataset(data, ReadOptions(**options)).pairs())


def found(data, **options):
    return [(p.image, p.text, p.photo is not None) for p in read(data, **options)]


def test_every_layout_gives_the_same_verdicts(shop, layout):
    shop.build(layout, ROWS)
    assert shop.rows("text", "label", "suspect", "finding", "error") == [
        ("A red café; open, now", "supported", None, None, None),
        ("A blue wall", "contradicted", "blue", None, None),
        ("NA", "supported", None, "placeholder", None),
    ]
    query = "SELECT count(*), sum(p_supported + p_unclear + p_contradicted) FROM read_parquet(?)"
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        totals = database.execute(query, [str(shop.summary.results)]).fetchone()
    assert totals == (3, pytest.approx(3))


def test_sidecars_with_awkward_names(shop):
    red = shop.photo("red")
    shop.write(
        {
            "a.v1.JPG": red,
            "a.v1.TXT": "one\r\n".encode("utf-16"),
            "a.v2.jpg": red,
            "a.v2.caption": "café".encode("cp1252"),
            "a.v3.jpg": red,
            "deep/B.jpeg": red,
            "deep/b.txt": "\ufefftwo",
            "c.png": red,
            "c.png.txt": "three",
            "lost.txt": "four",
            "README.txt": "not a caption",
            "._a.v1.JPG": b"\0",
            "._a.v1.TXT": b"\0",
            "__MACOSX/x.jpg": b"\0",
        }
    )
    assert set(found(shop.data)) == {
        ("a.v1.JPG", "one", True),
        ("a.v2.jpg", "café", True),
        ("a.v3.jpg", None, True),
        ("deep/B.jpeg", "two", True),
        ("c.png", "three", True),
        (None, "four", False),
    }


def test_a_table_finds_photos_as_their_author_spelled_them(shop):
    decomposed = unicodedata.normalize("NFD", "café.jpg")
    shop.write(dict.fromkeys(["Images/A.JPG", "Images/000123.png", f"Images/{decomposed}"], b"x"))
    names = ["images\\a.jpg", "A.JPG", "000123", "café.jpg", "123"]
    shop.table([(name, "text") for name in names])
    assert found(shop.data / "pairs.csv") == [(name, "text", name != "123") for name in names]


def test_a_split_takes_its_own_folder_of_photos(shop):
    shop.write({"train/0.jpg": shop.photo("red"), "test/0.jpg": shop.photo("blue")})
    shop.table([("0.jpg", "red")], "train.csv")
    shop.table([("0.jpg", "red")], "test.csv")
    assert shop.rows("source", "label") == [
        ("test.csv", "contradicted"),
        ("train.csv", "supported"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"image": "red.jpg", "captions": ["one", "it\'s two"]}'),
        ("a.json", '{"red.jpg": ["one", "it\'s two"]}'),
        ("a.json", '[{"file": "red.jpg", "sentences": [{"raw": "one"}, {"raw": "it\'s two"}]}]'),
        ("a.csv", "image;text\nred.jpg;['one', \"it's two\"]"),
        ("a.csv", "image;text\nred.jpg;['one' \"it's two\"]"),
        ("a.tsv", "red.jpg\tone\nred.jpg\tit's two"),
        ("captions.txt", "image,caption\nred.jpg,one\nred.jpg,it's two"),
    ],
)
def test_several_captions_for_one_photo(shop, name, content):
    shop.photos("red")
    shop.write({name: content})
    assert found(shop.data) == [("red.jpg", "one", True), ("red.jpg", "it's two", True)]


def test_doubtful_columns_are_listed_and_can_be_chosen(shop):
    shop.table([("a.jpg", "one", "two")], header=["image", "text", "caption"])
    with pytest.raises(InputError, match=r"'text', 'caption'.*--text-column"):
        read(shop.data)
    assert found(shop.data, text_column="Caption") == [("a.jpg", "two", False)]
    shop.table([("a.jpg", "one", "two")], header=["Bild", "Titel", "Ort"])
    with pytest.raises(InputError, match=r"'Bild', 'Titel', 'Ort'.*--text-column"):
        read(shop.data)


def test_doubtful_layouts_are_listed_and_can_be_chosen(shop):
    shop.photos("red")
    shop.write({"README.md": "![the logo](red.jpg)", "backup.tar": shop.tar([("a.jpg", b"x")])})
    shop.table([("red.jpg", "in the table")])
    assert found(shop.data) == [("red.jpg", "in the table", True)]
    shop.write({"red.txt": "beside it"})
    with pytest.raises(InputError, match=r"sidecar, table.*--layout"):
        read(shop.data)
    assert found(shop.data, layout="sidecar") == [("red.jpg", "beside it", True)]


def test_stray_files_do_not_hide_the_data(shop):
    shop.photos("red", "green", "blue")
    shop.write({"red.txt": "one", "lost.txt": "two", "log.csv": "epoch,loss\n1,2"})
    assert [pair.text for pair in read(shop.data)] == [None, None, "two", "one"]
    shop.write(
        {"index.html": "<img src=red.jpg alt=three>", "find.json": '[{"id": 1, "text": ""}]'}
    )
    dataset = open_dataset(shop.data, ReadOptions())
    assert [pair.text for pair in dataset.pairs()] == ["three"]
    assert "--layout sidecar" in dataset.notes[0]


def test_an_imagefolder_accounts_for_each_split_and_unlisted_photos(shop):
    shop.photos("red", "blue", folder="train/")
    shop.photos("red", folder="test/")
    shop.table([("red.jpg", "one")], "train/metadata.csv", ["file_name", "additional_feature"])
    shop.write({"test/metadata.jsonl": '{"input_file_name": "red.jpg", "text": "two"}'})
    assert [(pair.source, pair.text) for pair in read(shop.data)] == [
        ("test/metadata.jsonl", "two"),
        ("train/metadata.csv", "one"),
        ("train/blue.jpg", None),
    ]


def test_coco_accounts_for_what_does_not_join(shop):
    shop.photos("red", "blue", folder="val2017/")
    images = [{"id": 7, "file_name": "red.jpg"}, {"id": 8, "file_name": "blue.jpg"}]
    notes = [{"image_id": 9, "caption": "lost"}, {"image_id": "7", "caption": "one\n"}]
    name = "annotations/captions_val2017.json"
    shop.write({name: json.dumps({"annotations": notes, "images": images})})
    expected = [("red.jpg", "one", True), ("blue.jpg", None, True), (None, "lost", False)]
    assert found(shop.data) == found(shop.data / name) == expected


@given(st.permutations(range(8)), st.sampled_from(["w", "w:gz"]))
def test_a_tar_pairs_its_members_in_any_order(new_shop, order, mode):
    shop = new_shop()
    stems = ["a", "v1.0/b", "c.1", "c.2"]
    members = [(f"./{stem}.{suffix}", stem) for stem in stems for suffix in ("JPG", "txt")]
    shop.write({"a.tar": shop.tar([members[index] for index in order], mode)})
    pairs, reader = read(shop.data), PhotoReader()
    assert sorted(pair.text for pair in pairs) == sorted(stems)
    assert all(reader.read(pair.photo).decode() == pair.text for pair in pairs)


@given(st.integers(0, 12 * 512 + 511))
def test_a_cut_tar_keeps_what_is_whole_and_says_so(new_shop, cut):
    shop = new_shop()
    members = [(f"{n}.{suffix}", f"{n}" * 512) for n in range(3) for suffix in ("jpg", "txt")]
    shop.write({"a.tar": shop.tar(members)[:cut], "b.tar": shop.tar(members)})
    pairs = read(shop.data)
    whole = [pair.text for pair in pairs if pair.text and pair.photo and not pair.problem]
    assert whole == [f"{n}" * 512 for n in [*range(cut // 2048), 0, 1, 2]]
    assert {pair.source for pair in pairs if "cut off" in (pair.problem or "")} == {"a.tar"}


def test_a_tar_is_read_past_a_damaged_header_and_past_a_join(shop):
    tar = bytearray(shop.tar([(f"{n}.{s}", "x") for n in range(3) for s in ("jpg", "txt")]))
    tar[2048:2060] = b"overwritten!"
    shop.write({"a.tar": bytes(tar) + shop.tar([("0.jpg", "y"), ("0.txt", "y")])})
    assert [(pair.image, pair.text, pair.problem) for pair in read(shop.data)] == [
        ("0.jpg", "x", None),
        ("0.jpg", "y", None),
        (None, "x", "the photo was not found"),
        ("2.jpg", "x", None),
        (None, None, "the tar is damaged at byte 2048"),
    ]


def test_shards_by_pattern_as_the_webdataset_package_writes_them(shop):
    webdataset = pytest.importorskip("webdataset")
    for number in (0, 2):
        with webdataset.TarWriter(str(shop.data / f"{number:02}.tar")) as writer:
            writer.write({"__key__": "k", "jpg": b"x", "json": {"caption": f"text {number}"}})
    pairs = read(f"{shop.data}/{{00..02}}.tar")
    assert [(pair.source, pair.text) for pair in pairs] == [
        ("00.tar", "text 0"),
        ("01.tar", None),
        ("02.tar", "text 2"),
    ]
    assert "no such file" in pairs[1].problem


def test_pages_are_read_as_a_browser_reads_them(shop):
    shop.write({"img/a b.jpg": shop.photo("red")})
    inline = base64.b64encode(shop.photo("blue")).decode()
    html = f"""<IMG SRC="../img/a%20b.jpg?v=2" ALT="red &amp; round">
        <img src="/img/a b.jpg" alt=""> <img src="/img/a b.jpg">
        <!-- <img src="no.jpg" alt="comment"> --><script>"<img src=no.jpg alt=script>"</script>
        <img src="data:image/jpeg;base64,{inline}" alt="blue">
        <img src="https://example.invalid/a.jpg" alt="far">"""
    markdown = "`![code](no.jpg)` ![*very* green][id]\n\n[id]: <img/a b.jpg>\n\n<img alt=x.jpg>"
    shop.write({"blog/post.html": html, "notes.md": markdown})
    rows = shop.rows("place", "text", "label", "finding", "error")
    assert rows[:4] == [
        ("1", "red & round", "supported", None, None),
        ("2", "", None, "decorative", None),
        ("2#2", None, None, "empty", "the photo has no caption"),
        ("4", "blue", "supported", None, None),
    ]
    assert rows[4:] == [
        ("5", "far", None, "remote", None),
        ("1", "very green", "contradicted", None, None),
        ("5", "x.jpg", None, "placeholder", "no photo is named"),
    ]


def test_a_damaged_table_among_good_ones_gets_a_row(shop):
    shop.build("embedded", ROWS)
    shop.write({"cut.parquet": (shop.data / "train.parquet").read_bytes()[:-20]})
    pd.DataFrame({"epoch": [1]}).to_csv(shop.data / "log.csv")
    rows = shop.rows("source", "error")
    assert [source for source, _ in rows] == ["train.parquet"] * 3 + ["cut.parquet"]
    assert "cannot be read as Parquet" in rows[-1][1]
    assert any("log.csv" in note for note in shop.summary.notes)


@pytest.mark.parametrize(
    "files",
    [{}, {"a.jpg": b"x"}, {"a.csv": "image,text\n"}, {"a.html": "<p>Hi"}, {"a.tar": b"no tar"}],
)
def test_no_pairs_is_an_error_that_says_what_was_looked_for(shop, files):
    shop.write(files)
    with pytest.raises(InputError, match=r"no image-text pairs.*Looked for.*\.caption.*COCO"):
        shop.audit()
    assert not (shop.out / "results.parquet").exists()


def test_links_loops_and_pipes(shop):
    shop.write({"a/red.jpg": shop.photo("red"), "a/red.txt": "red", "a/pipe.txt": "x"})
    (shop.data / "a" / "up").symlink_to(shop.data)
    os.mkfifo(shop.data / "a" / "pipe.jpg")
    assert shop.rows("image", "label") == [("a/pipe.jpg", None), ("a/red.jpg", "supported")]


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.GNUTYPE_SPARSE, tarfile.XHDTYPE])
@pytest.mark.parametrize("size", [-512, 2**80])
def test_a_tar_header_with_an_impossible_size_is_damage(shop, kind, size):
    header = tarfile.TarInfo("b.txt")
    header.type, header.size = kind, size
    whole = shop.tar([("a.jpg", "x"), ("a.txt", "one")])[:2048]
    shop.write({"a.tar": whole + header.tobuf(tarfile.GNU_FORMAT) + bytes(1024)})
    first, *rest = read(shop.data)
    assert (first.text, bool(rest[-1].problem)) == ("one", True)


def test_a_coco_caption_with_no_image_id_is_not_image_0s(shop):
    coco = {"images": [{"id": 0, "file_name": "a.jpg"}], "annotations": [{"caption": "lost"}]}
    shop.write({"a.json": json.dumps(coco)})
    assert found(shop.data) == [(None, "lost", False), ("a.jpg", None, False)]


@pytest.mark.parametrize("last", [100_000, 10**12])
def test_a_pattern_of_too_many_files_is_refused(tmp_path, last):
    with pytest.raises(InputError, match="more than 100,000 files"):
        read(f"{tmp_path}/{{0..{last}}}.tar")
