import numpy as np
import pytest
import timm
import torch
from torchvision.models.detection import FasterRCNN, fasterrcnn_resnet50_fpn
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

from seesay.errors import ModelError
from seesay.networks.alignve import names, regions
from seesay.networks.alignve.regions import load_extractor, load_pixels

CPU = torch.device("cpu")


def test_a_photo_keeps_its_shape_and_is_only_ever_shrunk():
    for size, expected in (((1000, 2000), (250, 500)), ((90, 60), (90, 60)), ((1, 1), (32, 32))):
        pixels, full_size = load_pixels(np.zeros(size, np.uint8))
        assert (pixels.shape, full_size) == ((*expected, 3), size[::-1])


def test_grid_cells_lie_where_their_boxes_say():
    pixels = np.zeros((60, 120, 3), np.uint8)
    pixels[10:20, 80:100] = 255
    [(features, boxes)] = regions.GridExtractor(torch.nn.Conv2d(3, 8, 1)).extract([pixels])
    odd_one = (features - features[0]).abs().sum(1).argmax()
    assert features.shape == (36, 8)
    assert (boxes[odd_one] * torch.tensor([120, 60] * 2)).round().tolist() == [80, 10, 100, 20]


def test_detr_finds_the_cat(samples):
    detr = load_extractor("roi", "facebook/detr-resnet-50", CPU)
    cat, _ = load_pixels(samples / "chelsea.png")
    pixels = np.full((200, 320, 3), 255, np.uint8)
    pixels[100:, 169:] = cat[::3, ::3]
    [(features, boxes)] = detr.extract([pixels])
    assert features.shape[1] == 2048 and len(features) == len(boxes) <= 36
    np.testing.assert_allclose(boxes[0], [169 / 320, 0.5, 1, 1], atol=0.1)


@pytest.mark.parametrize("found", [0, 3, 50])
def test_faster_rcnn_gives_its_best_boxes_pooled_from_conv5(found):
    """An untrained detector, given known boxes and a conv5 map that holds each cell's position."""
    backbone = resnet_fpn_backbone(backbone_name="resnet18", weights=None)
    detector = FasterRCNN(backbone, 2, min_size=270, rpn_post_nms_top_n_test=5).eval()
    scores = torch.linspace(0.1, 0.9, found)
    boxes = torch.tensor([40.0, 20, 80, 50]) + torch.arange(found)[:, None] / 2

    def positions(_module, _inputs, maps):
        maps[0, 0], maps[0, 1] = torch.arange(maps.shape[3]), torch.arange(maps.shape[2])[:, None]

    def known_boxes(_module, _inputs, detections):
        detections[0].update(scores=scores, boxes=boxes)

    backbone.body.layer4.register_forward_hook(positions)
    detector.register_forward_hook(known_boxes)
    extractor = regions.FasterRcnnExtractor(detector)
    [(features, kept)] = extractor.extract([np.zeros((90, 150, 3), np.uint8)])
    best = boxes[-1] if found else torch.tensor([0.0, 0, 150, 90])
    assert features.shape == (min(max(found, 1), 36), 512)
    np.testing.assert_allclose(kept[0] * torch.tensor([150, 90] * 2), best, atol=1e-3)
    centre = (best[:2] + best[2:]) / 2 * 3 / 32 - 0.5  # enlarged threefold; a cell is 32 pixels
    np.testing.assert_allclose(features[0, :2], centre, atol=0.02)


def test_the_presets_name_real_weights_and_the_detectors_are_read_as_tensors_first(monkeypatch):
    assert timm.is_model_pretrained(names.RESNET) and names.RESNET.startswith("resnet101")
    with torch.device("meta"):
        untrained = fasterrcnn_resnet50_fpn(weights_backbone=None).state_dict()
    stand_in = {k: torch.ones(v.shape) for k, v in untrained.items() if "num_batches" not in k}
    reads = []

    def download(url, **options):
        reads.append(options.get("weights_only"))
        return dict(stand_in)

    monkeypatch.setattr("torchvision.models._api.load_state_dict_from_url", download)
    assert isinstance(load_extractor("roi", names.DETECTOR, CPU), regions.FasterRcnnExtractor)
    assert reads[0] is True


def test_an_unknown_network_is_one_line():
    with pytest.raises(ModelError, match=r"^cannot load resnet7: [^\n]+$"):
        load_extractor("grid", "resnet7", CPU)
