"""Blocks that relate an encoded premise to an encoded hypothesis.

Each returns logits (rows x 3) and how strongly each region goes with each word (rows x m x n).
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

CLASSES = 3
POOLED = 15, 10  # regions x words: the paper gives only the product, 150
_ATTENTION = 64  # the inner width of rLSTM's attention
_CHANNELS, _BLOCKS = 32, 2  # of IIN's ResNet


class Masked(NamedTuple):
    values: Tensor  # rows x longest x d, with zeros for padding
    mask: Tensor  # rows x longest

    def mean(self) -> Tensor:
        return self.values.sum(1) / self.mask.sum(1, keepdim=True)

    def last(self) -> Tensor:
        return self.values[torch.arange(len(self.values)), self.mask.sum(1) - 1]

    def attend(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """The sum of the items weighted by the softmax of their scores, and those weights."""
        weights = scores.masked_fill(~self.mask, -torch.inf).softmax(1)
        return (weights[:, None] @ self.values)[:, 0], weights


class Alignment(nn.Module):
    """Equations 15 to 19."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.classify = nn.Linear(2 * POOLED[0] * POOLED[1], CLASSES)
        nn.init.zeros_(self.classify.weight)  # Products reach `width`: random logits would be huge.

    def forward(self, premise: Masked, hypothesis: Masked) -> tuple[Tensor, Tensor]:
        with torch.autocast(premise.values.device.type, enabled=False):
            alignment = premise.values.float() @ hypothesis.values.float().mT
            pooled = adaptive_pools(alignment, premise.mask, hypothesis.mask)
            return self.classify(torch.cat(pooled, dim=1).flatten(1)), alignment


def adaptive_pools(matrix: Tensor, regions: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
    """PyTorch's adaptive average and max pooling, of each row's own unpadded matrix."""
    down, across = _windows(regions, POOLED[0]), _windows(words, POOLED[1])
    average = (
        (down / down.sum(2, keepdim=True)) @ matrix @ (across / across.sum(2, keepdim=True)).mT
    )
    return average, _window_max(_window_max(matrix, down).mT, across).mT


def _windows(mask: Tensor, count: int) -> Tensor:
    """Rows x count x longest. Window i spans floor(i n / count) to ceil((i + 1) n / count)."""
    length = mask.sum(1)[:, None, None]
    window = torch.arange(count, device=mask.device)[:, None]
    item = torch.arange(mask.shape[1], device=mask.device)
    return ((item + 1) * count > window * length) & (item * count < (window + 1) * length)


def _window_max(matrix: Tensor, windows: Tensor) -> Tensor:
    return torch.where(windows[..., None], matrix[:, None], -torch.inf).amax(2)


class CoAttention(nn.Module):
    """Parallel co-attention (Lu et al., 2016), in place of the alignment matrix."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.affinity = nn.Linear(width, width, bias=False)
        self.regions, self.words = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.region_score, self.word_score = (nn.Linear(width, 1, bias=False) for _ in range(2))
        self.classify = nn.Linear(width, CLASSES)

    def forward(self, premise: Masked, hypothesis: Masked) -> tuple[Tensor, Tensor]:
        # Without biases, padding stays zero through these products.
        affinity = (premise.values @ self.affinity(hypothesis.values).mT).tanh()
        regions, words = self.regions(premise.values), self.words(hypothesis.values)
        seen, _ = premise.attend(self.region_score((regions + affinity @ words).tanh())[..., 0])
        said, _ = hypothesis.attend(self.word_score((words + affinity.mT @ regions).tanh())[..., 0])
        return self.classify(seen + said), affinity


class GatedTanh(nn.Linear):
    def __init__(self, width: int) -> None:
        super().__init__(width, 2 * width)

    def forward(self, values: Tensor) -> Tensor:
        value, gate = super().forward(values).chunk(2, dim=-1)
        return value.tanh() * gate.sigmoid()


class TextImageAttention(nn.Module):
    """EVE (Xie et al., 2019): the last text state attends to regions; the two are multiplied."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.seen, self.said = GatedTanh(width), GatedTanh(width)
        self.classify = nn.Sequential(GatedTanh(width), nn.Linear(width, CLASSES))

    def scores(self, regions: Tensor, sentence: Tensor) -> Tensor:
        return (regions @ sentence[..., None])[..., 0] / sentence.shape[1] ** 0.5

    def forward(self, premise: Masked, hypothesis: Masked) -> tuple[Tensor, Tensor]:
        sentence = hypothesis.last()
        seen, weights = premise.attend(self.scores(premise.values, sentence))
        logits = self.classify(self.seen(seen) * self.said(sentence))
        return logits, weights[..., None] * hypothesis.mask[:, None]


class TopDown(TextImageAttention):
    """TD and BUTD (Anderson et al., 2018): the same, with additive attention."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.query, self.score = nn.Linear(width, width), nn.Linear(width, 1, bias=False)

    def scores(self, regions: Tensor, sentence: Tensor) -> Tensor:
        return self.score((regions + self.query(sentence)[:, None]).tanh())[..., 0]


class RereadLstm(nn.Module):
    """rLSTM (Sha et al., 2016): the premise is attended to again at each word of the hypothesis."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.cell = nn.LSTMCell(2 * width, width)
        self.keys, self.query = nn.Linear(width, _ATTENTION), nn.Linear(2 * width, _ATTENTION)
        self.score, self.classify = nn.Linear(_ATTENTION, 1, bias=False), nn.Linear(width, CLASSES)

    def forward(self, premise: Masked, hypothesis: Masked) -> tuple[Tensor, Tensor]:
        keys = self.keys(premise.values)
        output = memory = torch.zeros_like(hypothesis.values[:, 0])
        outputs, attention = [], []
        for word in hypothesis.values.unbind(1):
            query = self.query(torch.cat([word, memory], dim=1))[:, None]
            seen, weights = premise.attend(self.score((keys + query).tanh())[..., 0])
            output, memory = self.cell(torch.cat([word, seen], dim=1), (output, memory))
            outputs.append(output)
            attention.append(weights)
        read = Masked(torch.stack(outputs, dim=1) * hypothesis.mask[..., None], hypothesis.mask)
        return self.classify(read.mean()), torch.stack(attention, dim=2)


class Interaction(nn.Module):
    """IIN (Gong et al., 2018): a ResNet reads the element-wise products of all regions and words.

    It has no batch normalisation, through which rows and their padding would affect each other.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, _CHANNELS)
        convolutions = (nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1) for _ in range(2 * _BLOCKS))
        self.convolutions = nn.ModuleList(convolutions)
        self.classify = nn.Linear(_CHANNELS, CLASSES)

    def forward(self, premise: Masked, hypothesis: Masked) -> tuple[Tensor, Tensor]:
        # The first, 1 x 1 convolution, without ever holding the m x n x d interaction space.
        weighted = hypothesis.values[:, :, None] * self.narrow.weight  # rows x n x channels x d
        narrowed = (premise.values @ weighted.flatten(1, 2).mT).unflatten(2, (-1, _CHANNELS))
        mask = (premise.mask[:, :, None] & hypothesis.mask[:, None])[:, None]
        maps = (narrowed + self.narrow.bias).permute(0, 3, 1, 2) * mask  # rows x channels x m x n
        for first, second in zip(self.convolutions[::2], self.convolutions[1::2], strict=True):  # type: ignore[call-overload]
            maps = (maps + second(first(maps).relu() * mask)).relu() * mask
        return self.classify(maps.sum((2, 3)) / mask.sum((2, 3))), maps.mean(1)


class HypothesisOnly(nn.Module):
    """The control that never sees the photo: average and max pooling over the words."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.classify = nn.Linear(2 * width, CLASSES)

    def forward(self, premise: None, hypothesis: Masked) -> tuple[Tensor, Tensor]:
        most = hypothesis.values.masked_fill(~hypothesis.mask[..., None], -torch.inf).amax(1)
        logits = self.classify(torch.cat([hypothesis.mean(), most], dim=1))
        return logits, torch.zeros_like(hypothesis.mask[:, None], dtype=logits.dtype)
