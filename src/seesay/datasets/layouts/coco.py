"""COCO captions: one JSON file with `images` and `annotations`, joined by id."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from seesay.datasets.captions import caption_text, with_caption
from seesay.datasets.columns import NotPairsError
from seesay.datasets.layouts.copying import Copy
from seesay.datasets.locating import Found, PhotoFinder
from seesay.datasets.pair import Pair
from seesay.datasets.scratch import DiskGroups
from seesay.datasets.tables import cell_text, json_records
from seesay.datasets.tables.rewriting import write_json_object
from seesay.errors import InputError
from seesay.files import stamp_of

_LISTS = ("images", "annotations")


def is_coco(path: Path, text_field: str | None) -> bool:
    if path.suffix.lower() != ".json" or not json_records.has_members(path, _LISTS):
        return False
    first = [
        a for a in islice(json_records.members(path, "annotations"), 100) if isinstance(a, dict)
    ]
    if first and not any((text_field or "caption") in annotation for annotation in first):
        raise NotPairsError(
            f"{path} is a COCO file whose annotations have no {text_field or 'caption'}, only"
            f" {', '.join(first[0])}: use the captions file, or choose one with --text-column"
        )
    return True


@dataclass
class CocoFile:
    path: Path
    source: str
    text_field: str | None
    photos: PhotoFinder

    def stamps(self) -> Iterator[object]:
        yield self.source, stamp_of(self.path)

    def pairs(self) -> Iterator[Pair]:
        for _, pairs in self._by_image():
            yield from pairs

    def export(self, copy: Copy) -> None:
        names: dict[int, str | None] = {}  # by the number of an image that goes or is renamed
        for number, pairs in self._by_image():
            kept = [pair for pair in pairs if copy.keeps(pair)]
            if not kept:
                names[number] = None
            elif name := copy.add_named_photo(kept[0]):
                names[number] = name
        images = (
            {**image, "file_name": names[number]} if number in names else image
            for number, image in self._numbered("images")
            if names.get(number, "") is not None
        )
        annotations = self._annotations(copy)
        members = dict(json_records.top_level(self.path, skip=_LISTS))
        write_json_object(
            copy.target(self.source), {**members, "images": images, "annotations": annotations}
        )

    def _annotations(self, copy: Copy) -> Iterator[Any]:
        field, last_id = self.text_field or "caption", 0
        for number, annotation in self._numbered("annotations"):
            place = self.source, f"annotation {number}"
            if (name := _field(annotation, "id")).isdecimal() and len(name) < 100:
                last_id = max(last_id, int(name))
            if place not in copy.dropped:
                text = copy.captions.get(place)
                yield annotation if text is None else with_caption(annotation, text, field)
        for number, image in self._numbered("images") if copy.captions else ():
            if text := copy.captions.get((self.source, f"image {number}")):  # it had no caption
                last_id += 1
                yield {"id": last_id, "image_id": image.get("id"), field: text}

    def _numbered(self, key: str) -> Iterator[tuple[int, Any]]:
        return enumerate(json_records.members(self.path, key), 1)

    def _by_image(self) -> Iterator[tuple[int, list[Pair]]]:
        groups = DiskGroups()
        for number, image in self._numbered("images"):
            name = _field(image, "file_name") or _field(image, "coco_url")
            groups.add(_sortable(image, "id"), (True, number, name, None))
        for number, annotation in self._numbered("annotations"):
            try:
                text, problem = caption_text(annotation, self.text_field or "caption"), None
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


def _sortable(record: Any, name: str) -> str:
    """An id, padded so that numbers sort in order. Zeros would make a missing id equal to 0."""
    value = _field(record, name)
    return value and value.zfill(20)


def _field(record: Any, name: str) -> str:
    return str(cell_text(record.get(name))) if isinstance(record, dict) else ""
