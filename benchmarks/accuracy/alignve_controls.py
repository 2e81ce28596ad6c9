"""Is it the data or the code that keeps the paper's models near the hypothesis-only model?

fit:   can each model learn one batch of real rows by heart?
photo: can it learn a task in which only the photo decides? Each caption comes once with its own
       photo and once with another, so wording alone scores exactly 50%.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.alignve_setup import SETTINGS, load, make_parser
from seesay.datasets.labelled import LabelledPair
from seesay.datasets.published.flickr import captions
from seesay.networks.alignve.names import DESIGNS
from seesay.papers.alignve.trainer import Trainer
from seesay.training.evaluation import swap_photos
from seesay.training.loop import Recipe, train


def steps_to_fit(trainer, pairs, most=300):
    rows = trainer.rows(pairs)
    network, batch = trainer.new_network(rows), np.arange(len(rows))

    def validate(network):
        accuracy = (trainer.predict(network, rows).argmax(1) == rows.labels).float().mean().item()
        return 0.0, accuracy

    def stop_when_perfect(epoch):
        if epoch.accuracy == 1:
            raise StopIteration(5 * epoch.number)

    def loss(network, batch):
        return trainer.loss(network, rows, batch)

    recipe = Recipe(rate=3e-4, epochs=most // 5, patience=most)
    try:
        train(network, lambda _: [batch] * 5, loss, validate, recipe, report=stop_when_perfect)
    except StopIteration as perfect:
        return perfect.value
    return None


def own_and_swapped(data, split, pairs, per_photo):
    photos = {pair.photo for pair in pairs}
    rows = []
    for number in range(per_photo):
        texts = {p: texts[number] for p, texts in captions(data, split).items() if p in photos}
        own = [LabelledPair(photo, text, "supported") for photo, text in texts.items()]
        others = list(swap_photos(own))
        swapped = dict(zip(others, np.roll(others, number + 1), strict=True))
        rows += own + [LabelledPair(swapped[p.photo], p.text, "contradicted") for p in own]
    return rows


def main():
    parser = make_parser(__doc__)
    parser.add_argument("control", choices=["fit", "photo"])
    parser.add_argument("--models", nargs="+", default=list(DESIGNS), choices=DESIGNS)
    parser.add_argument("--captions", type=int, default=1, help="a photo, from 1 to 5")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--width", type=int, default=SETTINGS.width)
    options = parser.parse_args()
    splits, vocabulary = load(options)
    settings = replace(
        SETTINGS, width=options.width, recipe=Recipe(rate=5e-4, epochs=options.epochs)
    )
    for name in options.models:
        trainer = Trainer(name, settings, vocabulary, options.cache, "cpu")
        if options.control == "fit":
            steps = steps_to_fit(trainer, splits["train"][:32])
            print(f"{name:26} {f'32 of 32 rows in {steps} steps' if steps else 'DOES NOT FIT'}")
            continue
        training, dev, test = (
            own_and_swapped(options.data, split, splits[split], count)
            for split, count in (("train", options.captions), ("dev", 5), ("test", 5))
        )
        with tempfile.TemporaryDirectory() as folder:
            network, _ = trainer.fit(training, dev, Path(folder))
        [scores] = trainer.evaluate(network, test)
        print(
            f"{name:26} {len(training):,} rows: test {scores.accuracy:.1%},"
            f" blank photo {scores.no_photo_accuracy:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
