"""Making a trained reader's probabilities honest on dev rows, and its false alarms rare."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from seesay.networks.head import Reader
from seesay.training.head.objective import cross_entropy
from seesay.training.head.rows import Rows


@torch.no_grad()
def calibrate(
    reader: Reader, logits: Tensor, dev: Rows, kinds: Sequence[str], false_alarms: float | None
) -> None:
    """Fold a temperature and a bias for each label into the reader, which gave these `logits`.

    They are fitted on the rows of these `kinds`. The bias of "contradicted" is then lowered, if
    need be, until it takes no more than the share `false_alarms` of true captions.
    """
    logits, fitted = logits.double(), torch.from_numpy(np.isin(dev.kinds, kinds))
    prior = torch.zeros_like(logits) if dev.prior is None else dev.prior

    def loss(settings: np.ndarray) -> float:
        adjusted = (logits * settings[0] + prior)[fitted] + torch.tensor([0, *settings[1:]])
        return cross_entropy(adjusted, dev.allowed[fitted]).mean().item()

    scale, *rest = minimize(loss, [1.0, 0.0, 0.0], bounds=[(0.3, 3), (-2, 2), (-2, 2)]).x
    biases = torch.tensor([0, *rest])
    if false_alarms is not None:
        true = (logits * scale + prior)[dev.kinds == "caption"] + biases
        margins = true[:, 2] - true[:, :2].amax(1)
        biases[2] -= margins.quantile(1 - false_alarms).clamp(min=0)
    last = reader.verdict[-1]
    last.get_parameter("weight").mul_(scale)
    last.get_parameter("bias").mul_(scale).add_(biases)
