"""The heads' loss, and their predictions on tabulated rows."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, kl_div, softplus

from seesay.checking.engines import QUICK_SHARE
from seesay.networks.head import filled
from seesay.training.head.rows import Rows

BATCH = 128
_FAULT_WEIGHT = 0.5
# Contradicting a true caption gets good data thrown away, so a doubt about a text that may be true
# should be called unclear. This weighs only how a doubt is named, not how likely it is.
_FALSE_ALARM_WEIGHT = 4.0
_LABELLED_BY_PEOPLE = ("snli", "stand-in", "own")

# From rows' indexes to their labels' logits and their words' logits of being at fault.
Read = Callable[[Tensor], tuple[Tensor, Tensor]]


def reading(reader: torch.nn.Module, rows: Rows) -> Read:
    def read(batch: Tensor) -> tuple[Tensor, Tensor]:
        logits, fault_logits = reader(*rows.inputs(batch))
        return logits if rows.prior is None else logits + rows.prior[batch], fault_logits

    return read


def after_quick_look(quick: torch.nn.Module, rows: Rows) -> Rows:
    """The rows with what the quick look adds to the second look's logits."""
    return replace(rows, prior=QUICK_SHARE * predict(reading(quick, rows), rows))


def cross_entropy(logits: Tensor, allowed: Tensor) -> Tensor:
    """For each row, where any of the allowed answers counts as right."""
    return -logits.log_softmax(1).masked_fill(~allowed, -1e4).logsumexp(1)


def batch_loss(read: Read, rows: Rows, drawn: Tensor) -> Tensor:
    """An edit brings its true source along. Divided by BATCH, so that each row weighs the same."""
    sources = torch.from_numpy(rows.sources[drawn.numpy()])
    edits = torch.where(sources >= 0)[0]
    batch, places = torch.cat([drawn, sources[edits]]).unique(return_inverse=True)
    logits, fault_logits = (output.cpu()[places] for output in read(batch))
    batch = batch[places]
    allowed = rows.allowed[batch]

    support = logits[:, 0] - logits[:, 1:].logsumexp(1)
    of_order = (
        softplus(2 * (support[edits] - support[len(drawn) :])).sum() / 2
    )  # An edit must lose.
    by_rule = torch.from_numpy(~np.isin(rows.kinds[batch.numpy()], _LABELLED_BY_PEOPLE))
    of_alarms = softplus(logits[:, 2] - logits[:, 1])[allowed[:, 0] & by_rule].sum()
    of_labels = cross_entropy(logits, allowed).sum()
    if rows.taught is not None:
        of_labels += kl_div(logits.log_softmax(1), rows.taught[batch], reduction="sum")
    of_words = _fault_loss(fault_logits, rows, batch)
    return (
        of_labels + of_order + _FAULT_WEIGHT * of_words + _FALSE_ALARM_WEIGHT * of_alarms
    ) / BATCH


def _fault_loss(logits: Tensor, rows: Rows, batch: Tensor) -> Tensor:
    lengths, faults = torch.from_numpy(rows.lengths)[batch], rows.faults[batch, : logits.shape[1]]
    logits, has_fault = logits.masked_fill(~filled(logits, lengths), -1e4), faults.any(1)
    each_word = binary_cross_entropy_with_logits(logits, faults.float(), reduction="none")
    of_words = (each_word.sum(1) / lengths)[has_fault | rows.allowed[batch, 0]].sum()
    return of_words + cross_entropy(logits, faults)[has_fault].sum()


@torch.no_grad()
def predict(read: Read, rows: Rows, batches: Iterable[Tensor] | None = None) -> Tensor:
    """Rows x 3 logits."""
    logits = torch.zeros(len(rows.examples), 3)
    for batch in batches or rows.batches(np.arange(len(logits)), 4 * BATCH):
        logits[batch] = read(batch)[0].cpu()
    return logits


def score(logits: Tensor, allowed: Tensor) -> tuple[float, float]:
    """Loss and accuracy, as the training loop's validation."""
    right = allowed.gather(1, logits.argmax(1, keepdim=True))
    return cross_entropy(logits, allowed).mean().item(), right.float().mean().item()
