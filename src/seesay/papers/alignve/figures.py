"""Learning curves, and the paper's figure 2."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from seesay.checking import Verdict
from seesay.files import replacing
from seesay.photos import Photo, open_photo

_CURVES = {"training_loss": "training loss", "loss": "dev loss", "accuracy": "dev accuracy"}
_MOST_WORDS = 12


def draw_curves(histories: Mapping[str, Sequence[Mapping[str, float]]], out: Path) -> None:
    figure = Figure((11, 3.4 + len(histories) / 20), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 3), _CURVES.items(), strict=True):
        for index, history in enumerate(histories.values()):
            numbers, values = ([epoch[name] for epoch in history] for name in ("number", key))
            axes.plot(numbers, values, marker=".^s"[index // 10 % 3], markersize=4)
        axes.set(xlabel="epoch", title=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(axes.lines, histories, loc="outside lower center", ncols=4, frameon=False)
    _save(figure, out)


def draw_alignment(photo: Photo, verdicts: Sequence[Verdict], out: Path) -> None:
    """A row a sentence: each word's column of the alignment matrix, from blue (weak) to red."""
    image = open_photo(photo, at_least=256)
    columns = 1 + min(_MOST_WORDS, max(len(verdict.words) for verdict in verdicts))
    height = 1.5 * image.height / image.width + 0.7
    figure = Figure((1.5 * columns, height * len(verdicts)), layout="constrained")
    rows = figure.subfigures(len(verdicts), squeeze=False)[:, 0]
    for row, verdict in zip(rows, verdicts, strict=True):
        row.suptitle(f"{verdict.label}: {verdict.text}", x=0.005, ha="left", parse_math=False)
        first, *others = tiles = row.subplots(1, columns)
        for tile in tiles:
            tile.set_axis_off()
        extent = first.imshow(image).get_extent()
        scale = {"vmin": verdict.alignment.min(), "vmax": verdict.alignment.max()}
        for tile, word, heat in zip(others, verdict.words, verdict.alignment, strict=False):
            tile.imshow(image)
            tile.imshow(heat, "jet", alpha=0.55, extent=extent, interpolation="bilinear", **scale)
            tile.set_title(word.text, fontsize=10, parse_math=False)
    _save(figure, out)


def _save(figure: Figure, out: Path) -> None:
    with replacing(out) as partial:
        figure.savefig(partial, dpi=90)
