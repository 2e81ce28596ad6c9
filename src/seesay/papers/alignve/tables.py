"""The paper's tables in Markdown, with its accuracies beside ours."""

from collections.abc import Iterable, Mapping, Sequence

from seesay.papers.alignve import published
from seesay.papers.alignve.experiments import HEADLINE, Run, RunPlan, RunResult

NOT_RUN = "not run"
_COLUMNS = (
    *("model", "paper dev", "paper test", "epochs (best)", "dev", "test (95%)"),
    *("swapped photo", "blank photo", "corrected test", "corrected, swapped"),
)
_PAPER = published.TABLE_V | published.TABLE_VII | published.TABLE_VIII | published.TABLE_IX


def write_tables(plan: RunPlan, results: Mapping[Run, RunResult]) -> str:
    def table(title: str, runs: Iterable[tuple[str, Run | None]]) -> str:
        rows = [_row(name, results.get(run) if run else None) for name, run in runs]
        return _markdown(title, _COLUMNS, rows)

    def compared(names: Iterable[str]) -> list[tuple[str, Run | None]]:
        return [(name, plan.compared(name)) for name in names]

    def corrected_row(model: str) -> list[str]:
        original, corrected = (
            results.get(plan.converged(model, corrected=labels), {}) for labels in (False, True)
        )
        paper = published.TABLE_V[model][1], published.TABLE_VI[model]
        ours = original.get("test"), original.get("corrected test"), corrected.get("corrected test")
        return [model, *(f"{figure:.2f}" for figure in paper), *map(_percent, ours)]

    budget = f", {plan.short_epochs} epochs each" if plan.short_epochs else ""
    corrected_columns = (
        *("model", "paper SNLI-VE", "paper SNLI-VE-2.0", "test", "corrected test"),
        "corrected test, trained on corrected labels",
    )
    tables = [
        table(
            f"The main models, for up to {plan.settings.recipe.epochs} epochs",
            [(name, plan.converged(name)) for name in HEADLINE],
        ),
        table(f"Table V: all models{budget}", compared([*published.TABLE_V, "hypothesis-only"])),
        _markdown(
            "Table VI: corrected labels", corrected_columns, map(corrected_row, published.TABLE_VI)
        ),
        table(f"Table VII: an MLP and a GRU for AttEnc{budget}", compared(published.TABLE_VII)),
        table(f"Table VIII: co-attention for alignment{budget}", compared(published.TABLE_VIII)),
        table(
            f"Table IX: alignve-grid on each ResNet{budget}",
            [(resnet, plan.swept(resnet)) for resnet in published.TABLE_IX],
        ),
    ]
    return "\n".join(tables)


def _row(name: str, result: RunResult | None) -> list[str]:
    paper = [f"{figure:.2f}" for figure in _PAPER[name]] if name in _PAPER else ["", ""]
    if result is None:
        return [name, *paper, *[NOT_RUN] * (len(_COLUMNS) - 3)]
    test, corrected = result["test"], result.get("corrected test")
    low, high = test["interval"]
    return [
        name,
        *paper,
        f"{len(result['history'])} ({result['best']['number']})",
        _percent(result["best"]),
        f"{_percent(test)} ({100 * low:.1f}-{100 * high:.1f})",
        _percent(test, "swapped_photo_accuracy"),
        _percent(test, "no_photo_accuracy"),
        _percent(corrected),
        _percent(corrected, "swapped_photo_accuracy"),
    ]


def _percent(scores: RunResult | None, name: str = "accuracy") -> str:
    return NOT_RUN if scores is None or scores[name] is None else f"{100 * scores[name]:.1f}"


def _markdown(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = columns, ["---"] * len(columns), *rows
    return f"### {title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
