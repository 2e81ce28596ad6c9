"""A pinned model on the Hugging Face hub: downloading its files, and reading its weights."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16, in which some checkpoints are stored)
import numpy as np
from safetensors import SafetensorError, safe_open

from seesay.errors import ModelError

_WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    """The revision is a commit, so a cached file needs no request."""

    repository: str
    revision: str

    def fetch(self, filename: str) -> Path:
        import huggingface_hub as hub

        if cached := self._cached(filename):
            return cached
        try:
            # This fails at once with no network, where the download would retry for half a minute.
            # If the hub answers at all, the download's own retries take over.
            with suppress(hub.errors.HfHubHTTPError):
                url = hub.hf_hub_url(self.repository, filename, revision=self.revision)
                hub.get_hf_file_metadata(url)
            return Path(hub.hf_hub_download(self.repository, filename, revision=self.revision))
        except Exception as error:  # The hub's client, its transport and the disk raise their own.
            raise ModelError(
                f"{self.repository} is not on this machine, and could not be downloaded:"
                f" {_explain(error)}"
            ) from error

    def folder(self) -> Path:
        """All that `transformers` needs to load the model."""
        self.weights()
        return self.fetch("config.json").parent

    def weights(self) -> "Weights":
        if not self._cached(_WEIGHTS_FILE):
            self.fetch("config.json")  # The CPU never reads it, but a GPU must start offline too.
        return Weights(self.fetch(_WEIGHTS_FILE))

    def _cached(self, filename: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repository, filename, revision=self.revision)
        return Path(found) if isinstance(found, str) else None


class Weights:
    """A checkpoint's tensors, each read from disk when it is asked for, as float32."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._file = safe_open(path, "numpy")
        except SafetensorError as error:
            raise damaged(path) from error

    def __getitem__(self, name: str) -> np.ndarray:
        return self._file.get_tensor(name).astype(np.float32, copy=False)

    def rows(self, name: str, indexes: np.ndarray) -> np.ndarray:
        """Rows of a token table, which is too large to load for the few that a text needs."""
        table = self._file.get_slice(name)
        distinct, places = np.unique(indexes, return_inverse=True)
        rows = np.concatenate([table[row : row + 1] for row in distinct.tolist()])
        return rows.astype(np.float32, copy=False)[places]


def damaged(path: Path) -> ModelError:
    return ModelError(f"{path.name} is damaged: delete {path.resolve()} to download it again")


def _explain(error: BaseException) -> str:
    """The hub's client wraps nearly every failure in one error, with the real one as its cause."""
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, OfflineModeIsEnabled

    if isinstance(error, LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, OfflineModeIsEnabled):
        return "offline mode is on. Unset HF_HUB_OFFLINE, or set HF_HOME to a cache that holds it"
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        advice = {
            401: "it refused your token. Unset HF_TOKEN, or log in again",
            429: "too many requests from this address. Wait, or set HF_TOKEN",
        }
        return f"the hub answered {status}: {advice.get(status, 'try again later')}"
    detail = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    if isinstance(error, OSError):
        return detail
    if proxies := _proxies():
        return f"the network cannot be reached through the proxy in {proxies} ({detail})"
    return (
        f"the hub cannot be reached ({detail}). Run once with a network connection,"
        " or set HF_HOME to a cache that holds it"
    )


def _proxies() -> str:
    """The variables' names only: their values may hold a password."""
    from urllib.request import getproxies

    return " or ".join(f"{kind.upper()}_PROXY" for kind in sorted(getproxies().keys() - {"no"}))
