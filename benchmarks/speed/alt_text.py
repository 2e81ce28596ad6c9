"""A site of 1,000 pages, checked again in a fresh checkout with one image changed.

python -m benchmarks.speed.alt_text DATA [--quick]    (DATA holds pascal_sentences/)

Each page has about 30 KB of markup, a linked logo and one of `--photos` photos. The first run
judges those, and is not the one to report.
"""

import argparse
import html
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.audit_data import pascal

LOGO = '<svg xmlns="http://www.w3.org/2000/svg"><circle cx="9" cy="9" r="9"/></svg>'
MENU = "".join(f'<li class="item"><a href="/{n}/">Chapter {n}</a></li>\n' for n in range(200))
PROSE = '<p>A paragraph with <em>stress</em>, <code>code</code> and <a href="/">a link</a>.</p>\n'


def build(site, photos, pages):
    shutil.rmtree(site, ignore_errors=True)
    (site / "img").mkdir(parents=True)
    (site / "img" / "logo.svg").write_text(LOGO)
    for number, (photo, _) in enumerate(photos):
        shutil.copy(photo, site / "img" / f"{number}.jpg")
    for page in range(pages):
        number = page % len(photos)
        (site / str(page)).mkdir()
        (site / str(page) / "index.html").write_text(
            '<!doctype html><a href="/"><img src="/img/logo.svg" alt="Home"></a>\n'
            f"<nav><ul>{MENU}</ul></nav>{PROSE * 200}"
            f'<img src="../img/{number}.jpg" alt="{html.escape(photos[number][1][0])}">',
            "utf-8",
        )


def check(site, kinds, *options):
    """The command's seconds, and how many rows it judged."""
    command = [sys.executable, "-m", "seesay", "audit", site, "--out", site.with_name("audit")]
    started = time.perf_counter()
    done = subprocess.run([*command, "--json", "--fail-on", kinds, *options], capture_output=True)
    if done.returncode > 1:
        raise RuntimeError(done.stderr.decode())
    return time.perf_counter() - started, json.loads(done.stdout)["judged"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--photos", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    found, flags = pascal(options.data), ["--quick"] * options.quick
    photos, text_faults = found[: options.photos], "empty,placeholder,vague"
    every_fault = f"contradicted,{text_faults}"
    with tempfile.TemporaryDirectory() as scratch:
        build(site := Path(scratch, "site"), photos, options.pages)
        print(
            "faults of the text alone: {:.1f} s, {} rows judged".format(*check(site, text_faults))
        )
        print("the first run: {:.1f} s, {} rows judged".format(*check(site, every_fault, *flags)))
        rounds = []
        for other, _ in found[-options.rounds :]:
            build(site, [(other, photos[0][1]), *photos[1:]], options.pages)
            rounds.append(check(site, every_fault, *flags))
        seconds, judged = map(median, zip(*rounds, strict=True))
        print(f"one image changed: {seconds:.1f} s, {judged} rows judged (target: under 10 s)")


if __name__ == "__main__":
    main()
