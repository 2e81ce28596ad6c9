"""`seesay reproduce alignve`: every table and figure of the paper, from a folder of SNLI-VE."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from seesay.checking import LABELS, Checker
from seesay.datasets.labelled import LabelledPair, describe, digest
from seesay.datasets.published.snli_ve import read_snli_ve
from seesay.files import replacing
from seesay.networks.alignve.names import design_of
from seesay.papers.alignve.experiments import (
    HEADLINE,
    Run,
    RunPlan,
    RunResult,
    carry_out,
    stored_result,
)
from seesay.papers.alignve.figures import draw_alignment, draw_curves
from seesay.papers.alignve.tables import write_tables
from seesay.papers.alignve.trainer import Trainer
from seesay.papers.alignve.vocabulary import load_vocabulary
from seesay.training.outputs import claim_folder, say


def reproduce(
    data: Path,
    out: Path,
    plan: RunPlan,
    *,
    vectors: str,
    images: Path | None = None,
    only: Collection[str] = (),
    cache: Path | None = None,
    device: str = "cpu",
) -> str:
    """Carry out the runs that `out` lacks, and return the tables. `only` names models to train."""
    for name in only:
        design_of(name)
    splits = read_snli_ve(data, images)
    counts = [f"{name}: {describe(pairs)}" for name, pairs in splits.items()]
    say("\n".join(counts))
    vocabulary = load_vocabulary(vectors, {p.text for pairs in splits.values() for p in pairs})
    data_digest = " ".join(f"{name} {digest(pairs)}" for name, pairs in splits.items())
    claim_folder(out)

    results: dict[Run, RunResult] = {}
    for run in plan.runs():
        settings, folder = run.settings(plan.settings), out / "models" / run.name
        trainer = Trainer(run.model, settings, vocabulary, cache or out / "features", device)
        has_data = not run.corrected or {"corrected train", "corrected dev"} <= splits.keys()
        if result := stored_result(trainer, data_digest, folder):
            results[run] = result
        elif has_data and run.model in (only or [run.model]):
            say(f"Training {run.name}")
            results[run] = carry_out(run, trainer, splits, data_digest, folder)
    if trainer.rank:
        return ""

    shared = plan.settings
    sources = f"Features: {shared.resnet}, {shared.detector} and {Path(vectors).name}."
    listed = "".join(f"- {count}\n" for count in counts)
    report = f"Accuracy in percent. {sources}\n\n{listed}\n{write_tables(plan, results)}"
    with replacing(out / "tables.md") as partial:
        partial.write_text(report, encoding="utf-8")
    _draw(plan, results, splits["test"], out, device)
    return report


def _draw(
    plan: RunPlan,
    results: Mapping[Run, RunResult],
    test: Sequence[LabelledPair],
    out: Path,
    device: str,
) -> None:
    main = {run.model: run for run in map(plan.converged, HEADLINE) if run in results}
    for file, runs in (("curves", main), ("all-curves", {run.name: run for run in results})):
        if runs:
            histories = {name: results[run]["history"] for name, run in runs.items()}
            draw_curves(histories, out / f"{file}.png")
    if "alignve-grid" in main:
        sentences: defaultdict[Path, dict[str, str]] = defaultdict(dict)
        for pair in test:
            sentences[pair.photo].setdefault(pair.label, pair.text)
        photo = max(sentences, key=lambda photo: len(sentences[photo]))
        checker = Checker(out / "models" / main["alignve-grid"].name, device=device)
        texts = filter(None, map(sentences[photo].get, LABELS))
        draw_alignment(photo, [checker.check(photo, text) for text in texts], out / "alignment.png")
