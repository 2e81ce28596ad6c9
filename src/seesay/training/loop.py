"""The one training loop: seeded, with a checkpoint each epoch from which a killed run resumes."""

import hashlib
import json
import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open

from seesay.errors import InputError, ModelError, needs_extra

with needs_extra("train", "Training"):
    import torch
    from safetensors.torch import save, save_file
    from torch import Tensor, nn

from seesay.files import replacing

if TYPE_CHECKING:
    from accelerate import Accelerator

Batch = TypeVar("Batch")
Weights = dict[str, Tensor]
_WARM_UP = 0.1  # the share of a one-cycle run in which the rate rises


@dataclass(frozen=True)
class Recipe:
    """The defaults are the AlignVE paper's.

    "plateau" cuts the rate tenfold after `patience` epochs without a lower validation loss, and
    ends the run in place of cut number `cuts` + 1. "best" is by validation accuracy.
    """

    optimiser: Literal["adam", "sgd", "adamw"] = "adam"
    rate: float = 1e-4
    weight_decay: float = 0.0
    epochs: int = 100
    schedule: Literal["plateau", "one-cycle"] = "plateau"
    patience: int = 2
    cuts: int = 2
    clip: float | None = None  # the largest norm of the gradient
    keep: Literal["best", "lowest-loss", "last"] = "best"
    seed: int = 12345


@dataclass(frozen=True)
class Epoch:
    number: int  # from 1
    rate: float  # at its last step
    training_loss: float  # the mean over its batches
    loss: float
    accuracy: float


def seed_everything(seed: int) -> None:
    """Call this before building a model, so that its first weights are the same in every run."""
    random.seed(seed)
    torch.manual_seed(seed)
    torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark = True, False


def train(
    model: nn.Module,
    batches: Callable[[np.random.Generator], Sequence[Batch]],
    loss: Callable[[nn.Module, Batch], Tensor],
    validate: Callable[[nn.Module], tuple[float, float]],
    recipe: Recipe,
    *,
    checkpoint: Path | None = None,
    data: str = "",
    report: Callable[[Epoch], None] = lambda epoch: None,
    accelerator: "Accelerator | None" = None,
    parts: int = 1,
) -> list[Epoch]:
    """Train `model` in place, and leave it in eval mode with the weights that the recipe keeps.

    Args:
        batches: Gives one epoch's batches in order, drawing only on the generator that it is given.
        loss: One batch's loss.
        validate: Gives the validation loss and accuracy; it runs in eval mode, without gradients.
        checkpoint: A file for the last and best weights. A run resumes from it only if the recipe,
            the first weights and `data` are the same.
        data: A digest of the data and of every other setting that the three functions depend on.
        accelerator: Shares out each epoch's batches among its processes, and averages gradients.
        parts: How many of the recipe's epochs make one pass, where a pass is too long to lose.
    """
    rank, processes = (
        (accelerator.process_index, accelerator.num_processes) if accelerator else (0, 1)
    )
    optimiser = _make_optimiser(model.parameters(), recipe)
    identity = {
        "recipe": json.dumps(asdict(recipe)),
        "data or settings": hashlib.sha256(data.encode()).hexdigest(),
        "first weights": hashlib.sha256(save(_copy(model.state_dict()))).hexdigest(),
        "number of processes": str(processes),
    }
    history: list[Epoch] = []
    best: Weights = {}
    if checkpoint and checkpoint.exists():
        history, best = _resume(checkpoint, identity, model, optimiser)
    # This waits for every process, so none can find a checkpoint that another has just written.
    shared = accelerator.prepare_model(model) if accelerator else model

    while len(history) < recipe.epochs and _cuts(history, recipe) <= recipe.cuts:
        # Seeded by the epoch's number, so that a checkpoint needs no generator's state.
        passes, part = divmod(len(history), parts)
        generator = np.random.default_rng([recipe.seed, passes])
        seed_everything(int(generator.integers(2**31)) + rank + part * processes)
        everyones = batches(generator)[part::parts]
        steps = math.ceil(len(everyones) / processes)
        shared.train()
        losses = []
        for step in range(steps):
            rate = _rate(recipe, history, (step + 0.5) / steps)
            batch = everyones[(step * processes + rank) % len(everyones)]
            losses.append(_step(optimiser, loss(shared, batch), rate, recipe.clip))
        with torch.no_grad():
            scores = torch.tensor([torch.stack(losses).mean().item(), *validate(model.eval())])
        if accelerator:  # All must agree on when to stop.
            scores = accelerator.reduce(scores.to(accelerator.device), "mean")
        if not scores.isfinite().all():
            raise ModelError(f"training diverged in epoch {len(history) + 1}: try a lower rate")
        history.append(Epoch(len(history) + 1, rate, *scores.tolist()))
        if best_epoch(history, recipe.keep) is history[-1]:
            best = _copy(model.state_dict())
        if rank == 0:
            if checkpoint:
                _save(checkpoint, identity, history, model, best, optimiser)
            report(history[-1])

    if recipe.keep != "last" and best:
        model.load_state_dict(best)
    model.eval()
    return history


def best_epoch(history: Sequence[Epoch], keep: str = "best") -> Epoch:
    if keep == "lowest-loss":
        return min(history, key=lambda epoch: epoch.loss)
    return max(history, key=lambda epoch: (epoch.accuracy, -epoch.loss))


def _make_optimiser(parameters: Iterable[nn.Parameter], recipe: Recipe) -> torch.optim.Optimizer:
    rate, decay = recipe.rate, recipe.weight_decay
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(parameters, rate, momentum=0.9, weight_decay=decay)
    adam = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[recipe.optimiser]
    return adam(parameters, rate, weight_decay=decay, fused=True)


def _step(
    optimiser: torch.optim.Optimizer, loss: Tensor, rate: float, clip: float | None
) -> Tensor:
    [group] = optimiser.param_groups
    group["lr"] = rate
    optimiser.zero_grad()
    loss.backward()
    if clip:
        nn.utils.clip_grad_norm_(group["params"], clip)
    optimiser.step()
    return loss.detach()


def _rate(recipe: Recipe, history: Sequence[Epoch], share_of_epoch: float) -> float:
    if recipe.schedule == "plateau":
        return recipe.rate / 10 ** _cuts(history, recipe)
    done = (len(history) + share_of_epoch) / recipe.epochs
    if done < _WARM_UP:
        return recipe.rate * done / _WARM_UP
    return recipe.rate * (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2


def _cuts(history: Sequence[Epoch], recipe: Recipe) -> int:
    lowest, waited, cuts = math.inf, 0, 0
    for epoch in history if recipe.schedule == "plateau" else ():
        lowest, waited = (epoch.loss, 0) if epoch.loss < lowest else (lowest, waited + 1)
        if waited == recipe.patience:
            waited, cuts = 0, cuts + 1
    return cuts


def _copy(weights: Weights) -> Weights:
    return {
        name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, tensor in weights.items()
    }


def _save(
    path: Path,
    identity: dict[str, str],
    history: list[Epoch],
    model: nn.Module,
    best: Weights,
    optimiser: torch.optim.Optimizer,
) -> None:
    parts = {"last": model.state_dict(), "best": best, **optimiser.state_dict()["state"]}
    tensors = {f"{part}/{name}": t for part, named in parts.items() for name, t in named.items()}
    notes = identity | {"history": json.dumps([asdict(epoch) for epoch in history])}
    with replacing(path) as partial:
        save_file(_copy(tensors), partial, notes)


def _resume(
    path: Path, identity: dict[str, str], model: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[list[Epoch], Weights]:
    advice = "choose another output, or delete it to start again"
    parts: defaultdict[str, Weights] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata() or {}
            for key in file.keys():  # noqa: SIM118 (not a dict)
                part, _, name = key.partition("/")
                parts[part][name] = file.get_tensor(key).clone()
    except SafetensorError as error:
        raise InputError(f"{path} is not a checkpoint: {advice}") from error
    if changed := [name for name, value in identity.items() if notes.get(name) != value]:
        raise InputError(f"{path} is from a run that differs in its {changed[0]}: {advice}")
    model.load_state_dict(parts.pop("last"))
    best = parts.pop("best")
    state = {int(index): tensors for index, tensors in parts.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return [Epoch(**epoch) for epoch in json.loads(notes["history"])], best
