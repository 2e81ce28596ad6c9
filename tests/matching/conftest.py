from dataclasses import dataclass

import numpy as np
import pytest


@dataclass
class World:
    """Two noisy views of the same items in unrelated spaces. Left row i goes with `partners[i]`."""

    left: np.ndarray
    right: np.ndarray
    partners: np.ndarray
    classes: np.ndarray

    def pairs(self, count):
        return np.column_stack([np.arange(count), self.partners[:count]])

    def accuracy(self, links):
        first = links[(links["rank"] == 1) & ~links["known"]]
        return (first["right"] == self.partners[first["left"]]).fillna(False).mean()


def _world(count=240, *, noise=0.1, kinds=6, width=16, spread=1.5, seed=0):
    random = np.random.default_rng(seed)
    classes = np.arange(count) % kinds
    hidden = spread * random.normal(size=(kinds, width))[classes] + random.normal(
        size=(count, width)
    )
    left, right = (
        hidden @ np.linalg.qr(random.normal(size=(size, width)))[0].T
        + noise * random.normal(size=(count, size))
        for size in (width + 8, width + 24)
    )
    partners = random.permutation(count)
    return World(left, right[np.argsort(partners)], partners, classes)


@pytest.fixture(scope="session")
def make_world():
    return _world


@pytest.fixture(scope="session")
def world():
    return _world()
