"""Reading web pages. site/ holds every form of image, correct and faulty."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seesay import InputError
from seesay.datasets.layouts import ReadOptions, open_dataset
from seesay.datasets.webpages import editing
from seesay.datasets.webpages.reading import page_images

SITE = Path(__file__).with_name("site")
FAULTS = ("contradicted", "empty", "placeholder", "vague", "error")
SVG = '<svg xmlns="http://www.w3.org/2000/svg"><rect width="9" height="9" fill="red"/></svg>'


@pytest.fixture
def site(shop):
    shutil.copytree(SITE, shop.data, dirs_exist_ok=True)
    shop.write({f"img/{name}.png": shop.photo(name, form="PNG") for name in ("red", "blue")})
    shop.write({"img/pixel.gif": shop.photo("green", (1, 1), "GIF"), "img/red.svg": SVG})
    return shop


def faults(results):
    found = set()
    for row in results.itertuples():
        kinds = row.label, row.finding, row.error and "error"
        if kind := next((kind for kind in kinds if kind in FAULTS), None):
            found.add((row.source, int(row.place.partition("#")[0]), kind))
    return found


def marked_faults():
    return {
        (page.relative_to(SITE).as_posix(), number, mark[1])
        for page in SITE.rglob("*.*")
        for number, line in enumerate(page.read_text("utf-8").split("\n"), 1)
        if (mark := re.search(r"fault: (\w+)", line))
    }


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-16")]
)
def test_every_fault_is_found_at_its_line_and_nothing_else(site, line_end, encoding):
    for page in SITE.rglob("*.*"):
        text = page.read_text("utf-8").replace("\n", line_end)
        site.write({page.relative_to(SITE): text.encode(encoding)})
    results = site.audit()
    assert faults(results) == marked_faults()
    # No correct form passes for want of being read, or of its picture being found.
    pages = "\n".join(page.read_text("utf-8") for page in SITE.rglob("*.*"))
    things = set(re.findall(r"A red (\w+)", pages)) | {"gate", "barn", "fence", "<img"}
    supported = " ".join(results.text[results.label == "supported"])
    assert things - set(supported.split()) == {"kite", "flag"}
    assert set(results.finding[results.text.isin(["A red kite", "A red flag"])]) == {"unseen"}


def test_an_export_takes_out_the_faulty_images_and_nothing_else(site):
    site.audit()
    before, after = site.snapshot(site.data), site.export(drop=["contradicted"])
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {page for page, _, kind in marked_faults() if kind == "contradicted"}
    old, new = (files["blog/faults.html"].decode().splitlines() for files in (before, after))
    left = [line.partition(" <!--")[0] for line in new if line not in old]
    assert left == ["", "", "", "", '<a href="red.png"></a>', '<a href="/p/7"></a>', "", " " * 2]
    assert "contradicted" not in set(site.audit(site.clean, site.folder / "again").label)


def test_a_file_stays_while_any_kept_image_has_it_as_another_size(shop):
    shop.photos("red", "blue", "green")
    page = '<img src="blue.jpg" srcset="red.jpg 2x" alt="red">'
    shop.write({"a.html": page + '<img src="green.jpg" srcset="blue.jpg 2x" alt="cyan">'})
    shop.audit()
    assert sorted(shop.export()) == ["a.html", "blue.jpg", "red.jpg"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("a.html", "<IMG src=a.png\r\n  ALT=old id=b>", '<IMG src=a.png\r\n  alt="new" id=b>'),
        ("a.html", "<img title='alt=x' src=a.png>", "<img alt=\"new\" title='alt=x' src=a.png>"),
        ("a.html", "<img alt=a aria-label=old>", '<img alt=a aria-label="new">'),
        ("a.html", "<p id=a>x<img aria-labelledby=a>", '<p id=a>x<img alt="new" >'),
        ("a.html", "<b role=img>x</b>", '<b aria-label="new" role=img>x</b>'),
        ("a.md", "> <img\n> alt=old\n> src=a.png>", '> <img\n> alt="new"\n> src=a.png>'),
        ("a.md", "`![a](a.png)` ![a `]`](a.png 't')", "`![a](a.png)` ![new](a.png 't')"),
        ("a.md", "![a][]\n\n[a]: a.png", "![new][a]\n\n[a]: a.png"),
        ("a.md", "![a]\n\n[a]: a.png", "![new][a]\n\n[a]: a.png"),
        ("a.mdx", "<Image a={{alt: 1}} alt={'o d'} />", '<Image a={{alt: 1}} alt="new" />'),
    ],
)
def test_a_new_name_is_written_where_it_will_be_heard(name, old, new):
    [image] = page_images(old, name)
    assert editing.applied(old, editing.renaming(image, "new")) == new
    assert page_images(new, name)[0].name.text == "new"


@given(
    st.lists(st.sampled_from([*"<>\"'`{}[]()!\\\r\n\t\0 é狗-#&", "<img ", "![", "<a>", "    "])),
    st.sampled_from(["a.html", "a.md", "a.mdx"]),
    st.integers(0, 30),
)
def test_an_image_is_placed_where_it_is_written(pieces, name, at):
    text = "".join([*pieces[:at], '<img src="a.png" /> ![a](a.png)', *pieces[at:]])
    for image in page_images(text, name):
        start = image.written.start
        assert text[start:].startswith(("<img", "!["))
        assert image.line == len(re.split(r"\r\n?|\n", text[:start]))


def test_an_image_on_many_pages_is_judged_once(shop):
    shop.photos("red")
    shop.write({f"{n}/index.html": '<img src="../red.jpg" alt="A red sky">' for n in range(5)})
    assert list(shop.audit().label) == ["supported"] * 5
    assert shop.checker.seen == ["A red sky"]


def test_a_page_that_is_nested_too_deeply_is_refused():
    with pytest.raises(InputError, match="nested over 5,000 deep"):
        page_images("<div></i>" * 200_000 + "<img>", "a.html")
    script, drawing = "if(a<b)c=d=>e;" * 6000, "<path/>" * 6000
    shallow = "<div><span><p><br></div>" * 6000 + f"<script>{script}</script><svg>{drawing}</svg>"
    assert len(page_images(shallow + "<img>", "a.html")) == 1


def test_xhtml_may_close_a_script_in_its_start_tag():
    assert len(page_images('<script src="a.js"/><img src="a.png"/>', "a.xhtml")) == 1


@pytest.mark.parametrize(
    "files",
    [
        {"index.md": "![red](red.jpg)"},
        {"a.md": "![red](red.jpg)", "b.md": ""},
        {"a.md": "![red](red.jpg)", "_config.yml": "", "data/a.csv": "image,text\nred.jpg,Ann"},
    ],
)
def test_a_sites_source_is_recognised_among_its_data_files(shop, files):
    shop.photos("red")
    people = json.dumps([{"image": "red.jpg", "title": "Ann"}])
    shop.write(files | {"data/people.json": people, "manifest.json": '{"name": "Site"}'})
    dataset = open_dataset(shop.data, ReadOptions())
    assert [pair.text for pair in dataset.pairs()] == ["red"]


def test_a_data_set_with_a_preview_page_is_not_taken_for_a_site(shop):
    shop.build("pairs.csv", [("red", "red")])
    shop.write({"index.html": "<img src=images/000000000.jpg>"})
    with pytest.raises(InputError, match="table, pages"):
        open_dataset(shop.data, ReadOptions())


def test_a_site_built_by_mkdocs_has_the_faults_of_its_source(shop):
    shop.photos("red", folder="docs/img/")
    settings = "site_name: Paints\nmarkdown_extensions: [admonition, attr_list]\n"
    guide = (
        "![A red wall](../img/red.jpg){ width=20 }\n\n[![](../img/red.jpg)](../index.md)\n\n"
        "!!! note\n\n    ![A blue wall](../img/red.jpg)\n\n```html\n<img src=a.png>\n```\n"
    )
    home = "[![Paint it blue](img/red.jpg)](guide/walls.md)\n\n![screenshot](img/red.jpg)\n"
    shop.write({"mkdocs.yml": settings, "docs/index.md": home, "docs/guide/walls.md": guide})
    built = shop.folder / "built"
    command = [sys.executable, "-m", "mkdocs", "build", "--quiet", "--site-dir", built]
    subprocess.run(command, cwd=shop.data, check=True)

    columns = ["text", "label", "finding"]
    source, output = shop.audit(), shop.audit(built, shop.folder / "other")
    assert source[columns].values.tolist() == output[columns].values.tolist()
    assert faults(source) == {
        ("docs/guide/walls.md", 3, "empty"),
        ("docs/guide/walls.md", 7, "contradicted"),
        ("docs/index.md", 3, "vague"),
    }
    for row in output.itertuples():
        line = (built / row.source).read_text("utf-8").split("\n")[int(row.place) - 1]
        assert f'<img alt="{row.text}"' in line
