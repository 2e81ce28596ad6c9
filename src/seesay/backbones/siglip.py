"""The pinned SigLIP2 checkpoint: where it comes from, and the photos that it expects."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from seesay.errors import ModelError
from seesay.photos import Photo, PhotoFile, open_photo

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
SIDE = 224  # pixels
GRID = 14  # patches along a side
WIDTH = 768
BLOCKS = 12  # in each tower
POSITIONS = 64  # tokens, with the end token and padding


@dataclass(frozen=True, eq=False)
class PreparedPhoto:
    """A photo decoded and squashed for the image tower; `size` is its own upright width, height."""

    pixels: np.ndarray  # SIDE x SIDE x 3, uint8
    size: tuple[int, int]


def prepare(photo: Photo | PhotoFile | PreparedPhoto) -> PreparedPhoto:
    if isinstance(photo, PreparedPhoto):
        return photo
    image = open_photo(photo, at_least=SIDE * 3 // 2)
    squashed = image.resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return PreparedPhoto(np.asarray(squashed), image.info["full_size"])


def content_key(photo: PhotoFile | PreparedPhoto) -> str:
    """The same for two photos only if they are the same, whatever they are called."""
    if isinstance(photo, PhotoFile):
        return hashlib.sha256(photo.content).hexdigest()
    return hashlib.sha256(repr(photo.size).encode() + photo.pixels.tobytes()).hexdigest()


def fetch(filename: str) -> Path:
    """A file of the checkpoint. The revision is a commit, so a cached file needs no request."""
    import huggingface_hub as hub

    if isinstance(
        cached := hub.try_to_load_from_cache(REPOSITORY, filename, revision=REVISION), str
    ):
        return Path(cached)
    try:
        # This fails at once without a network, where the download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, filename, revision=REVISION))
        return Path(hub.hf_hub_download(REPOSITORY, filename, revision=REVISION))
    except Exception as error:  # The hub's client, its transports and the disk all raise their own.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else None
        raise ModelError(
            f"{REPOSITORY} is not on this machine and could not be downloaded"
            f" ({cause or 'the hub cannot be reached'}): run once with a network connection,"
            " or set HF_HOME to a cache that holds it"
        ) from error
