"""The quick look's peer: SigLIP2's cosine in `transformers`.

python -m benchmarks.peers.cosine PHOTO SENTENCE...
"""

import sys

import torch
from transformers import AutoModel, AutoProcessor

from benchmarks.peers.settings import fastest_type, open_image

MODEL = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
BATCH = 32


def _batches(items):
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


class Cosine:
    def __init__(self):
        self.model = AutoModel.from_pretrained(MODEL, revision=REVISION, dtype=fastest_type())
        self.processor = AutoProcessor.from_pretrained(MODEL, revision=REVISION)

    @torch.inference_mode()
    def scores(self, pairs):
        """For each (photo, sentence). Each photo and each sentence is encoded once."""
        photos, texts = {}, {}
        for paths in _batches(list(dict(pairs))):
            images = [open_image(path, 224) for path in paths]
            pixels = self.processor(images=images, return_tensors="pt")["pixel_values"]
            output = self.model.vision_model(pixels.to(self.model.dtype))
            photos.update(zip(paths, output.pooler_output, strict=True))
        for batch in _batches(list(dict.fromkeys(text for _, text in pairs))):
            inputs = self.processor(
                text=[text.lower().rstrip(". ") for text in batch],  # as the model was trained
                padding="max_length",
                max_length=64,
                truncation=True,
                return_tensors="pt",
            )
            output = self.model.text_model(inputs["input_ids"])
            texts.update(zip(batch, output.pooler_output, strict=True))
        seen, said = ([table[pair[n]] for pair in pairs] for n, table in enumerate((photos, texts)))
        return torch.cosine_similarity(
            torch.stack(seen).float(), torch.stack(said).float()
        ).tolist()


if __name__ == "__main__":
    photo, *sentences = sys.argv[1:]
    print(Cosine().scores([(photo, sentence) for sentence in sentences]))
