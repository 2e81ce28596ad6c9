"""The arrays that the matching benchmarks read, from Pascal Sentences' photos and sentences.

python -m benchmarks.features DATA [--out FOLDER]
"""

import argparse
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from sentence_transformers import SentenceTransformer
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torchvision.transforms.functional import normalize, to_tensor
from transformers import AutoModel

from seesay.backbones.backbone import batches
from seesay.console import progress
from seesay.datasets.published.two_views import read_pascal
from seesay.photos import open_photo

SIZE = 224, 224
BATCH = 16


def pixels(photo):
    """Squashed, since the models' own centre crop would cut off things that the sentences name."""
    image = open_photo(photo).resize(SIZE, Image.Resampling.LANCZOS)
    return normalize(to_tensor(image), IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD)


@torch.inference_mode()
def vectors(photos, sentences):
    """By file name, a row for each photo."""
    dinov2 = AutoModel.from_pretrained("facebook/dinov2-small")
    resnet = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0).eval()
    minilm = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    class_tokens, pooled_maps = [], []
    for batch in progress(list(batches(photos, BATCH)), "Encoding photos"):
        inputs = torch.stack([pixels(photo) for photo in batch])
        class_tokens.append(dinov2(inputs).pooler_output)
        pooled_maps.append(resnet(inputs))
    means = [minilm.encode(five).mean(0) for five in progress(sentences, "Encoding sentences")]
    return {
        "image_dinov2_small.npy": torch.cat(class_tokens).half().numpy(),
        "image_resnet50.npy": torch.cat(pooled_maps).half().numpy(),
        "text_minilm.npy": np.array(means, np.float16),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pascal_sentences/")
    parser.add_argument("--out", type=Path, help="by default, pascal_sentences/ itself")
    options = parser.parse_args()
    folder = options.data / "pascal_sentences"
    out = options.out or folder
    if earlier := sorted(out.glob("*.npy")):
        parser.error(f"{earlier[0]} is there already: remove the arrays, or give another --out")
    pascal = read_pascal(folder)
    labels = np.unique(pascal.classes, return_inverse=True)[1]
    out.mkdir(parents=True, exist_ok=True)
    for name, array in (vectors(pascal.photos, pascal.texts) | {"labels.npy": labels}).items():
        np.save(out / name, array)
        print(f"{out / name}: {' x '.join(map(str, array.shape))}")


if __name__ == "__main__":
    main()
