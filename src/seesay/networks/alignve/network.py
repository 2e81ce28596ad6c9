"""The paper's figure 1: a visual encoder, a text encoder, and a classifier that relates them."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from seesay.networks.alignve import classifiers, encoders
from seesay.networks.alignve.classifiers import Masked
from seesay.networks.alignve.names import REGIONS, design_of
from seesay.networks.alignve.ragged import Ragged

WIDTH = 300  # the paper's `d`, which equation 11 ties to GloVe's width

_Encoder = Callable[..., nn.Module]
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
    """The defaults are the paper's.

    Args:
        channels: The width of a region's features.
        word_width: The width of a word vector.
        attention: The kind in AttEnc, for the models that have it.
        pad_regions: Fill a detector's regions up to 36 with zero vectors (section III-A2).
    """

    def __init__(
        self,
        name: str,
        channels: int,
        word_width: int,
        width: int = WIDTH,
        *,
        attention: encoders.AttentionKind = "paper",
        pad_regions: bool = True,
    ) -> None:
        super().__init__()
        self.config = {
            "name": name,
            "channels": channels,
            "word_width": word_width,
            "width": width,
            "attention": attention,
            "pad_regions": pad_regions,
        }
        self.name, design = name, design_of(name)
        self._pads = pad_regions and design.regions == "roi"
        visual, textual = _ENCODERS[design.encoders]
        options = {"attention": attention} if design.encoders == "att-enc" else {}
        self.visual = visual(channels, width, **options) if design.regions else None
        self.textual = textual(word_width, width, **options)
        self.classifier = _CLASSIFIERS[design.classifier](width)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Logits (rows x 3) and the alignment (rows x the regions given x words)."""
        photos, rows, premise, given = inputs.photos, inputs.photo_of_row, None, None
        if self.visual is not None and photos is not None:
            given = photos.mask.shape[1]
            seen = self.visual(photos.filled_to(REGIONS) if self._pads else photos)
            premise = Masked(seen.padded().index_select(0, rows), seen.mask[rows])
        sentences = self.textual(inputs.sentences)
        logits, alignment = self.classifier(premise, Masked(sentences.padded(), sentences.mask))
        return logits, alignment[:, :given]
