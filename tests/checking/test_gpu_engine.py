"""The GPU's code beside the CPU's. Where there is no GPU, it runs on PyTorch's CPU device."""

import pytest

pytest.importorskip("torch", reason="needs the torch extra")

import torch

from seesay import Checker, InputError

TEXTS = [
    "A cup of coffee on a saucer.",
    "A cat looks at the camera. It has green eyes. Photo: Acme.",
    "cup, zorblax, giraffe",
]


@pytest.fixture(scope="module")
def pairs(samples):
    photos = samples / "coffee.png", b"no photo", samples / "page.png", samples / "chelsea.png"
    return [(photo, text) for photo in photos for text in TEXTS]


def assert_alike(tried, expected, pairs, tolerance):
    answers = (checker.check_many(pairs, on_error="return") for checker in (tried, expected))
    for one, other in zip(*answers, strict=True):
        if isinstance(other, InputError):
            assert str(one) == str(other)
            continue
        assert one.reason == other.reason
        assert one.alignment.shape == other.alignment.shape
        for ours, theirs in zip(one.claims, other.claims, strict=True):
            assert ours.probabilities == pytest.approx(theirs.probabilities, abs=tolerance)


@pytest.mark.parametrize(("exact", "tolerance"), [(True, 0.01), (False, 0.3)], ids=["fp32", "fp16"])
def test_on_the_cpu_device(checker, pairs, monkeypatch, exact, tolerance):
    monkeypatch.setattr("seesay.networks.devices.find_device", lambda _: torch.device("cpu"))
    expected = Checker(exact=True) if exact else checker
    tried = Checker(device="cuda", exact=exact)
    assert_alike(tried, expected, pairs if exact else pairs[:3], tolerance)


@pytest.mark.parametrize("device", ["cuda", "mps"])
@pytest.mark.parametrize("quick", [True, False])
def test_on_a_gpu(pairs, device, quick):
    if not torch.get_device_module(device).is_available():
        pytest.skip(f"needs a {device} device")
    assert_alike(Checker(device=device, quick=quick), Checker(exact=True, quick=quick), pairs, 0.1)
