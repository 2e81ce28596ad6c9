"""The checker's peer: the cosine in `transformers`, on the same backbone in fp32.

python -m benchmarks.peers.cosine REPOSITORY REVISION PHOTO SENTENCE...
"""

import sys

import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

BATCH = 32


def _batches(items):
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


class Peer:
    def __init__(self, repository, revision):
        self.model = AutoModel.from_pretrained(repository, revision=revision)
        self.processor = AutoProcessor.from_pretrained(repository, revision=revision)

    @torch.inference_mode()
    def cosines(self, rows):
        """Each row is a photo and its sentences. Each photo is encoded once."""
        pairs = [(photo, text.lower()) for photo, texts in rows for text in texts]
        photos, texts = {}, []
        for paths in _batches(list(dict(pairs))):
            images = [Image.open(path).convert("RGB") for path in paths]
            inputs = self.processor(images=images, return_tensors="pt")
            photos.update(zip(paths, self.model.vision_model(**inputs).pooler_output, strict=True))
        for batch in _batches([text for _, text in pairs]):
            inputs = self.processor(
                text=batch,
                padding="max_length",
                max_length=64,
                truncation=True,
                return_tensors="pt",
            )
            texts.extend(self.model.text_model(inputs["input_ids"]).pooler_output)
        seen = torch.stack([photos[photo] for photo, _ in pairs])
        return torch.cosine_similarity(seen, torch.stack(texts))


if __name__ == "__main__":
    repository, revision, photo, *sentences = sys.argv[1:]
    print(Peer(repository, revision).cosines([(photo, sentences)]))
