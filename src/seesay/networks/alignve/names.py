"""Every model of the paper as a choice of blocks, by name. Listing them needs no PyTorch."""

from typing import Literal, NamedTuple

from seesay.errors import InputError

RESNET = "resnet101.tv_in1k"
DETECTOR = "fasterrcnn_resnet50_fpn"
VECTORS = "glove.840B.300d.txt"
REGIONS = 36  # the paper's `m`


class Design(NamedTuple):
    regions: Literal["grid", "roi"] | None
    encoders: Literal["att-enc", "mlp-gru", "top-down", "eve"]
    classifier: str


DESIGNS = {
    "td": Design("grid", "top-down", "top-down"),
    "butd": Design("roi", "top-down", "top-down"),
    "eve-image": Design("grid", "eve", "eve"),
    "eve-roi": Design("roi", "eve", "eve"),
    "hypothesis-only": Design(None, "att-enc", "hypothesis-only"),
}
for _regions in ("grid", "roi"):
    for _family in ("alignve", "rlstm", "iin"):
        DESIGNS[f"{_family}-{_regions}"] = Design(_regions, "att-enc", _family)
        DESIGNS[f"{_family}-{_regions}-mlp-gru"] = Design(_regions, "mlp-gru", _family)
    DESIGNS[f"alignve-{_regions}-coattention"] = Design(_regions, "att-enc", "coattention")


def design_of(name: str) -> Design:
    if name not in DESIGNS:
        raise InputError(f"{name!r} is not one of the paper's models: {', '.join(sorted(DESIGNS))}")
    return DESIGNS[name]
