"""What `seesay reproduce ssm` has computed so far, from which a killed run resumes."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np

from seesay.files import replacing


@dataclass(frozen=True)
class FinishedDraws:
    """A file for each result, named by all that decides it."""

    folder: Path

    def kept(self, key: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
        # Not joblib's own cache, which would unpickle whatever it found in the output folder.
        file = self.folder / f"{joblib.hash(key)}.npy"
        if not file.exists():
            result = compute()
            with replacing(file) as partial:
                np.save(partial, result)
        return np.load(file)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
