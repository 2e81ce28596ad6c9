"""Faults as code hosts read them: SARIF 2.1.0, and GitHub Actions' annotations."""

import json
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from seesay.auditing.gate.faults import MEANINGS, Fault, Outcome
from seesay.errors import InputError
from seesay.files import StrPath, replacing

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def annotation(fault: Fault) -> str:
    """A workflow command. Its escapes are those of GitHub's own toolkit."""
    place = {"file": fault.file, "line": fault.line, "title": f"seesay: {fault.kind}"}
    properties = (f"{name}={_escaped(str(value), ':,')}" for name, value in place.items() if value)
    return f"::error {','.join(properties)}::{_escaped(_sentence(fault))}"


def check_sarif_target(path: StrPath) -> None:
    """Only an earlier log may be replaced, since any other file may be a part of the data."""
    if (path := Path(path)).exists():
        if not path.is_file():
            raise InputError(f"{path} is not a regular file: choose another name for --sarif")
        with path.open("rb") as file:
            if not re.match(rb'\s*\Z|\s*\{.*(sarif-|"runs")', file.read(1000), re.DOTALL):
                raise InputError(f"{path} is there, and is no SARIF log: choose another name")


def write_sarif(path: StrPath, outcome: Outcome) -> None:
    rules = [
        {"id": kind, "shortDescription": {"text": MEANINGS[kind]}}
        for kind in sorted(outcome.counts)
    ]
    invocation: dict[str, Any] = {"executionSuccessful": not outcome.is_inconclusive}
    if outcome.shortfall:
        level = "error" if outcome.is_inconclusive else "warning"
        notification = {"level": level, "message": _message(outcome.shortfall)}
        invocation["toolExecutionNotifications"] = [notification]
    run = {
        "tool": {"driver": {"name": "seesay", "version": version("seesay"), "rules": rules}},
        "invocations": [invocation],
        "results": [_result(fault) for fault in outcome.faults()],
    }
    with replacing(path) as partial:
        log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
        partial.write_text(json.dumps(log, indent=2) + "\n", "utf-8")


def _result(fault: Fault) -> dict[str, Any]:
    uri = quote(fault.file, errors="replace")
    location: dict[str, Any] = {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}}
    if fault.line:
        location["region"] = {"startLine": fault.line}
    return {
        "ruleId": fault.kind,
        "level": "error",
        "message": _message(_sentence(fault)),
        "locations": [{"physicalLocation": location}],
    }


def _sentence(fault: Fault) -> str:
    image = f"{fault.image[:200]}: " if fault.image else ""
    return f"{MEANINGS[fault.kind]} {image}{fault.message}"


def _message(text: str) -> dict[str, str]:
    """In SARIF, braces are placeholders (3.11.5) and square brackets are links (3.11.6)."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", re.sub(r"[{}]", r"\g<0>\g<0>", text))}


def _escaped(text: str, also: str = "") -> str:
    text = re.sub(f"[%\r\n{also}]", lambda mark: f"%{ord(mark[0]):02X}", text)
    return "".join(character if character.isprintable() else " " for character in text)
