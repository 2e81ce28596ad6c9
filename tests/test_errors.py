import json
import shlex
import sys

import pytest
from typer.testing import CliRunner

from seesay import SeesayError
from seesay.cli import app
from seesay.errors import needs_extra

PIP = [sys.executable, "-m", "pip", "install"]
UV = ["uv", "pip", "install", "--python", sys.executable]
WHEEL = {"url": "file:///a/seesay-1-py3-none-any.whl", "archive_info": {}}
GIT = {"url": "file:///a/b", "vcs_info": {"vcs": "git", "commit_id": "c0ffee"}}
EDITABLE = {"url": "file:///my%20code", "dir_info": {"editable": True}}


@pytest.mark.parametrize(
    ("installer", "origin", "command"),
    [
        ("pip", None, [*PIP, "seesay[web]"]),
        ("pip", WHEEL, [*PIP, "seesay[web] @ file:///a/seesay-1-py3-none-any.whl"]),
        ("uv", GIT, [*UV, "seesay[web] @ git+file:///a/b@c0ffee"]),
        ("pip", EDITABLE, [*PIP, "--editable", "/my code[web]"]),
    ],
)
def test_a_missing_extra_is_installed_as_seesay_was(
    tmp_path, monkeypatch, installer, origin, command
):
    record = tmp_path / "seesay-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: seesay\nVersion: 1\n")
    (record / "INSTALLER").write_text(f"{installer}\n")
    if origin:
        (record / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SeesayError, match="Serving needs absent") as caught:  # noqa: SIM117
        with needs_extra("web", "Serving"):
            import absent  # noqa: F401
    assert shlex.split(str(caught.value).partition("with: ")[2]) == command
    assert isinstance(caught.value, ImportError)


@pytest.mark.parametrize(
    ("arguments", "missing", "extra"),
    [
        ("serve", "python_multipart", "web"),
        ("demo --device cuda", "seesay.backbones.torch_towers", "torch"),
        ("train --train pairs.csv --out mine", "onnxscript", "train"),
        ("reproduce alignve data --out results", "accelerate", "train"),
    ],
)
def test_a_command_names_its_extra_before_any_work(
    tmp_path, monkeypatch, arguments, missing, extra
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, missing, None)
    monkeypatch.delitem(sys.modules, "seesay.web", raising=False)
    with pytest.raises(SeesayError, match=rf"pip install .*\[{extra}\]"):
        CliRunner().invoke(app, arguments.split(), catch_exceptions=False)
    assert not list(tmp_path.iterdir())
