"""What a model is made of. A model's folder holds these in its config.json."""

from dataclasses import dataclass

from seesay.backbones.checkpoints import Checkpoint


@dataclass(frozen=True)
class BackboneConfig(Checkpoint):
    """A SigLIP model, whose two towers put photos and texts in one space."""

    side: int  # pixels
    grid: int  # patches along a side
    width: int
    heads: int
    blocks: int  # in each tower
    positions: int  # a text's tokens, with the end token and padding
    word_vectors: str  # a file in this package
    shortcuts: str  # likewise


@dataclass(frozen=True)
class VlmConfig(Checkpoint):
    """A SmolVLM: a SigLIP image tower, whose output a Llama language model reads."""

    side: int
    grid: int
    tower_width: int
    tower_heads: int
    tower_blocks: int
    shuffle: int  # patches along a side of one of the language model's tokens
    width: int
    heads: int
    key_heads: int
    layers: int  # how many are run; later ones only put the answer into words
    rope_theta: float
    question: str  # what it is asked about each claim, which goes in the braces


SIGLIP2 = BackboneConfig(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    side=224,
    grid=14,
    width=768,
    heads=12,
    blocks=12,
    positions=64,
    word_vectors="lexicon.safetensors",
    shortcuts="shortcuts.safetensors",
)
SMOLVLM = VlmConfig(
    "HuggingFaceTB/SmolVLM-500M-Instruct",
    "753c1752602b5e739af7a7fa6947a635051897a3",
    side=512,
    grid=32,
    tower_width=768,
    tower_heads=12,
    tower_blocks=12,
    shuffle=4,
    width=960,
    heads=15,
    key_heads=5,
    layers=21,
    rope_theta=100_000,
    question='Does this image show "{}"?',
)
