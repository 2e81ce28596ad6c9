"""Making a trained reader's probabilities honest on dev rows, and its false alarms rare."""

import numpy as np
import torch
from scipy.optimize import minimize

from seesay.networks.head import Reader
from seesay.training.head.objective import predict, surprise
from seesay.training.head.rows import Rows


@torch.no_grad()
def calibrate(reader: Reader, dev: Rows, false_alarms: float | None) -> None:
    """Fold a temperature, a lean to "unclear" and a bar for "contradicted" into the last layer.

    The first two are fitted on the rows that people labelled. The bar is then set where the share
    `false_alarms` of true captions is contradicted.
    """
    logits, labelled = predict(reader, dev).double(), np.flatnonzero(dev.kinds == "snli")

    def loss(settings: np.ndarray) -> float:
        scale, lean = settings
        adjusted = logits[labelled] * scale + torch.tensor([0, lean, 0], dtype=torch.double)
        return surprise(adjusted, dev.allowed[labelled]).mean().item()

    scale, lean = minimize(loss, [1.0, 0.0], bounds=[(0.3, 3), (-1, 1)]).x
    shifts = torch.tensor([0, lean, 0], dtype=torch.double)
    if false_alarms is not None:
        true = logits[dev.kinds == "caption"] * scale + shifts
        margins = true[:, 2] - true[:, :2].amax(1)
        shifts[2] -= margins.quantile(1 - false_alarms)
    last = reader.verdict[-1]
    last.get_parameter("weight").mul_(scale)
    last.get_parameter("bias").mul_(scale).add_(shifts)
