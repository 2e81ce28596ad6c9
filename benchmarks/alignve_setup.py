"""What the benchmarks of the paper's models share: their options, data and features."""

import argparse
from pathlib import Path

from seesay.datasets.published.snli_ve import read_snli_ve
from seesay.papers.alignve.trainer import TrainingSetup
from seesay.papers.alignve.vocabulary import load_vocabulary

SETTINGS = TrainingSetup(resnet="resnet50.a1_in1k", detector="facebook/detr-resnet-50", bf16=True)


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the SNLI-VE folder")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for region features")
    parser.add_argument("--vectors", default="en_core_web_lg")
    return parser


def load(options: argparse.Namespace):
    splits = read_snli_ve(options.data)
    texts = {pair.text for pairs in splits.values() for pair in pairs}
    return splits, load_vocabulary(options.vectors, texts)
