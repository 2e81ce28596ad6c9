"""Rebuilds all that ships: text shortcuts, word vectors and both models. It resumes after a kill.

python -m seesay.training.shipped DATA
"""

from pathlib import Path

import typer

from seesay.checking.folders import SHIPPED
from seesay.training.shipped.build import Build


def main(
    data: Path,
    work: Path = Path("build/shipped"),
    out: Path = SHIPPED,
    device: str = "cpu",
    backbone_files: bool = True,
) -> None:
    """Build from DATA, which holds snli_ve/ and coco/. Features and checkpoints go in --work.

    With --no-backbone-files, the text tower's shortcuts and the word vectors stay as they are.
    """
    build = Build(data, work, device)
    if backbone_files:
        build.save_backbone_files()
    build.save_default(out / "default")
    build.save_snli_ve(out / "snli-ve")


if __name__ == "__main__":
    typer.run(main)
