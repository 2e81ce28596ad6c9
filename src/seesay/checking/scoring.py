"""One number for how good a caption is: it should be true, and also say what sets its photo apart.

The chance of being true prefers a caption that says little, and the cosine is blind to a wrong
detail. The score adds the two.
"""

import math
from collections.abc import Sequence

import numpy as np

from seesay.checking.verdict import Claim

# Truth weighs about as much as it can without costing agreement on Pascal-50S. The rest only
# spreads scores over 0 to 1.
_COSINE_WEIGHT, _TRUTH_WEIGHT, _USUAL_COSINE = 25.0, 0.25, 0.1
_SUREST = 1e-4


def caption_score(photo: np.ndarray, claims: Sequence[Claim], supported: float | None) -> float:
    """`supported` is None for a text that was not judged, which the cosine alone then scores."""
    logit = 0.0
    if supported is not None:
        logit += _TRUTH_WEIGHT * math.log((supported + _SUREST) / (1 - supported + _SUREST))
    text = np.sum([c.vector for c in claims if c.checkable] or [c.vector for c in claims], axis=0)
    if text.shape == photo.shape:  # A paper's model has no space that they share.
        logit += _COSINE_WEIGHT * (float(text @ photo / np.linalg.norm(text)) - _USUAL_COSINE)
    return 1 / (1 + math.exp(-logit))
