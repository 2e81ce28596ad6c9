"""For the speed table: `seesay serve`, in a process of its own on loopback."""

import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby

import httpx2 as httpx
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.speed.audit import audited
from benchmarks.speed.bench import SEESAY, timed
from benchmarks.speed.match import real, saved, with_seesay
from benchmarks.speed.table import Row
from seesay.auditing.store.folder import RESULTS, AuditRecord

CLIENTS = 8


@contextmanager
def serving(*arguments):
    """A client for a new server, and its process."""
    command = [sys.executable, *SEESAY, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            if not (address := server.stdout.readline().decode().strip()):
                raise RuntimeError(f"the server did not start: {' '.join(command)}")
            limits = httpx.Limits(max_keepalive_connections=0)  # as separate programs would
            root = httpx.URL(address).copy_with(path="/")
            with httpx.Client(base_url=root, timeout=120, limits=limits, trust_env=False) as http:
                yield http, psutil.Process(server.pid)
        finally:
            server.terminate()


def post(http, pair, path="/api/check"):
    return http.post(path, files={"photo": pair[0].read_bytes()}, data={"sentence": pair[1]})


def check(bench):
    def send(http, request):
        path = "/api/check-many" if len(request[1]) > 1 else "/api/check"
        post(http, request, path).raise_for_status()

    def seconds(case, quick):
        by_photo = groupby(case.pairs, lambda pair: pair[0])
        requests = [(photo, [text for _, text in pairs]) for photo, pairs in by_photo]
        with serving(*["--quick"] * quick) as (http, _), ThreadPoolExecutor(CLIENTS) as clients:
            post(http, bench.warm_up).raise_for_status()
            started = time.perf_counter()
            list(clients.map(partial(send, http), requests))
            ours = time.perf_counter() - started
        return ours, bench.checking_seconds(case, quick=quick)

    for case, quick in bench.interface_cases():
        ours, theirs = len(case.rows) / bench.median(partial(seconds, case, quick))
        feature = "quick look" if quick else "default"
        yield Row(feature, "HTTP", str(case), "pairs/s", ours, "check_many", theirs)

    with serving() as (http, _):

        def show(photo, text):
            post(http, (photo, text), "/check/verdicts").raise_for_status()

        photos = bench.photos[: bench.count(12)]
        times = [[timed(show, photo, text) for text in texts[:2]] for photo, texts in photos]
    first, again = 1000 * np.median(times, axis=0)
    yield Row("default", "HTTP", "a new sentence on the page", "ms", again, "the first", first)


def _enlarged(small, folder, rows):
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
    record = AuditRecord.load(folder)
    replace(record, outcome=replace(record.outcome, rows=rows)).save(folder)
    return folder


def _reviewed(bench, rows):
    """Seconds until the first page, with the server's start and indexing; then ms a page."""
    folder = _enlarged(audited(bench, bench.usual), bench.folder() / "audit", rows)
    started = time.perf_counter()
    with serving(folder) as (http, _):

        def open_page(at):
            if f"of {rows:,}" not in http.get(f"/review?at={at}").text:
                raise RuntimeError("the page is not of this audit")

        open_page(1)
        start = time.perf_counter() - started
        return start, 1000 * np.median([timed(open_page, 1 + rows * n // 60) for n in range(60)])


def review(bench):
    few, many = bench.count(1000), bench.count(1_000_000)
    start, usual = bench.median(partial(_reviewed, bench, few))
    yield Row("review", "command", f"{few:,} rows: the first start", "s", start)
    yield Row("review", "HTTP", f"{few:,} rows: a page", "ms", usual)
    start, page = bench.median(partial(_reviewed, bench, many))
    yield Row("review", "command", f"{many:,} rows: the first start", "s", start)
    yield Row("review", "HTTP", f"{many:,} rows: a page", "ms", page, f"{few:,} rows", usual)


def pairing(bench):
    found = real(bench, "pascal")
    (left, right, known), out = saved(bench, found), bench.folder() / "pairs.csv"
    with serving("--match", left, right, "--pairs", known, "--out", out) as (http, _):

        def send(path, **fields):
            http.post(path, data=fields).raise_for_status()

        def answer():
            """With the first partner that the page offers."""
            form = re.findall(r'name="(\w+)" value="(\w*)">', page[0].split('class="partners')[1])
            return timed(save_and_ask, dict(form[:4])), timed(send, "/match/refit")

        def save_and_ask(fields):
            send("/match/answer", **fields)
            page[0] = http.get("/match").raise_for_status().text

        page = [http.get("/match").raise_for_status().text]
        asked, refitted = bench.median(answer, 3)
    theirs = bench.median(partial(timed, with_seesay, found.left, found.right, found.pairs), 3)
    name = f"Pascal, {len(found.left):,} items"
    yield Row("suggest", "HTTP", f"{name}: save a pair, ask the next", "ms", 1000 * asked)
    yield Row("match", "HTTP", f"{name}: a refit", "s", refitted, "Matcher", theirs)
