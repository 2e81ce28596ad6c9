"""The sentences by which the backbone tells graphics, which are not judged, from other pictures."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from seesay.training.head.features import FeatureCache

_GRAPHICS = """a screenshot of a web page, a screenshot of an app,
a screenshot of a software window,
a screenshot of source code, a screenshot of a chat, a user interface with buttons and menus,
a wireframe of a web page, a web form, a bar chart, a line chart, a pie chart, a scatter plot,
a graph with axes, a heat map plot, a table of numbers, a diagram with boxes and arrows,
a flow chart, an infographic, a presentation slide, a technical drawing, a map, a company logo,
a logo with text, a flat icon, a simple geometric shape, a badge with text, a banner with text,
a scanned document, a page of text, a printed form, a receipt, a mathematical formula, a qr code"""
_OTHERS = """a photo, a photo of a person, a photo of people, a photo of an animal, a photo of food,
a photo of a room, a photo of a street, a photo of a vehicle, a photo of a building,
a landscape photo,
a close-up photo, a black and white photo, a blurry photo, a dark photo, a collage of photos,
a photo of a street sign, a photo of a stop sign, a photo of a clock, a photo of a shop front,
a photo of a laptop on a desk, a photo of a phone, a photo of a television, a photo of books,
a product photo on a white background, a photo of an object, a photo of the sky, a photo of a sport,
a photo of a plane in the sky, a photo of a texture, a painting, an anime illustration,
a digital painting of a character, a cartoon of an animal, a 3d render, a still from a film,
a plain grey image, a plain white image, a plain black image, a solid colour"""
_SHARPNESS = 112.669  # SigLIP2's own scale from cosines to logits
_FALSE_ALARMS = 0.002  # the share of training photos that may be taken for graphics


def fit_graphics(photos: Sequence[Path], features: FeatureCache) -> bytes:
    """The content of a model's graphics file. No graphic is trained on, only described."""
    graphic, other = (
        _SHARPNESS * features.texts(re.split(r",\s", texts)).astype(np.float32)
        for texts in (_GRAPHICS, _OTHERS)
    )
    vectors = np.stack([features.photo(key)[0] for key in features.add_photos(photos)]).T
    leads = np.logaddexp.reduce(graphic @ vectors) - np.logaddexp.reduce(other @ vectors)
    margin = np.array(np.quantile(leads, 1 - _FALSE_ALARMS), np.float32)
    return save({"graphic": graphic, "other": other, "margin": margin})
