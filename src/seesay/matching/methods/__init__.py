"""The methods by name."""

from collections.abc import Callable

from seesay.matching.methods import baselines, ssm
from seesay.matching.methods.structure import learning as structure
from seesay.matching.space import Learner

DEFAULT = "structure"
LEARNERS: dict[str, Callable[..., Learner]] = {
    DEFAULT: structure.learner,
    "ssm": ssm.learner,
    "cm": baselines.correlation_matching,
    "sm": baselines.semantic_matching,
    "procrustes": baselines.procrustes,
    "relative": baselines.relative,
    "self-learning": baselines.self_learning,
}
METHODS = tuple(LEARNERS)
