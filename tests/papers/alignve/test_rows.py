from pathlib import Path

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from seesay.datasets.labelled import LabelledPair
from seesay.networks.alignve.words import Vocabulary
from seesay.papers.alignve.rows import TOGETHER, TokenisedRows


def rows_on(photos):
    pairs = [LabelledPair(Path(str(photo)), "dog", "supported") for photo in photos]
    return TokenisedRows(pairs, Vocabulary(["dog"], torch.ones(1, 2)), {})


@given(st.lists(st.integers(0, 8), min_size=1, max_size=60), st.integers(1, 16), st.integers(0, 99))
def test_an_epoch_holds_every_row_once_in_full_batches(photos, size, seed):
    batches = rows_on(photos).shuffled(np.random.default_rng(seed), size)
    assert sorted(np.concatenate(batches)) == list(range(len(photos)))
    assert all(len(batch) == size for batch in batches[:-1]) and len(batches[-1]) > 0


def test_a_batch_shares_photos_but_is_not_filled_by_a_few():
    rows = rows_on(np.tile(np.arange(200), 16))
    batches = rows.shuffled(np.random.default_rng(0), 64)
    assert 14 < np.mean([len(set(rows.photos[batch])) for batch in batches]) <= 64 / TOGETHER
