"""Data sets for the audit's benchmarks: the same photos and captions in each layout."""

import html
import io
import json
import os
import tarfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

Rows = Sequence[tuple[Path, str]]
TABLES = ("csv", "tsv", "jsonl", "json", "xlsx", "parquet")
LAYOUTS = ("sidecar", "imagefolder", *TABLES, "embedded", "coco", "webdataset", "html", "markdown")
SHARD_ROWS = 10_000


def pascal(data: Path) -> list[tuple[Path, list[str]]]:
    folder = data.resolve() / "pascal_sentences"
    records = map(json.loads, (folder / "pairs.jsonl").read_text("utf-8").splitlines())
    return [(folder / record["image"], record["sentences"]) for record in records]


def build(layout: str, rows: Rows, folder: Path) -> Path:
    """Photo files are links, which take no room."""
    folder.mkdir(parents=True)
    if layout == "sidecar":
        for number, (photo, text) in enumerate(rows):
            (folder / f"{number:09}.jpg").symlink_to(photo)
            (folder / f"{number:09}.txt").write_text(text, "utf-8")
    elif layout == "webdataset":
        for start in range(0, len(rows), SHARD_ROWS):
            _write_tar(folder / f"{start:09}.tar", rows[start : start + SHARD_ROWS])
    elif layout == "embedded":
        records = [({"bytes": photo.read_bytes(), "path": photo.name}, t) for photo, t in rows]
        pd.DataFrame(records, columns=["image", "text"]).to_parquet(folder / "train.parquet")
    else:
        (folder / "images").symlink_to(os.path.commonpath({photo.parent for photo, _ in rows}))
        _write_index(layout, [(f"images/{photo.name}", text) for photo, text in rows], folder)
    return folder


def _write_tar(path: Path, rows: Rows) -> None:
    with tarfile.open(path, "w") as tar:
        for number, (photo, text) in enumerate(rows):
            for suffix, content in (("jpg", photo.read_bytes()), ("txt", text.encode())):
                member = tarfile.TarInfo(f"{number:09}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))


def _write_index(layout: str, rows: list[tuple[str, str]], folder: Path) -> None:
    frame = pd.DataFrame(rows, columns=["file_name", "text"])
    path = folder / ("metadata.csv" if layout == "imagefolder" else f"pairs.{layout}")
    if layout in ("imagefolder", "csv", "tsv"):
        frame.to_csv(path, sep="\t" if layout == "tsv" else ",", index=False)
    elif layout in ("json", "jsonl"):
        frame.to_json(path, orient="records", lines=layout == "jsonl")
    elif layout == "xlsx":
        frame.to_excel(path, index=False)
    elif layout == "parquet":
        frame.to_parquet(path)
    elif layout == "coco":
        ids = {name: number for number, name in enumerate(dict(rows))}
        images = [{"id": number, "file_name": name} for name, number in ids.items()]
        annotations = [{"image_id": ids[name], "caption": text} for name, text in rows]
        path.with_suffix(".json").write_text(
            json.dumps({"images": images, "annotations": annotations})
        )
    else:
        form = '<img src="{}" alt="{}">\n' if layout == "html" else "![{1}]({0})\n\n"
        for start in range(0, len(rows), 50):
            tags = (form.format(name, html.escape(text)) for name, text in rows[start : start + 50])
            (folder / f"{start:09}.{layout}").write_text("".join(tags), "utf-8")
