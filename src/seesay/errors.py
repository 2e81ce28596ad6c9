"""The errors that seesay raises on purpose. Each message is one line that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class SeesayError(Exception):
    """Something that the user can put right."""


class InputError(SeesayError, ValueError):
    """A photo, text, file or option that cannot be used as given."""


class ModelError(SeesayError):
    """A model that cannot be fetched, read or run here."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a missing optional package into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SeesayError(
            f"{purpose} needs {error.name}: in the seesay checkout, run pip install '.[{extra}]'"
        ) from error
