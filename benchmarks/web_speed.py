"""The server against the library, under load, and on a million-row audit. About three minutes.

python benchmarks/web_speed.py DATA

DATA holds pascal_sentences/. The server is `seesay serve`, in a process of its own on loopback.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import median

import httpx2 as httpx
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from audit_data import build, pascal

from seesay import Checker, audit
from seesay.auditing.folder import RESULTS, Record

Pair = tuple[bytes, str]


@contextmanager
def serving(*arguments: object) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    command = [sys.executable, "-m", "seesay", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            address = httpx.URL(server.stdout.readline().decode().strip()).copy_with(path="/")
            limits = httpx.Limits(max_keepalive_connections=0)  # as separate programs would
            with httpx.Client(
                base_url=address, timeout=120, limits=limits, trust_env=False
            ) as http:
                yield http, psutil.Process(server.pid)
        finally:
            server.terminate()


def post(http: httpx.Client, pair: Pair, path: str = "/api/check") -> httpx.Response:
    return http.post(path, files={"photo": pair[0]}, data={"sentence": pair[1]})


def timed(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def rate(http: httpx.Client, checker: Checker, pairs: list[Pair]) -> None:
    def by_library(part: list[Pair]) -> None:
        list(checker.check_many(part))

    def by_http(part: list[Pair]) -> None:
        with ThreadPoolExecutor(8) as clients:
            list(clients.map(lambda pair: post(http, pair).raise_for_status(), part))

    warm_up, first, second = pairs[:4], pairs[4::2], pairs[5::2]
    seconds = {by_library: 0.0, by_http: 0.0}
    for way in seconds:
        way(warm_up)
    for way, part in [
        (by_library, first),
        (by_http, first),
        (by_http, second),
        (by_library, second),
    ]:
        seconds[way] += timed(way, part)
    library, served = (len(pairs[4:]) / total for total in seconds.values())
    print(
        f"Pairs/s: library {library:.2f}, HTTP with 8 clients {served:.2f}: {served / library:.0%}"
    )


def new_sentence(http: httpx.Client, rows: list[tuple[bytes, list[str]]]) -> None:
    def check(photo: bytes, sentence: str) -> None:
        post(http, (photo, sentence), "/check/verdicts").raise_for_status()

    times = [[timed(check, photo, text) for text in texts[:2]] for photo, texts in rows]
    first, again = 1000 * np.median(times, axis=0)
    print(f"Median ms: first check {first:.0f}, new sentence {again:.0f}: {again / first:.0%}")


def load(http: httpx.Client, server: psutil.Process, pairs: list[Pair], seconds: float) -> None:
    """Every sentence is new. The photos are not, since the checker keeps up to 1,024 by design."""
    end, numbers = time.monotonic() + seconds, count()

    def client(_: int) -> Counter[object]:
        outcomes = Counter[object]()
        while time.monotonic() < end:
            photo, text = pairs[(number := next(numbers)) % len(pairs)]
            try:
                answer = post(http, (photo, f"{text.rstrip('. ')} {number // len(pairs)}"))
            except httpx.TransportError as error:
                outcomes[type(error).__name__] += 1
            else:
                outcomes[answer.status_code] += 1
                time.sleep(float(answer.headers.get("retry-after", 0)))
        return outcomes

    with ThreadPoolExecutor(64) as clients:
        outcomes, memory = clients.map(client, range(64)), []
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(server.memory_info().rss >> 20)
    print(f"64 clients, {seconds:g} s: {dict(sum(outcomes, Counter()))}; server MiB {memory}")


def enlarged(small: Path, folder: Path, rows: int) -> Path:
    """A real audit's rows, repeated with different captions and random support."""
    table, random = pq.read_table(small / RESULTS), np.random.default_rng(0)
    table = table.take(np.arange(rows) % len(table))
    texts = [f"{text} {n}" for n, text in enumerate(table["text"].to_pylist())]
    for name, values in {
        "row": range(rows),
        "text": texts,
        "p_supported": random.random(rows),
    }.items():
        table = table.set_column(table.column_names.index(name), name, pa.array(values))
    shutil.copytree(small, folder)
    pq.write_table(table, folder / RESULTS, row_group_size=16_384)
    record = Record.load(folder)
    replace(record, outcome=replace(record.outcome, rows=rows)).save(folder)
    return folder


def review(small: Path, rows: int) -> tuple[float, float]:
    """Seconds until the first page, with the server's start and indexing; then ms a page."""
    folder, started = enlarged(small, small.with_name(str(rows)), rows), time.perf_counter()
    with serving(folder) as (http, _):

        def open_page(at: int) -> None:
            if f"of {rows:,}" not in http.get(f"/review?at={at}").text:
                sys.exit("the page is not of this audit")

        open_page(1)
        start = time.perf_counter() - started
        return start, 1000 * median(timed(open_page, 1 + rows * n // 60) for n in range(60))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pairs", type=int, default=96)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    rows, checker = pascal(options.data), Checker()
    read = [(photo.read_bytes(), texts) for photo, texts in rows[: options.pairs * 9 // 8 + 4]]
    pairs = [(photo, texts[0]) for photo, texts in read[: options.pairs + 4]]
    with serving() as (http, server):
        rate(http, checker, pairs)
        new_sentence(http, read[len(pairs) :])
        load(http, server, pairs, options.seconds)
    with tempfile.TemporaryDirectory() as scratch:
        data = build("csv", [(photo, texts[0]) for photo, texts in rows[:4]], Path(scratch, "data"))
        small = audit(data, Path(scratch, "audit"), checker=checker, repair=False, progress=False)
        measured = {size: review(small.folder, size) for size in (1000, options.rows)}
    for size, (start, page) in measured.items():
        print(f"Review of {size:,} rows: {page:.1f} ms a page; first start {start:.1f} s")
    print(f"Larger against smaller: x{measured[options.rows][1] / measured[1000][1]:.2f} a page")


if __name__ == "__main__":
    main()
