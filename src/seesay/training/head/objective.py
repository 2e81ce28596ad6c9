"""The default head's loss, and its predictions on tabulated rows."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from seesay.training.head.rows import Rows

BATCH = 128
_FAULT_WEIGHT = 0.5
# Contradicting a true caption gets good data thrown away, so it costs more than leaving it unclear.
_FALSE_ALARM_WEIGHT = 3.0


def surprise(logits: Tensor, allowed: Tensor) -> Tensor:
    """Cross-entropy for each row, where any of the allowed answers counts as right."""
    return -logits.log_softmax(1).masked_fill(~allowed, -1e4).logsumexp(1)


def batch_loss(reader: nn.Module, rows: Rows, batch: Tensor) -> Tensor:
    """Divided by BATCH, not by the batch's size, so that rare lengths weigh no more than others."""
    sources = torch.from_numpy(rows.sources[batch.numpy()])
    edits, drawn = torch.where(sources >= 0)[0], len(batch)
    batch = torch.cat([batch, sources[edits]])
    logits, fault_logits = reader(*rows.inputs(batch))
    allowed, faults = rows.allowed[batch], rows.faults[batch, : fault_logits.shape[1]]
    has_fault = faults.any(1)
    each_word = binary_cross_entropy_with_logits(fault_logits, faults.float(), reduction="none")
    of_words = each_word.mean(1)[has_fault | allowed[:, 0]].sum()
    of_suspect = surprise(fault_logits, faults)[has_fault].sum()
    captions = logits[torch.from_numpy(np.isin(rows.kinds[batch.numpy()], ("caption", "source")))]
    of_alarms = surprise(captions, torch.tensor([True, True, False])).sum()
    support = logits[:, 0] - logits[:, 1:].logsumexp(1)
    of_order = softplus(2 * (support[edits] - support[drawn:])).sum() / 2  # An edit must lose.
    extra = of_order + _FAULT_WEIGHT * (of_words + of_suspect) + _FALSE_ALARM_WEIGHT * of_alarms
    return (surprise(logits, allowed).sum() + extra) / BATCH


@torch.no_grad()
def predict(reader: nn.Module, rows: Rows) -> Tensor:
    """Rows x 3 logits."""
    logits = torch.empty(len(rows.examples), 3)
    for batch in rows.batches(np.arange(len(logits)), 4 * BATCH):
        logits[batch] = reader(*rows.inputs(batch))[0]
    return logits


def score(reader: nn.Module, rows: Rows) -> tuple[float, float]:
    """Loss and accuracy, as the training loop's validation."""
    logits = predict(reader, rows)
    right = rows.allowed.gather(1, logits.argmax(1, keepdim=True))
    return surprise(logits, rows.allowed).mean().item(), right.float().mean().item()
