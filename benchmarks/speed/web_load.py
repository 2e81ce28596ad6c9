"""64 clients at once: their answers and refusals, and the server's memory.

python -m benchmarks.speed.web_load DATA [--seconds 60]    (DATA holds pascal_sentences/)
"""

import argparse
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import httpx2 as httpx

from benchmarks.audit_data import pascal
from benchmarks.speed.web import post, serving


def load(http, server, pairs, seconds):
    """Every sentence is new. The photos are not, since the checker keeps up to 1,024 by design."""
    end, numbers = time.monotonic() + seconds, count()

    def client(_):
        outcomes = Counter()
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--photos", type=int, default=100)
    options = parser.parse_args()
    pairs = [(photo, texts[0]) for photo, texts in pascal(options.data)[: options.photos]]
    with serving("--quick") as (http, server):
        for pair in pairs:
            post(http, pair).raise_for_status()
        load(http, server, pairs, options.seconds)


if __name__ == "__main__":
    main()
