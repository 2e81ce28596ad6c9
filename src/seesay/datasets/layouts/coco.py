"""COCO captions: one JSON file with `images` and `annotations`, joined by id."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from seesay.datasets.captions import caption_patch, caption_text
from seesay.datasets.columns import NotPairsError
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.locating import Found, PhotoFinder
from seesay.datasets.pair import UNREADABLE, Pair
from seesay.datasets.scratch import DiskDict, DiskGroups
from seesay.datasets.tables import cell_text, json_records
from seesay.datasets.tables.patches import APPEND
from seesay.datasets.tables.rewriting import patched_document, write_text
from seesay.datasets.tables.text import TextFile
from seesay.errors import InputError
from seesay.files import stamp_of


def is_coco(text: TextFile, text_field: str | None) -> bool:
    if not json_records.has_members(text, ("images", "annotations")):
        return False
    first = [
        r.value for r in islice(_records(text, "annotations"), 100) if isinstance(r.value, dict)
    ]
    if first and not any((text_field or "caption") in annotation for annotation in first):
        raise NotPairsError(
            f"{text.path} is a COCO file whose annotations have no {text_field or 'caption'}, only"
            f" {', '.join(first[0])}: use the captions file, or choose one with --text-column"
        )
    return True


@dataclass
class CocoFile:
    text: TextFile
    source: str
    text_field: str
    photos: PhotoFinder

    def stamps(self) -> Iterator[object]:
        yield self.source, stamp_of(self.text.path)

    def pairs(self) -> Iterator[Pair]:
        for _, pairs in self._by_image():
            yield from pairs

    def export(self, copy: Copy) -> None:
        if copy.drops(self.source, UNREADABLE):
            return copy.leave_out(self.source)
        copy.keep(self.source)
        try:
            patch = {"images": self._images_patch(copy), "annotations": self._notes_patch(copy)}
        except InputError:  # it gave no pairs, so there is nothing to change
            return None
        if any(patch.values()):
            pieces = partial(patched_document, self.text, patch)
            write_text(self.text, pieces, copy.target(self.source), copy.notes.append)

    def _images_patch(self, copy: Copy) -> DiskDict:
        patch = DiskDict()
        for number, pairs in self._by_image():
            image, photo = pairs[0].image, pairs[0].photo
            if number and not any(map(copy.keeps, pairs)):
                patch[number - 1] = None
                copy.release_photos(pairs[0])
            elif photo and (name := copy.keep_named(image or "", photo.path, self.photos.home)):
                patch[number - 1] = {"file_name": name}
        return patch

    def _notes_patch(self, copy: Copy) -> DiskDict:
        patch, last_id, added = DiskDict(), 0, []
        for number, annotation, *_ in _records(self.text, "annotations"):
            if (name := _field(annotation, "id")).isdecimal() and len(name) < 100:
                last_id = max(last_id, int(name))
            if (text := copy.change(self.source, f"annotation {number}")) != "":
                patch[number - 1] = text and caption_patch(annotation, text, self.text_field)
        for number, image, *_ in _records(self.text, "images"):
            if text := copy.change(self.source, f"image {number}"):  # it had no caption
                last_id += 1
                added.append({"id": last_id, "image_id": image.get("id"), self.text_field: text})
        if added:
            patch[APPEND] = added
        return patch

    def _by_image(self) -> Iterator[tuple[int, list[Pair]]]:
        groups = DiskGroups()
        for number, image, *_ in _records(self.text, "images"):
            name = _field(image, "file_name") or _field(image, "coco_url")
            groups.add(_sortable(image, "id"), (True, number, name, None))
        for number, annotation, problem, _ in _records(self.text, "annotations"):
            try:
                text = None if problem else caption_text(annotation, self.text_field)
            except InputError:
                text, problem = None, "the annotation has no caption"
            groups.add(_sortable(annotation, "image_id"), (False, number, text, problem))
        for group in groups:
            images = [(number, name) for is_image, number, name, _ in group if is_image]
            number, name = images[0] if images else (0, "")
            if len({name for _, name in images}) == 1:
                photo, fault, is_lasting = self.photos.find(name)
            else:
                photo, fault, is_lasting = Found(None, f"{len(images)} images have its image_id")
            captions: list[Any] = [
                (f"annotation {n}", *rest) for is_image, n, *rest in group if not is_image
            ]
            pairs = [
                Pair(self.source, place, name or None, text, photo, problem or fault, is_lasting)
                for place, text, problem in captions or [(f"image {number}", None, None)]
            ]
            yield number, pairs


def _records(text: TextFile, key: str) -> Iterator[json_records.JsonRecord]:
    return json_records.records(text, json_records.JsonShape("wrapped", key))


def _sortable(record: Any, name: str) -> str:
    """An id, padded so that numbers sort in order. Zeros would make a missing id equal to 0."""
    value = _field(record, name)
    return value and value.zfill(20)


def _field(record: Any, name: str) -> str:
    return str(cell_text(record.get(name))) if isinstance(record, dict) else ""
