"""The errors that seesay raises on purpose. Each message is one line that names the cause."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class SeesayError(Exception):
    """Something that the user can put right."""


class InputError(SeesayError, ValueError):
    """A photo, text, file or option that cannot be used as given."""


class ModelError(SeesayError):
    """A model that cannot be fetched, read or run here."""


class MissingExtraError(SeesayError, ModuleNotFoundError):
    """An optional package that is not installed."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a missing optional package into the command that installs it."""
    try:
        yield
    except MissingExtraError:
        raise
    except ModuleNotFoundError as error:
        message = f"{purpose} needs {error.name}. Install it with: {_install_command(extra)}"
        raise MissingExtraError(message, name=error.name) from error


def _install_command(extra: str) -> str:
    """Into this environment, with the installer and from the source that seesay came by."""
    from importlib.metadata import distributions

    installed = next(iter(distributions(name="seesay")), None)
    if installed is None:
        return f"pip install '.[{extra}]', in the seesay checkout"
    if (installed.read_text("INSTALLER") or "").strip() == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install"]
    requirement = f"seesay[{extra}]"
    if origin := json.loads(installed.read_text("direct_url.json") or "{}"):  # PEP 610
        url = origin["url"]
        if vcs := origin.get("vcs_info"):
            url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
        if origin.get("dir_info", {}).get("editable"):
            from urllib.request import url2pathname

            folder = url2pathname(url.removeprefix("file://"))
            return shlex.join([*command, "--editable", f"{folder}[{extra}]"])
        requirement += f" @ {url}"
    return shlex.join([*command, requirement])
