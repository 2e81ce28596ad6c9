"""The paper's figure 1: a visual encoder, a text encoder, and a classifier that relates them."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from seesay.networks.alignve import classifiers, encoders
from seesay.networks.alignve.classifiers import Masked
from seesay.networks.alignve.names import design_of
from seesay.networks.alignve.ragged import Ragged

WIDTH = 300  # the paper's `d`, which equation 11 ties to GloVe's width

_Encoder = Callable[[int, int], nn.Module]
_ENCODERS: dict[str, tuple[_Encoder, _Encoder]] = {
    "att-enc": (encoders.att_enc, encoders.positioned_att_enc),
    "mlp-gru": (encoders.mlp, encoders.Gru),
    "top-down": (encoders.unit_projection, encoders.Gru),
    "eve": (encoders.self_attended, encoders.self_attended_gru),
}
_CLASSIFIERS: dict[str, Callable[[int], nn.Module]] = {
    "alignve": classifiers.Alignment,
    "coattention": classifiers.CoAttention,
    "top-down": classifiers.TopDown,
    "eve": classifiers.TextImageAttention,
    "rlstm": classifiers.RereadLstm,
    "iin": classifiers.Interaction,
    "hypothesis-only": classifiers.HypothesisOnly,
}


class Inputs(NamedTuple):
    photos: Ragged | None  # each photo's region features, once however many rows it has
    photo_of_row: Tensor
    sentences: Ragged  # each row's word vectors


class Network(nn.Module):
    """`channels` is the width of a region's features, and `word_width` that of a word vector."""

    def __init__(self, name: str, channels: int, word_width: int, width: int = WIDTH) -> None:
        super().__init__()
        self.shape = {"name": name, "channels": channels, "word_width": word_width, "width": width}
        self.name, design = name, design_of(name)
        visual, textual = _ENCODERS[design.encoders]
        self.visual = visual(channels, width) if design.regions else None
        self.textual = textual(word_width, width)
        self.classifier = _CLASSIFIERS[design.classifier](width)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Logits (rows x 3) and the alignment (rows x regions x words)."""
        premise = None
        if self.visual is not None:
            photos, rows = self.visual(inputs.photos), inputs.photo_of_row
            premise = Masked(photos.padded().index_select(0, rows), photos.mask[rows])
        sentences = self.textual(inputs.sentences)
        return self.classifier(premise, Masked(sentences.padded(), sentences.mask))
