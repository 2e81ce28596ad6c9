import os

import pytest

from seesay import InputError
from seesay.files import refuse_to_overwrite, replacing


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out.txt"
    target.write_text("old")
    with pytest.raises(RuntimeError), replacing(target) as partial:
        partial.write_text("half")
        raise RuntimeError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "old")]


def test_an_input_is_recognised_under_another_name(tmp_path):
    (tmp_path / "in.png").write_text("photo")
    (tmp_path / "link.png").symlink_to(tmp_path / "in.png")
    with pytest.raises(InputError, match="is an input"):
        refuse_to_overwrite(tmp_path / "link.png", [tmp_path / "in.png"])


def test_a_private_file_stays_private_and_a_pipe_stays_a_pipe(tmp_path):
    (tmp_path / "out.txt").touch(0o600)
    with replacing(tmp_path / "out.txt") as partial:
        partial.write_text("new")
    assert (tmp_path / "out.txt").stat().st_mode & 0o777 == 0o600
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a regular file"), replacing(tmp_path / "pipe"):
        pass
