"""A photo as at most 36 region vectors: a ResNet's grid (equation 1) or a detector's boxes (2)."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import timm
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn.functional import interpolate
from torchvision.models import get_model, get_model_weights, list_models
from torchvision.ops import box_convert, roi_align
from torchvision.transforms.functional import normalize

from seesay.networks.alignve.names import REGIONS
from seesay.networks.pretrained import cache_first, timm_model
from seesay.photos import Photo, PhotoFile, open_photo

GRID = math.isqrt(REGIONS)
LONGEST_SIDE = 500  # Flickr30k's; a larger photo is shrunk to it, and a smaller one left alone
_SHORTEST_SIDE = 32  # one cell of conv5
_LOWEST_SCORE = 0.05  # Faster R-CNN's own floor for a detection
_IMAGENET = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
_WHOLE_PHOTO = [[0.0, 0.0, 1.0, 1.0]]


class Regions(NamedTuple):
    features: Tensor  # regions x channels
    boxes: Tensor  # regions x (left, top, right, bottom), as shares of the photo's sides


def load_pixels(photo: Photo | PhotoFile) -> tuple[np.ndarray, tuple[int, int]]:
    """Height x width x 3 bytes in the photo's own shape, and its full upright width and height."""
    image = open_photo(photo, at_least=LONGEST_SIDE)
    scale = min(1, LONGEST_SIDE / max(image.size))
    width, height = (max(_SHORTEST_SIDE, round(side * scale)) for side in image.size)
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))
    return pixels, image.info["full_size"]


class Extractor(nn.Module):
    """A frozen network. `forward` takes photos x 3 x height x width, from 0 to 1."""

    @torch.no_grad()
    def extract(self, pixels: Sequence[np.ndarray], *, bf16: bool = False) -> list[Regions]:
        """The photos must be of one size: padding would change their features."""
        device = next(self.parameters()).device
        photos = torch.from_numpy(np.stack(pixels)).to(device).permute(0, 3, 1, 2) / 255
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            found = self(photos)
        return [Regions(f.half().cpu().contiguous(), b.float().cpu()) for f, b in found]


class GridExtractor(Extractor):
    """The last map of conv5, resized to 6 x 6."""

    def __init__(self, resnet: nn.Module) -> None:
        super().__init__()
        self.resnet = resnet

    def forward(self, photos: Tensor) -> list[Regions]:
        maps = self.resnet(normalize(photos, *_IMAGENET)).float()
        grids = interpolate(maps, (GRID, GRID), mode="bilinear").flatten(2).mT
        corners = torch.cartesian_prod(torch.arange(GRID), torch.arange(GRID)).flip(1)
        cells = torch.cat([corners, corners + 1], dim=1) / GRID
        return [Regions(grid, cells) for grid in grids]


class RoiExtractor(Extractor):
    """The 36 best boxes, each pooled from the conv5 map of the detector's own ResNet."""

    def __init__(self, detector: nn.Module, conv5: str) -> None:
        super().__init__()
        self.detector = detector
        self._conv5 = conv5

    def detect(self, photos: Tensor) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
        """Each photo's scores and boxes, and the share of the map's sides that the photos fill."""
        raise NotImplementedError

    def forward(self, photos: Tensor) -> list[Regions]:
        with _outputs_of(self.detector.get_submodule(self._conv5)) as outputs:
            detections, filled = self.detect(photos)
        [maps] = outputs
        to_cells = (filled * torch.tensor([maps.shape[3], maps.shape[2]])).repeat(2).to(maps.device)
        regions = []
        for one_map, (scores, boxes) in zip(maps.float(), detections, strict=True):
            best = scores.argsort(descending=True, stable=True)[:REGIONS]
            kept = boxes[best[scores[best] >= _LOWEST_SCORE]].float().clamp(0, 1)
            # With no box the paper has only zeros, and would judge a photo that it never saw.
            kept = kept if len(kept) else kept.new_tensor(_WHOLE_PHOTO)
            pooled = roi_align(one_map[None], [kept * to_cells], 1, aligned=True)
            regions.append(Regions(pooled.flatten(1), kept))
        return regions


class FasterRcnnExtractor(RoiExtractor):
    def __init__(self, detector: nn.Module) -> None:
        super().__init__(detector, "backbone.body.layer4")

    def detect(self, photos: Tensor) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
        # The detector enlarges each photo, then pads it to a multiple of 32 pixels.
        with _outputs_of(self.detector.get_submodule("transform")) as outputs:
            found = self.detector(list(photos))
        [(batch, _)] = outputs
        filled = torch.tensor(batch.image_sizes[0]) / torch.tensor(batch.tensors.shape[2:])
        sides = photos.new_tensor([photos.shape[3], photos.shape[2]] * 2)
        return [(one["scores"], one["boxes"] / sides) for one in found], filled.flip(0)


class DetrExtractor(RoiExtractor):
    def __init__(self, detector: nn.Module) -> None:
        super().__init__(detector, "model.backbone.model.layer4")

    def detect(self, photos: Tensor) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
        found = self.detector(normalize(photos, *_IMAGENET))
        scores = found.logits.float().softmax(-1)[..., :-1].amax(-1)  # the last is "no object"
        boxes = box_convert(found.pred_boxes.float(), "cxcywh", "xyxy")
        return list(zip(scores, boxes, strict=True)), torch.ones(2)


def load_extractor(kind: str, name: str, device: torch.device) -> Extractor:
    """A timm ResNet for "grid"; for "roi", torchvision's Faster R-CNN or a DETR on the hub."""
    extractor = cache_first(name, partial(_build_extractor, kind, name))
    return extractor.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]


def _build_extractor(kind: str, name: str, *, local_files_only: bool) -> Extractor:
    if kind == "grid":
        resnet = timm_model(name, local_files_only=local_files_only, num_classes=0, global_pool="")
        if not isinstance(resnet, timm.models.ResNet):
            raise TypeError("it is not a ResNet")
        return GridExtractor(resnet)
    if name in list_models(include="fasterrcnn_resnet*"):
        weights = get_model_weights(name).DEFAULT
        # torchvision would run any code in the file, so first make sure that it is all tensors.
        weights.get_state_dict(check_hash=True, weights_only=True)
        return FasterRcnnExtractor(get_model(name, weights=weights))
    from transformers import DetrForObjectDetection

    load = partial(DetrForObjectDetection.from_pretrained, use_safetensors=True)
    return DetrExtractor(load(name, local_files_only=local_files_only))


@contextmanager
def _outputs_of(module: nn.Module) -> Iterator[list]:
    outputs: list = []
    with module.register_forward_hook(lambda _module, _inputs, output: outputs.append(output)):
        yield outputs
