import os
import subprocess
import sys

import pytest

from seesay.cli.console import printable

# Prints as the commands do, in place of running one.
SCRIPT = """
import seesay.cli as cli
cli.app = lambda prog_name: (cli.console.results.print("Łódź"), print("狗"), cli.tell("Łódź"))
cli.main()
"""


def test_redirected_output_is_utf8_whatever_the_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True)
    assert done.stdout.decode().split() == ["Łódź", "狗"]
    assert done.stderr.decode().split() == ["Łódź"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("::error::a.html", ": :error::a.html"),
        ("\n::stop-commands::x", " : :stop-commands::x"),
        ("a dog ##[error]x ##vso[task.complete]", "a dog ## [error]x ## vso[task.complete]"),
        ("std::vector ## 2", "std::vector ## 2"),
    ],
)
def test_a_builds_log_obeys_no_text(text, shown):
    assert printable(text) == shown
