"""TEMPORARY: names that other modules still import."""

from seesay.backbones.configs import SIGLIP2
from seesay.backbones.views import PreparedPhoto, Views, content_key  # noqa: F401

REPOSITORY, REVISION = SIGLIP2.repository, SIGLIP2.revision
SIDE, GRID, WIDTH = SIGLIP2.side, SIGLIP2.grid, SIGLIP2.width
prepare = Views().prepare
