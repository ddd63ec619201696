"""Import, export, dump and load on PostgreSQL and Redis: seconds and peak memory of each command, by row count.

python -m tests.bench.transfer [ROWS ...] [--formats csv,xlsx,json,jsonl] [--articles]
"""

import argparse
import csv
import random
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from tests.bench import articles
from tests.support import services
from tests.support.server import Installation

ARTISTS = services.ROOT.parent / "shared" / "data" / "artist_data.csv"
# A process starts with the peak memory of its parent, so a small one stands in between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def product(chance, n):
    return {
        "title": f"Product {n}: {articles.text(chance, 30)}",
        "slug": f"product-{n}",
        "summary": articles.text(chance, 200),
        "price": f"{chance.randrange(100_000) / 100:.2f}",
        "stock": chance.randrange(1000),
        "added": f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
        "active": chance.random() < 0.9,
    }


def write_rows(path, count, make):
    chance = random.Random(count)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, make(chance, 0))
        writer.writeheader()
        writer.writerows(make(chance, n) for n in range(count))


def measure(installation, label, *arguments):
    command = [sys.executable, "-c", MEASURE, *installation.program, *map(str, arguments)]
    start = time.perf_counter()
    cpu, memory = map(float, subprocess.check_output(command, env=installation.env).split())
    print(f"  {label:<34}{time.perf_counter() - start:7.1f} s{cpu:7.1f} s CPU{memory:6.0f} MiB", flush=True)


@contextmanager
def reading_meanwhile(api):
    """Asks for a list that no cache holds, five times a second."""
    done, answers = threading.Event(), []

    def ask():
        while not done.wait(0.2):
            start = time.perf_counter()
            status = api.deliver("items", f"probe?filter[n][_gte]=-{len(answers)}").status_code
            answers.append((status, time.perf_counter() - start))

    (thread := threading.Thread(target=ask)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    failed, slowest = sum(status != 200 for status, _ in answers), max(seconds for _, seconds in answers)
    print(f"    delivery meanwhile: {len(answers)} misses, {failed} failed, slowest {slowest * 1000:.0f} ms")


def run(installation, folder, count, formats, make):
    write_rows(source := folder / "rows.csv", count, make)
    print(f"{count:,} rows, {source.stat().st_size / 2**20:.1f} MiB of CSV")
    (probe := folder / "probe.csv").write_text("n\n1\n")
    installation.run("createsite", "demo")
    installation.run("import", "demo", "probe", probe, "--publish", "--public")
    server = installation.serve()
    with reading_meanwhile(server.api()):
        measure(installation, "import and publish", "import", "demo", "rows", source, "--publish", "--public")
    server.stop()
    measure(installation, "again by key, unchanged", "import", "demo", "rows", source, "--publish", "--key", "slug")
    measure(installation, "dump", "dump", "demo", folder / "site.zip")
    measure(installation, "load under another id", "load", "copy", folder / "site.zip")
    for kind in formats:
        measure(installation, f"export {kind}", "export", "demo", "rows", path := folder / f"out.{kind}")
        measure(installation, f"import and publish that {kind}", "import", "demo", kind, path, "--publish")


@contextmanager
def production():
    with (
        services.Redis() as redis,
        Installation(DATABASE_URL=services.shared_postgres().new_database(), REDIS_URL=redis.url) as installation,
    ):
        yield installation
        for process in installation.processes:
            process.stop()
        installation.processes.clear()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--formats", default="csv,xlsx,json,jsonl")
    parser.add_argument("--articles", action="store_true", help="Rows of 2 KB, not of 300 bytes.")
    asked = parser.parse_args()
    make = (lambda chance, n: articles.article(chance, n, ["ann"])) if asked.articles else product
    if ARTISTS.exists():
        with production() as installation:
            installation.run("createsite", "demo")
            measure(
                installation, "3,532 artists, import and publish", "import", "demo", "artists", ARTISTS, "--publish"
            )
    for count in asked.rows:
        with production() as installation:
            run(installation, Path(services.scratch_directory()), count, filter(None, asked.formats.split(",")), make)


if __name__ == "__main__":
    main()
