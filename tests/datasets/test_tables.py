import csv
import io
import json
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seesay.datasets.tables import cell_text, read_table, read_tables, read_text, write_csv
from seesay.datasets.tables.json_scanning import JsonScanner
from seesay.datasets.tables.patches import patched_stream
from seesay.errors import InputError

NAMES = ["image", "caption"]
ROWS = [["000123", "NA"], ["b.jpg", "A café; it\u2019s open, they say"], ["c.jpg", 'A 12" pipe']]


def cells(path, **options):
    return [row.cells for row in read_table(path, **options).rows()]


@given(
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from([[], [["Captions"], []], [["# made today"]], [["Files", "Words"]]]),
    header=st.sampled_from([NAMES, ["IMAGE ", "Caption"]]),
    padding=st.sampled_from([[], [""]]),
)
def test_a_csv_reads_the_same_however_it_was_saved(
    tmp_path_factory, separator, encoding, newline, above, header, padding
):
    path = tmp_path_factory.mktemp("csv") / "pairs.CSV"
    with path.open("w", encoding=encoding, newline="") as file:
        rows = [*above, header, ROWS[0], [], *ROWS[1:], ["", ""]]
        writer = csv.writer(file, delimiter=separator, lineterminator=newline)
        writer.writerows(row + padding for row in rows)
    assert cells(path, names=NAMES) == ROWS
    assert read_table(path, names=NAMES).column(["caption"], what="text") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_decides_the_encoding(tmp_path, encoding):
    path = tmp_path / "long.csv"
    path.write_text("image,caption\n" + "a.jpg,a dog\n" * 60_000 + "b.jpg,café\n", encoding)
    assert cells(path)[-1] == ["b.jpg", "café"]


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1), st.booleans())
def test_any_short_unicode_text_reads_back(tmp_path_factory, text, is_wide):
    path = tmp_path_factory.mktemp("text") / "a.txt"
    path.write_text(text, "utf-16" if is_wide else "utf-8")
    assert read_text(path) == text


@pytest.mark.parametrize("shift", range(3))
def test_a_letter_cut_by_the_end_of_the_sample_is_still_utf8(tmp_path, shift):
    text = "a" * shift + "犬" * 100_000
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.parquet", lambda frame, path: frame.to_parquet(path)),
        ("a.xlsx", lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1)),
        ("a.json", lambda frame, path: frame.to_json(path)),
        ("a.json", lambda frame, path: frame.to_json(path, orient="records", indent=2)),
        ("a.json", lambda frame, path: frame.to_json(path, orient="table", index=False)),
        ("a.json", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
        ("a.jsonl", lambda frame, path: frame.to_json(path, orient="records", lines=True)),
        ("a.jsonl", lambda frame, path: frame.to_json(path, orient="records")),
        ("a.json", lambda frame, path: path.write_text(json.dumps([NAMES, *ROWS]), "utf-16")),
        ("a.json", lambda frame, path: path.write_text(json.dumps([NAMES, *ROWS]), "utf-8-sig")),
    ],
)
def test_every_format_gives_the_same_text(tmp_path, name, save):
    save(pd.DataFrame(ROWS, columns=NAMES), tmp_path / name)
    assert read_table(tmp_path / name, names=NAMES).columns == NAMES
    assert cells(tmp_path / name, names=NAMES) == ROWS


def test_a_workbook_keeps_shown_zeros_and_skips_its_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for title in ("train", "test"):
        sheet = book.create_sheet(title)
        sheet.append(NAMES)
        sheet.append([123, title])
        sheet["A2"].number_format = "000000"
    book.save(tmp_path / "a.xlsx")
    tables = read_tables(tmp_path / "a.xlsx", names=NAMES)
    assert [next(table.rows()).cells for table in tables] == [
        ["000123", "train"],
        ["000123", "test"],
    ]
    with pytest.raises(InputError, match=r"several sheets.*train.*test"):
        read_table(tmp_path / "a.xlsx", names=NAMES)


def test_a_stray_quote_swallows_no_other_row(tmp_path):
    path = tmp_path / "a.tsv"
    path.write_text(
        'image\tcaption\na\t"Stop" it says\nb\t"open\nc\tplain\nd\t"two\nlines"\ne\tz\n'
    )
    assert [(row.number, row.cells[1]) for row in read_table(path).rows()] == [
        (2, '"Stop" it says'),
        (3, '"open'),
        (4, "plain"),
        (5, "two\nlines"),
        (7, "z"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "image,caption\na,b\nc,red, white\nd,e\n"),
        ("a.jsonl", '{"image": "a"}\n\n{"image": \n{"image": "d"}\n'),
    ],
)
def test_a_malformed_row_is_named_or_returned(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    table = read_table(tmp_path / name, names=NAMES)
    assert [bool(row.problem) for row in table.rows(on_error="return")] == [False, True, False]
    with pytest.raises(InputError, match="row 3"):
        list(table.rows())


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,x\nb,y\n", [["a", "x"], ["b", "y"]]),
        ("a,\nb,y\nc,z\n", [["a", ""], ["b", "y"], ["c", "z"]]),
        ("Left;Right\na;x\n", [["a", "x"]]),
        ("Pairs,\n,\na,x\nb,y\n", [["a", "x"], ["b", "y"]]),
        ("1,5;2,5\n3,5;4,5\n", [["1,5", "2,5"], ["3,5", "4,5"]]),
        ("item,f1\nx,0.5\ny,1e-3\n", [["x", "0.5"], ["y", "1e-3"]]),
        (",0,1,2\nx,5,6,7\n", [["x", "5", "6", "7"]]),
        ("sep=;\na;x,1\nb;y,2\n", [["a", "x,1"], ["b", "y,2"]]),
    ],
)
def test_a_header_is_optional_when_asked(tmp_path, content, expected):
    (tmp_path / "a.csv").write_text(content)
    assert cells(tmp_path / "a.csv", names=["left", "right"], header=None) == expected


def test_doubt_about_a_column_lists_the_candidates(tmp_path):
    (tmp_path / "a.csv").write_text("File Name,text,caption\na,b,c\n")
    table = read_table(tmp_path / "a.csv")
    assert table.column(["file_name"], what="photo") == 0
    assert table.column(["text", "caption"], what="text", chosen="CAPTION") == 2
    with pytest.raises(InputError, match=r"'text', 'caption'.*--text-column"):
        table.column(["text", "caption"], what="text", option="--text-column")
    with pytest.raises(InputError, match=r"no label column.*'File Name', 'text'"):
        table.column(["label"], what="label")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.parquet", b"PAR1 cut", "cannot be read as Parquet"),
        ("a.xlsx", b"PK cut", "cannot be read as an Excel workbook"),
        ("a.json", b'[{"a": 1},', "not valid JSON"),
        ("a.json", b"[" * 100_000, "nested more than"),
        ("a.csv", bytes(range(256)), "not text"),
        ("a.doc", b"", "not a table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_damaged_file_is_refused_in_one_line(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message) as refusal:
        cells(tmp_path / name)
    assert "\n" not in str(refusal.value)


@given(st.lists(st.text("=+-@' ,;\"\n1aé😀", max_size=8), min_size=1, max_size=5))
def test_written_text_is_no_formula_and_reads_back(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("out") / "a.csv"
    write_csv(path, NAMES, [["x", text] for text in texts])
    assert cells(path, names=NAMES) == [["x", cell_text(text)] for text in texts]
    with path.open(encoding="utf-8", newline="") as file:
        assert not any(
            row[1].lstrip().startswith(("=", "@", "+a", "-a")) for row in csv.reader(file)
        )


def test_input_that_invites_quadratic_time(tmp_path):
    (tmp_path / "a.csv").write_text("image,caption\n" + 'x","y\n' * 50_000)
    assert len(cells(tmp_path / "a.csv", names=NAMES)) == 50_000
    (tmp_path / "b.csv").write_text("1" * 500_000 + "x,a\n1,b\n")
    assert cells(tmp_path / "b.csv", header=None) == [["1", "b"]]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_line_over_the_limit_costs_only_its_row(tmp_path, name, monkeypatch):
    monkeypatch.setattr("seesay.datasets.tables.delimited.MAX_CHARACTERS", 50)
    monkeypatch.setattr("seesay.datasets.tables.json_records.MAX_LINE_CHARACTERS", 50)
    frame = pd.DataFrame([["a", "x"], ["b", "y" * 500], ["c", "z"]], columns=NAMES)
    lines = frame.to_json(orient="records", lines=True)
    (tmp_path / name).write_text(frame.to_csv(index=False) if name == "a.csv" else lines)
    rows = read_table(tmp_path / name, names=NAMES).rows(on_error="return")
    assert [row.problem or row.cells[0] for row in rows] == ["a", "longer than 50 characters", "c"]


@pytest.mark.parametrize(("name", "room"), [("a.jsonl", 99), ("a.json", 98)])
def test_nesting_stops_at_100_levels(tmp_path, name, room):
    def nested(depth):
        record = '{"image": ' + "[" * depth + "]" * depth + ', "more": []}'
        (tmp_path / name).write_text(record if name == "a.jsonl" else f"[{record}]")
        return cells(tmp_path / name)

    assert len(nested(room)) == 1
    with pytest.raises(InputError, match="nested more than 100"):
        nested(room + 1)


def test_a_caption_of_several_lines_is_not_taken_for_rows(tmp_path):
    (tmp_path / "a.csv").write_text('id,image,caption\n1,a.jpg,"Count:\n2, 3, and more"\n')
    assert cells(tmp_path / "a.csv", names=NAMES) == [["1", "a.jpg", "Count:\n2, 3, and more"]]


def test_data_above_the_header_is_read_and_a_title_is_not(tmp_path):
    (tmp_path / "a.csv").write_text("Exported,2024\n1,dog\n2,a cat\nimage,caption\n3,a hen\n")
    assert [row[0] for row in cells(tmp_path / "a.csv", names=NAMES)] == ["1", "2", "3"]


@given(
    st.lists(st.recursive(st.text() | st.floats(allow_nan=False), st.lists), max_size=5), st.data()
)
def test_json_is_read_and_patched_alike_wherever_a_block_ends(values, data):
    text = json.dumps(values, indent=data.draw(st.sampled_from([None, 1])))
    gone = data.draw(st.sets(st.integers(0, 4))) & set(range(len(values)))

    def scanner():
        file = io.StringIO(text)
        return JsonScanner(SimpleNamespace(read=lambda size: file.read(3)), "a")

    assert [value for value, _ in scanner().items()] == values
    patched = "".join(patched_stream(scanner(), dict.fromkeys(gone), escape=False))
    assert json.loads(patched) == [value for n, value in enumerate(values) if n not in gone]
    assert gone or patched == text
