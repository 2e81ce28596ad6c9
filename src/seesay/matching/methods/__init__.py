"""The methods by name."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial
from typing import Any

from seesay.errors import InputError
from seesay.matching.methods import baselines, ssm
from seesay.matching.methods.structure import learning
from seesay.matching.space import Learner, Problem

DEFAULT = "structure"
LEARNERS: dict[str, Callable[..., Learner]] = {
    DEFAULT: learning.learner,
    "ssm": ssm.learner,
    "cm": baselines.correlation_matching,
    "sm": baselines.semantic_matching,
    "procrustes": baselines.procrustes,
    "relative": baselines.relative,
    "self-learning": baselines.self_learning,
}
METHODS = tuple(LEARNERS)


def learner_for(method: str, options: dict[str, Any]) -> Callable[[Problem], Learner]:
    if method not in METHODS:
        raise InputError(f"unknown method {method!r}: choose {', '.join(METHODS)}")
    allowed = [field.name for field in fields(ssm.SSM)] if method == "ssm" else []
    if unknown := sorted(set(options) - set(allowed)):
        choices = ", ".join(allowed) or "none"
        raise InputError(f"{method} has no option {unknown[0]!r}; its options: {choices}")
    if method != "ssm":
        return LEARNERS[method]
    settings = ssm.SSM(**options)
    settings.check()
    return partial(ssm.learner, settings=settings)
