"""Telling screenshots, charts, logos and documents, which the heads cannot judge, from pictures."""

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from seesay.backbones.views import PreparedPhoto
from seesay.checking.combining import SeenPhoto
from seesay.checking.folders import GRAPHICS_FILE, HeadFolder, unreadable


class GraphicsDetector:
    """The backbone's own choice among sentences that describe graphics and other pictures."""

    def __init__(self, model: HeadFolder) -> None:
        try:
            self._tensors = load_file(model.path / GRAPHICS_FILE) if model.discerns else None
        except (OSError, SafetensorError) as error:
            raise unreadable(model.path, error) from error

    def see(self, photo: PreparedPhoto, vector: np.ndarray) -> SeenPhoto:
        return SeenPhoto(vector, photo.size, photo.thumbnail, self._is_graphic(vector))

    def _is_graphic(self, photo_vector: np.ndarray) -> bool:
        if self._tensors is None:
            return False
        graphic, other = (
            np.logaddexp.reduce(self._tensors[kind] @ photo_vector) for kind in ("graphic", "other")
        )
        return bool(graphic - other > self._tensors["margin"])
