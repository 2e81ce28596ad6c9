"""A stand-in for the model that knows colours, and small data sets of plain coloured photos."""

import csv
import io
import json
import os
import re
import tarfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from seesay import InputError, Verdict, Word, audit
from seesay.auditing import export
from seesay.auditing.store.decisions import Decision, Decisions, Key
from seesay.auditing.store.results import read_results
from seesay.backbones.views import Views
from seesay.checking import Claim
from seesay.checking.verdict import REASONS
from seesay.datasets.layouts import PhotoReader

COLOURS = {
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "cyan": (0, 255, 255),
    "purple": (255, 0, 255),
}


class ColourChecker:
    """Supports a text that names the photo's colour, contradicts another colour, doubts "maybe"."""

    fingerprint, views = "colours", Views()

    def __init__(self):
        self.seen = []
        self.splits = False  # whether each sentence, line or tag is a claim of its own

    def check_many(self, pairs, *, on_error):
        for photo, text in pairs:
            self.seen.append(text)
            yield self._check(photo, text) if text.strip("?") else InputError("it has no words")

    def check_photos(self, photos):
        for photo, texts in photos:
            if isinstance(photo, InputError):
                yield [photo] * len(texts)
            else:
                yield list(self.check_many([(photo, text) for text in texts], on_error="return"))

    def _check(self, photo, text):
        distances = np.abs(np.array(list(COLOURS.values())) - photo.pixels[0, 0]).sum(axis=1)
        photo_vector = np.eye(len(COLOURS))[distances.argmin()]
        whole = self._claim(photo_vector, text, 0)
        parts = re.finditer(r"[^\s.,\-][^\n.,]*\.?", text) if self.splits else ()
        judged = [self._claim(photo_vector, part[0], part.start()) for part in parts] or [whole]
        claims, words = [claim for claim, *_ in judged], [word for _, word, _ in judged if word]
        worst, word, reason = min(judged, key=lambda own: (not own[0].checkable, _support(own[0])))
        heat = np.arange(196.0).reshape(1, 14, 14).repeat(len(words), axis=0)
        seen = photo.size, photo_vector, heat, reason, _support(worst)
        return Verdict(text, worst.label, worst.probabilities, words, claims, word, *seen)

    @staticmethod
    def _claim(photo_vector, text, start):
        text_vector = np.array([colour in text for colour in COLOURS], float)
        label, chances, suspect, reason = "supported", (0.9, 0.07, 0.03), None, None
        if text_vector.any() and not text_vector @ photo_vector:
            label, chances = "contradicted", (0.02 + len(text) / 1e5, 0.08 - len(text) / 1e5, 0.9)
            suspect = list(COLOURS)[text_vector.argmax()]
        elif "maybe" in text:
            label, chances, suspect = "unclear", (0.35, 0.55, 0.1), "maybe"
        elif reason := next((name for name in REASONS if name in text), None):
            label, chances = "unclear", (0.0, 1.0, 0.0)
        at = suspect and start + text.find(suspect)
        word = suspect and Word(suspect, at, at + len(suspect), 0.1)
        chances = dict(zip(("supported", "unclear", "contradicted"), chances, strict=True))
        traits = reason != "uncheckable", text.startswith("It "), text_vector + 0.01
        return Claim(text, start, start + len(text), label, chances, *traits), word, reason


def _support(claim):
    return claim.probabilities["supported"]


class Workshop:
    """Builds data under `data`, and audits it into `out`."""

    def __init__(self, folder):
        self.folder, self.data, self.out = folder, folder / "data", folder / "audit"
        self.data.mkdir()
        self.checker = ColourChecker()

    @staticmethod
    def photo(colour, size=(32, 24), form="JPEG"):
        content = io.BytesIO()
        Image.new("RGB", size, COLOURS[colour]).save(content, form)
        return content.getvalue()

    def write(self, files):
        for name, content in files.items():
            (self.data / name).parent.mkdir(parents=True, exist_ok=True)
            (self.data / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )

    def photos(self, *colours, folder=""):
        self.write({f"{folder}{colour}.jpg": self.photo(colour) for colour in colours})

    def table(self, rows, name="pairs.csv", header=("image", "caption")):
        text = io.StringIO()
        csv.writer(text).writerows([header, *rows])
        self.write({name: text.getvalue()})

    @staticmethod
    def tar(members, mode="w"):
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode=mode) as tar:
            for name, data in members:
                data = data.encode() if isinstance(data, str) else data
                member = tarfile.TarInfo(name)
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
        return content.getvalue()

    def build(self, layout, rows):
        """The same (colour, caption) rows in one of LAYOUTS, with ids where there is room."""
        files = [(f"{n:09}", self.photo(colour), text) for n, (colour, text) in enumerate(rows)]
        members = [
            member
            for key, photo, text in files
            for member in [(f"{key}.jpg", photo), (f"{key}.txt", text), (f"{key}.json", "{}")]
        ]
        frame = pd.DataFrame(
            [(f"images/{key}.jpg", text, key) for key, _, text in files],
            columns=["file_name", "caption", "key"],
        )
        if layout not in ("sidecar", "tar", "tar.gz", "embedded"):
            self.write({f"images/{key}.jpg": photo for key, photo, _ in files})
        if layout == "sidecar":
            self.write({f"00000/{name}": content for name, content in members})
        elif layout.startswith("tar"):
            self.write({f"00000.{layout}": self.tar(members, "w" if layout == "tar" else "w:gz")})
        elif layout == "embedded":
            frame["image"] = [{"bytes": photo, "path": f"{key}.jpg"} for key, photo, _ in files]
            frame.to_parquet(self.data / "train.parquet", row_group_size=2)
        elif layout == "coco":
            images = [{"id": n, "file_name": f"{key}.jpg"} for n, (key, *_) in enumerate(files)]
            notes = [{"id": n, "image_id": n, "caption": row[1]} for n, row in enumerate(rows)]
            coco = {"info": {"year": 2020}, "images": images, "annotations": notes[::-1]}
            self.write({"annotations/captions.json": json.dumps(coco)})
        elif layout == "html":
            tags = (f'<p><img\r\n src="images/{key}.jpg" alt="{text}">' for key, _, text in files)
            self.write({"index.html": "<h1>Hello</h1>\r\n" + "\r\n".join(tags)})
        elif layout == "markdown":
            tags = (f"> See ![{text}](../images/{key}.jpg)" for key, _, text in files)
            self.write({"docs/index.md": "# Hello\n\n" + "\n".join(tags)})
        else:
            _SAVERS[layout](frame, self.data / layout)
        if layout in ("sidecar", "tar"):
            frame.rename(columns={"file_name": "url"}).to_parquet(self.data / "00000.parquet")

    def audit(self, data=None, out=None, **options):
        self.checker.seen.clear()
        options = {"repair": False, "progress": False, "checker": self.checker} | options
        self.summary = audit(self.data if data is None else data, out or self.out, **options)
        return self.results(out)

    def recaption(self, old, new):
        """As an edit in Review does. `old` is a row's text, or else its photo's name."""
        row = next(row for row in read_results(self.out) if old in (row["text"], row["image"]))
        Decisions(self.out).record({Key.of(row, PhotoReader()): Decision("edit", new)})

    def export(self, name="clean", **options):
        """The export's files but for its lists of changes. The source must stay as it was."""
        before, self.clean = self.snapshot(self.data), self.folder / name
        self.exported = export(self.out, self.clean, **options)
        assert self.snapshot(self.data) == before
        files = self.snapshot(self.clean)
        del files["seesay-dropped.csv"]
        if options.get("trim"):
            del files["seesay-trimmed.csv"]
        return files

    @staticmethod
    def snapshot(folder):
        """Each file's bytes, and where each link leads, by name."""
        return {
            path.relative_to(folder).as_posix(): os.readlink(path)  # noqa: PTH115
            if path.is_symlink()
            else path.read_bytes()
            for path in folder.rglob("*")
            if path.is_symlink() or path.is_file()
        }

    def results(self, out=None):
        frame = pd.read_parquet((out or self.out) / "results.parquet").astype(object)
        frame["claims"] = [claims if claims is None else list(claims) for claims in frame.claims]
        return frame.where(frame.notna(), None)

    def rows(self, *columns, **options):
        frame = self.audit(**options)[list(columns)]
        return [tuple(row) for row in frame.itertuples(index=False)]


_SAVERS = {
    "metadata.csv": lambda frame, path: frame.to_csv(path, index=False),
    "pairs.csv": lambda frame, path: frame.to_csv(path, sep=";", encoding="utf-16", index=False),
    "pairs.tsv": lambda frame, path: frame.to_csv(path, sep="\t", encoding="cp1252"),
    "pairs.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "pairs.json": lambda frame, path: frame.to_json(path, orient="records"),
    "columns.json": lambda frame, path: frame.to_json(path),
    "wrapped.json": lambda frame, path: frame.to_json(path, orient="table"),
    "pairs.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=1),
    "pairs.feather": lambda frame, path: frame.to_feather(path),
    "pairs.parquet": lambda frame, path: frame.to_parquet(path),
}
LAYOUTS = ["sidecar", "tar", "tar.gz", "embedded", "coco", "html", "markdown", *_SAVERS]


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return request.param


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


@pytest.fixture(scope="session")
def new_shop(tmp_path_factory):
    """For property-based tests, which need a fresh folder for each example."""
    return lambda: Workshop(tmp_path_factory.mktemp("shop"))
