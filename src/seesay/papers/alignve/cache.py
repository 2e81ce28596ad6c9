"""Region features on disk: each photo is extracted once, and only a batch is ever in memory."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
import torch
from safetensors.torch import load, save

from seesay.backbones.backbone import batches
from seesay.console import progress
from seesay.files import replacing
from seesay.networks.alignve.regions import Regions, load_extractor, load_pixels

_BATCH = 8


@dataclass(frozen=True)
class RegionCache:
    """One file a photo, named by the photo's content, so a killed run loses one batch at most."""

    folder: Path
    kind: str
    extractor: str
    bf16: bool = False

    def add(self, photos: Iterable[Path], device: torch.device) -> dict[Path, Path]:
        """Extract the photos that are new, and return each one's file for `read_regions`."""
        name = f"{self.kind}-{quote(self.extractor, safe='')}-{'bf16' if self.bf16 else 'fp32'}"
        files = {
            photo: self.folder / name / hashlib.sha256(photo.read_bytes()).hexdigest()
            for photo in dict.fromkeys(photos)
        }
        missing = {photo for photo, file in files.items() if not file.exists()}
        if not missing:
            return files
        extractor = load_extractor(self.kind, self.extractor, device)
        description = f"Running {self.extractor} on {len(missing):,} photos"
        # Rounding depends on a batch's size, so a resumed run must form the same batches.
        work = [batch for batch in batches(files, _BATCH) if missing.intersection(batch)]
        for batch in progress(work, description):
            by_size: defaultdict[tuple[int, ...], dict[Path, np.ndarray]] = defaultdict(dict)
            for photo in batch:
                pixels, _ = load_pixels(photo)
                by_size[pixels.shape][photo] = pixels
            for alike in filter(missing.intersection, by_size.values()):
                found = extractor.extract(list(alike.values()), bf16=self.bf16)
                for photo, regions in zip(alike, found, strict=True):
                    if not files[photo].exists():
                        with replacing(files[photo]) as partial:
                            partial.write_bytes(save(regions._asdict()))
        return files


def read_regions(file: Path) -> Regions:
    return Regions(**load(file.read_bytes()))
