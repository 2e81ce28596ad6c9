"""Data sets as other programs and people really write them."""

import json
import os
from stat import S_ISDIR

import pytest

from seesay import InputError

QUESTION, ANSWER = {"from": "human", "value": "Is it green?"}, {"from": "gpt", "value": "blue"}
RUSSIAN = ["Кошка сидит на столе.", "Двое мужчин едут на лошадях по пляжу"]
CHINESE = ["一只猫坐在桌子上", "两个男人在海滩上骑马。"]
FRENCH = ["Un chat à côté de la fenêtre", "A café in Zürich"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "filepath\ttitle\n{data}/red.jpg\tred\n{data}/red.jpg\tblue\n"),
        (
            "a.csv",
            "Title,Variant Image,Image Src,Image Alt Text\nred,x.jpg,red.jpg,\nblue,,red.jpg,\n",
        ),
        ("Flickr8k.token.txt", "red.jpg#0\tred\nred.jpg#1\tblue\n"),
        ("results.token", "red.jpg#0\tred\nred.jpg#1\tblue\n"),
        ("a.csv", "image,caption_0,caption_1,caption_2,caption_3\nred.jpg,red,,blue,\n"),
        ("a.csv", "image,sentence1,sentence2,sentence3\nred.jpg,red,blue,\n"),
        ("a.csv", "folder,filename,text\n.,red.jpg,red\n,red.jpg,blue\n"),
        ("meta_cap.json", {"red": {"caption": "red", "tags": "a"}, "green": {"caption": "blue"}}),
        ("meta_cap.json", {"red": {"tags": "red"}, "green": {"tags": "blue"}}),
        ("a.json", {"red": "red", "green": "blue"}),
        (
            "a.json",
            [
                {
                    "id": 1,
                    "image": "red.jpg",
                    "conversations": [QUESTION, ANSWER | {"value": "red"}, QUESTION, ANSWER],
                }
            ],
        ),
        (
            "a.jsonl",
            {
                "images": ["red.jpg"],
                "messages": [
                    {"role": "system", "content": "green"},
                    {"role": "assistant", "content": "red"},
                    {"role": "assistant", "content": [{"type": "text", "text": "blue"}]},
                ],
            },
        ),
        ("metadata.json", {"file_name": "red.jpg", "text": ["red", "blue"]}),
        (
            "metadata.jsonl",
            {"file_name": "red.jpg", "mask_file_name": "green.jpg", "text": ["red", "blue"]},
        ),
        ("a.csv", "red.jpg,red\nimage,caption\nred.jpg,blue\nimage,caption\n"),
        ("a.csv", "red.jpg,red\nred.jpg,blue\nimage,caption\n"),
    ],
)
def test_it_is_read_with_no_option_and_exported_in_its_own_form(shop, name, content):
    shop.photos("red", "green")
    shop.write(
        {name: content.format(data=shop.data) if isinstance(content, str) else json.dumps(content)}
    )
    assert shop.rows("text", "label") == [("red", "supported"), ("blue", "contradicted")]
    shop.recaption("red", "a wall")
    shop.export()
    assert shop.rows("text", "label", data=shop.clean) == [("a wall", "supported")]


def test_a_dropped_answer_takes_its_question_but_not_the_photo(shop):
    shop.photos("red")
    later = [{"from": "human", "value": "More?"}, {"from": "gpt", "value": "red"}]
    turns = [QUESTION | {"value": "<image>\nWhat is it?"}, ANSWER, *later]
    shop.write({"a.json": json.dumps([{"image": "red.jpg", "conversations": turns}])})
    shop.audit()
    [record] = json.loads(shop.export()["a.json"])
    assert record["conversations"] == [{"from": "human", "value": "<image>\nMore?"}, later[1]]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_file_of_one_record(shop, indent):
    shop.photos("red")
    shop.write(
        {"metadata.json": json.dumps({"file_name": "red.jpg", "text": "red"}, indent=indent)}
    )
    assert shop.rows("image", "label") == [("red.jpg", "supported")]


@pytest.mark.parametrize(
    ("photo", "caption"),
    [("x.input.jpg", "x.outputs.txt"), ("x.0.jpg", "x.txt"), ("images/x.jpg", "captions/x.txt")],
)
def test_members_with_fields_of_their_own_are_one_sample(shop, photo, caption):
    shop.write({"0.tar": shop.tar([(photo, shop.photo("red")), (caption, "red")])})
    assert shop.rows("image", "label") == [(photo, "supported")]


def test_numbered_photos_and_masks_with_captions_are_samples_of_their_own(shop):
    stems = ["cat", "cat.1", "cat.2", "cat_mask"]
    shop.write({f"{stem}.jpg": shop.photo("red") for stem in stems})
    shop.write({"cat.txt": "blue", "cat.1.txt": "red", "cat_mask.txt": "red"})
    assert len(shop.audit()) == 4
    assert {name[:-4] for name in shop.export()} == set(stems[1:])


def test_flickr8k_and_a_shops_downloaded_photos_are_found(shop):
    shop.photos("red", folder="Flicker8k_Dataset/")
    shop.write({"Flickr8k.token.txt": "red.jpg#0\tred\nred.jpg.1#0\tred\nred.jpg#1\tred\n"})
    assert list(shop.audit().label) == ["supported", None, "supported"]
    shop.table([("red", "https://cdn.invalid/red.jpg?v=1")], header=["Title", "Image Src"])
    rows = shop.rows("label", data=shop.data / "pairs.csv", images=shop.data / "Flicker8k_Dataset")
    assert rows == [("supported",)]


@pytest.mark.parametrize("separator", "\t,")
def test_two_stray_quotes_join_no_rows(shop, separator):
    texts = ['"Open all day', *(f"wall {n}" for n in range(20)), 'A pipe of 4"']
    lines = [
        f"image{separator}text",
        *(f"{n}.jpg{separator}{text}" for n, text in enumerate(texts)),
    ]
    shop.write({"a.tsv": "\n".join(lines)})
    assert list(shop.audit().text) == texts


@pytest.mark.parametrize(
    "rows", ["file_name,class\nred.jpg,3", "file_name,y\nred.jpg,3", "red.jpg,3"]
)
def test_class_numbers_are_no_captions(shop, rows):
    shop.photos("red")
    shop.write({"metadata.csv": rows})
    with pytest.raises(InputError, match="no text column"):
        shop.audit()
    shop.write({"red.txt": "red"})
    assert shop.rows("text") == [("red",)]


def test_other_tables_with_titles_are_no_pairs(shop):
    shop.photos("red")
    shop.table([("red.jpg", "red")])
    shop.write({"books.csv": "id,title\n1,Emma", "config.json": '{"name": "a", "text": "b"}'})
    assert shop.rows("source") == [("pairs.csv",)]


def test_folders_that_all_have_inode_0(shop, monkeypatch):
    for folder in ("a/", "b/", "b/c/"):
        shop.write({f"{folder}1.jpg": shop.photo("red"), f"{folder}1.txt": "red"})

    def stat(*arguments, real=os.stat, **options):
        status = real(*arguments, **options)
        fields = (status.st_mode, 0, *status[2:])
        return os.stat_result(fields) if S_ISDIR(status.st_mode) else status

    monkeypatch.setattr(os, "stat", stat)
    assert len(shop.audit()) == 3
    assert shop.export() == shop.snapshot(shop.data)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "sidecars"])
@pytest.mark.parametrize(
    ("encoding", "texts"), [("cp1251", RUSSIAN), ("gbk", CHINESE), ("mac_roman", FRENCH)]
)
def test_a_legacy_encoding_is_recognised_and_kept(shop, name, encoding, texts):
    texts = [*["a wall"] * 30, *texts]
    records = [json.dumps({"image": "red.jpg", "text": text}, ensure_ascii=False) for text in texts]
    files = {
        "a.csv": "image,text\n" + "\n".join(f"red.jpg,{text}" for text in texts),
        "a.jsonl": "\n".join(records),
        "a.json": f"[{', '.join(records)}]",
    }
    files = (
        {name: files[name]} if name in files else {f"{n:02}.txt": t for n, t in enumerate(texts)}
    )
    shop.write({file: text.encode(encoding) for file, text in files.items()})
    shop.write(
        {f"{file[:-4]}.jpg" if file[0] != "a" else "red.jpg": shop.photo("red") for file in files}
    )
    assert list(shop.audit().text) == texts
    assert shop.export() == shop.snapshot(shop.data)


def test_an_encoding_that_cannot_be_told_gets_no_verdict_until_it_is_named(shop):
    shop.write({f"{stem}.jpg": shop.photo("red") for stem in "ab"})
    shop.write({"a.txt": "狗".encode("gbk"), "b.txt": "a café"})
    [(text, label, error), sound] = shop.rows("text", "label", "error")
    assert (text, label, "--encoding" in error, sound) == (
        None,
        None,
        True,
        ("a café", "supported", None),
    )
    assert shop.rows("text", encoding="gbk") == [("狗",), ("a café",)]
    assert shop.export(format="csv")["pairs.csv"].count("狗".encode()) == 1
    with pytest.raises(InputError, match="not an encoding"):
        shop.audit(encoding="hex")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
def test_a_stray_byte_costs_only_its_row(shop, name):
    shop.photos("red")
    texts = ["a café".encode(), b"a caf\xe9", "a blue café".encode(), "a cafÃ©".encode()]
    line = b"red.jpg,%s" if name == "a.csv" else b'{"image": "red.jpg", "text": "%s"}'
    start, gap, end = {"a.csv": (b"image,text\n", b"\n", b""), "a.json": (b"[", b",", b"]")}.get(
        name, (b"", b"\n", b"")
    )
    shop.write({name: start + gap.join(line % text for text in texts) + end})
    assert shop.rows("text", "label") == [
        ("a café", "supported"),
        (None, None),
        ("a blue café", "contradicted"),
        ("a cafÃ©", None),
    ]
    assert (
        shop.export()[name] == start + gap.join(line % t for t in texts if b"blue" not in t) + end
    )
    assert shop.export("flat", format="csv")["pairs.csv"].count(b"caf") == 1


@pytest.mark.parametrize(("charset", "alt"), [("windows-1251", "кот"), ("gb2312", "狗")])
def test_a_pages_own_charset_decides(shop, charset, alt):
    shop.photos("red")
    page = f'<meta charset="{charset}">' + "<p>Hello\n" * 40_000 + f'<img src=red.jpg alt="{alt}">'
    shop.write({"a.html": (page + "<img src=red.jpg alt=blue>").encode(charset)})
    assert shop.audit(encoding="mac_roman").text[0] == alt
    assert shop.export()["a.html"] == page.encode(charset)
