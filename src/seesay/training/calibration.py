"""Making a trained reader's probabilities honest on dev rows, and its false alarms rare."""

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from seesay.networks.head import Reader
from seesay.training.objective import predict, surprise
from seesay.training.rows import Rows


@torch.no_grad()
def calibrate(reader: Reader, dev: Rows, false_alarms: float | None) -> None:
    """Fold a temperature, and a higher bar for "contradicted", into the last layer.

    The temperature is fitted on the rows that people labelled. The bar is raised until no more
    than the share `false_alarms` of true captions is contradicted.
    """
    logits, handicap = predict(reader, dev), torch.zeros(3)
    if false_alarms is not None:
        true = logits[dev.kinds == "caption"]
        margins = true[:, 2] - true[:, :2].amax(1)
        handicap[2] = margins.quantile(1 - false_alarms).clamp(min=0)
    labelled = np.flatnonzero(dev.kinds == "snli")
    shifted, allowed = logits[labelled] - handicap, dev.allowed[labelled]
    fitted = minimize_scalar(
        lambda temperature: surprise(shifted / temperature, allowed).mean().item(), bounds=(0.3, 3)
    )
    last = reader.verdict[-1]
    last.get_parameter("weight").div_(fitted.x)
    last.get_parameter("bias").sub_(handicap).div_(fitted.x)
