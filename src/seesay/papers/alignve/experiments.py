"""The runs behind the paper's tables, and the result of each."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from seesay.datasets.labelled import LabelledPair
from seesay.errors import InputError
from seesay.files import replacing
from seesay.papers.alignve import published
from seesay.papers.alignve.trainer import Trainer, TrainingSetup
from seesay.training.loop import best_epoch

HEADLINE = ("alignve-grid", "alignve-roi", "butd", "hypothesis-only")
SWEEP = tuple(f"{resnet}.tv_in1k" for resnet in published.TABLE_IX)
_RESULT = "result.json"

RunResult = dict[str, Any]


@dataclass(frozen=True)
class Run:
    model: str
    epochs: int
    resnet: str | None = None  # if not the one that the other runs use
    corrected: bool = False  # trained and chosen on the corrected labels

    @property
    def name(self) -> str:
        parts = self.model, self.resnet, "corrected" * self.corrected, f"{self.epochs}-epochs"
        return "_".join(filter(None, parts)).replace("/", "-").replace(":", "-")

    def settings(self, shared: TrainingSetup) -> TrainingSetup:
        recipe = replace(shared.recipe, epochs=self.epochs)
        return replace(shared, recipe=recipe, resnet=self.resnet or shared.resnet)


@dataclass(frozen=True)
class RunPlan:
    """Each table's runs. With `short_epochs`, only the headline models also run to convergence."""

    settings: TrainingSetup
    short_epochs: int | None = None
    sweep: Sequence[str] = SWEEP

    def __post_init__(self) -> None:
        for name in self.sweep:
            if name.partition(".")[0] not in published.TABLE_IX:
                raise InputError(f"the sweep takes timm's {', '.join(published.TABLE_IX)}: {name}")

    def converged(self, model: str, *, corrected: bool = False) -> Run:
        return Run(model, self.settings.recipe.epochs, corrected=corrected)

    def compared(self, model: str) -> Run:
        return Run(model, self.short_epochs or self.settings.recipe.epochs)

    def swept(self, resnet: str) -> Run | None:
        """The run for one row of table IX, if the sweep has weights for it."""
        for name in (self.settings.resnet, *self.sweep):
            if name.partition(".")[0] == resnet:
                other = None if name == self.settings.resnet else name
                return replace(self.compared("alignve-grid"), resnet=other)
        return None

    def runs(self) -> list[Run]:
        tables = "hypothesis-only", *published.TABLE_V, *published.TABLE_VII, *published.TABLE_VIII
        runs = [
            *map(self.converged, HEADLINE),
            *map(self.compared, tables),
            *filter(None, map(self.swept, published.TABLE_IX)),
            *(self.converged(model, corrected=True) for model in published.TABLE_VI),
        ]
        return list(dict.fromkeys(runs))


def stored_result(trainer: Trainer, data_digest: str, folder: Path) -> RunResult | None:
    """An earlier result, if it came from the same data and settings."""
    if not (folder / _RESULT).exists():
        return None
    result = json.loads((folder / _RESULT).read_bytes())
    return result if result["identity"] == _identity(trainer, data_digest) else None


def carry_out(
    run: Run,
    trainer: Trainer,
    splits: Mapping[str, Sequence[LabelledPair]],
    data_digest: str,
    folder: Path,
) -> RunResult:
    labels = "corrected " * run.corrected
    network, history = trainer.fit(splits[f"{labels}train"], splits[f"{labels}dev"], folder)
    result: RunResult = {
        "identity": _identity(trainer, data_digest),
        "history": [asdict(epoch) for epoch in history],
        "best": asdict(best_epoch(history)),
    }
    tests = {name: splits[name] for name in ("test", "corrected test") if name in splits}
    result |= zip(tests, map(asdict, trainer.evaluate(network, *tests.values())), strict=True)
    if trainer.rank == 0:
        with replacing(folder / _RESULT) as partial:
            partial.write_text(json.dumps(result, indent=2))
    return result


def _identity(trainer: Trainer, data_digest: str) -> str:
    return hashlib.sha256(f"{trainer.identity} {data_digest}".encode()).hexdigest()
