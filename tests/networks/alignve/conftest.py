import pytest

for package in ("torch", "torchvision", "timm", "spacy"):
    pytest.importorskip(package, reason="needs the train extra")
