"""Import, export, dump, load and schema changes on PostgreSQL and Redis: seconds and peak memory, by row count.

python -m tests.bench.transfer [ROWS ...] [--sizes small,article,prose] [--parts formats,update,archive,schema,server]

A `small` row has 290 bytes and an `article` 2 KB, from thirty words. `prose` is 2 KB from 50,000 words, used as
unevenly as those of a language, and so gives the search index as much work as real text does.
"""

import argparse
import csv
import json
import random
import shutil
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import contextmanager
from functools import cache
from itertools import accumulate

from tests.bench import admin, articles, load
from tests.support import services
from tests.support.api import data

ARTISTS = services.ROOT.parent / "shared" / "data" / "artist_data.csv"
MAX_UPLOAD_BYTES = 512 << 20
PARTS = ("formats", "update", "archive", "schema", "server")
# Each is applied to what the one before has left. `None` deletes the field.
SCHEMA_CHANGES = {
    "index a field": ("views", {"indexed": True}),
    "make a field unique": ("title", {"unique": True}),
    "change an indexed field's type": ("views", {"type": "decimal"}),
    "localize a text field": ("title", {"localized": True}),
    "rename a text field": ("summary", {"name": "lead", "renamedFrom": "summary"}),
    "delete a text field": ("lead", None),
}
# A process starts with the peak memory of its parent, so a small one stands in between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def small(chance, n):
    return {
        "title": f"Product {n}: {articles.text(chance, 30)}",
        "slug": f"product-{n}",
        "summary": articles.text(chance, 200),
        "price": f"{chance.randrange(100_000) / 100:.2f}",
        "views": chance.randrange(1000),
        "added": f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
        "active": chance.random() < 0.9,
    }


def article(chance, n):
    return articles.article(chance, n, ["ann"])


@cache
def language():
    chance, ranks = random.Random(0), range(2, 50_002)
    words = ["".join(chance.choices("etaoinshrdlucmfwyp", k=2 + int(rank**0.19))) for rank in ranks]
    return words, list(accumulate(1 / rank for rank in ranks))


def prose(chance, n):
    words, weights = language()
    text = " ".join(chance.choices(words, cum_weights=weights, k=450))
    return article(chance, n) | {"summary": text[:300], "body": text[300:1800]}


SIZES = {"small": small, "article": article, "prose": prose}


def write_rows(path, count, make):
    chance = random.Random(count)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, make(chance, 0))
        writer.writeheader()
        writer.writerows(make(chance, n) for n in range(count))


def report(label, started, memory, cpu=None):
    used = " " * 13 if cpu is None else f"{cpu:7.1f} s CPU"
    print(f"  {label:<36}{time.perf_counter() - started:7.1f} s{used}{memory:6.0f} MiB", flush=True)


class Site:
    """The site `demo`, alone in an installation."""

    def __init__(self, installation, postgres):
        self.installation, self.postgres = installation, postgres
        self.key = installation.create_site()

    def measure(self, label, *arguments):
        command = [sys.executable, "-c", MEASURE, *self.installation.program, *map(str, arguments)]
        started = time.perf_counter()
        cpu, memory = map(float, subprocess.check_output(command, env=self.installation.env).split())
        report(label, started, memory, cpu)

    def imports(self, label, path, *options):
        self.measure(label, "import", "demo", "rows", path, "--publish", "--public", *options)

    def settle(self):
        """Keeps what one step leaves to PostgreSQL's background work out of the next one's time."""
        self.postgres.execute("VACUUM", self.installation.env["DATABASE_URL"].rpartition("/")[2])
        self.postgres.execute("CHECKPOINT")


@contextmanager
def new_site():
    with load.production() as (installation, postgres, _):
        yield Site(installation, postgres)
    # A million rows take gigabytes.
    shutil.rmtree(postgres.data)


@contextmanager
def reading_meanwhile(site, folder):
    """Asks for a list that no cache holds, five times a second."""
    (probe := folder / "probe.csv").write_text("n\n1\n")
    site.installation.run("import", "demo", "probe", probe, "--publish", "--public")
    server, done, answers = site.installation.serve(), threading.Event(), []

    def ask(api):
        while not done.wait(0.2):
            started = time.perf_counter()
            status = api.deliver("items", f"probe?filter[n][_gte]=-{len(answers)}").status_code
            answers.append((status, time.perf_counter() - started))

    (thread := threading.Thread(target=ask, args=[server.api()])).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        server.stop()
    failed, slowest = sum(status != 200 for status, _ in answers), max(seconds for _, seconds in answers)
    print(f"    delivery meanwhile: {len(answers)} misses, {failed} failed, slowest {slowest * 1000:.0f} ms")


def update(site, folder, count, make):
    site.imports("import by key, nothing changed", folder / "rows.csv", "--key", "slug")
    site.settle()
    write_rows(path := folder / "changed.csv", count, lambda chance, n: make(chance, n) | {"views": n + 10**6})
    site.imports("import by key, every row changed", path, "--key", "slug")


def change_schema(site, folder):
    for label, (name, change) in SCHEMA_CHANGES.items():
        document = json.loads(site.installation.run("schema", "export", "demo").stdout)
        [fields] = [each["fields"] for each in document["collections"] if each["name"] == "rows"]
        position = [field["name"] for field in fields].index(name)
        fields[position : position + 1] = [fields[position] | change] if change else []
        (path := folder / "schema.json").write_text(json.dumps(document))
        site.settle()
        site.measure(label, "schema", "apply", "demo", path, "--confirm")


def through_server(site, folder):
    """The admin and the management API. The memory is the web process's peak so far."""
    server = site.installation.serve()
    session, [worker] = admin.signed_in(site.installation, server), load.worker_pids(server)

    def send(label, method, path, **content):
        started = time.perf_counter()
        with session.request(method, server.url + path, stream=True, **content) as response:
            [last] = deque(response.iter_lines(1 << 16), 1)
        assert response.ok and b'"errors"' not in last, last
        report(label, started, load.memory_mib(worker, "VmHWM"))

    form = {"csrfmiddlewaretoken": session.cookies["csrftoken"], "collection": "rows", "publish": "on", "format": "csv"}
    with (folder / "rows.csv").open("rb") as file:
        send("admin: import and publish csv", "POST", "/admin/sites/demo/import/", data=form, files={"file": file})
    site.settle()
    send("admin: export csv", "POST", "/admin/sites/demo/content/rows/file/export/", data=form)
    fields = data(server.api(site.key).get("collections/rows"))["fields"]
    change = {"fields": [field | {"indexed": True} if field["name"] == "views" else field for field in fields]}
    headers = {"Authorization": f"Bearer {site.key}", "X-Lumi-Site": "demo"}
    send("API: index a field", "PATCH", "/api/v1/collections/rows", json=change, headers=headers)


def run(folder, count, size, parts):
    write_rows(source := folder / "rows.csv", count, SIZES[size])
    print(f"{count:,} rows, {size}: {source.stat().st_size / 2**20:.1f} MiB of CSV")
    formats = ("csv", "xlsx", "json", "jsonl") if "formats" in parts else ()
    with new_site() as site:
        with reading_meanwhile(site, folder):
            site.imports("import and publish csv", source)
        site.settle()
        for kind in formats:
            site.measure(f"export {kind}", "export", "demo", "rows", folder / f"out.{kind}")
        if "archive" in parts:
            site.measure("dump", "dump", "demo", folder / "site.zip")
        if "update" in parts:
            update(site, folder, count, SIZES[size])
        if "schema" in parts:
            change_schema(site, folder)
    for kind in formats[1:]:
        with new_site() as site:
            site.imports(f"import and publish {kind}", folder / f"out.{kind}")
    if "archive" in parts:
        with new_site() as site:
            site.measure("load", "load", "copy", folder / "site.zip")
    if "server" in parts and source.stat().st_size < MAX_UPLOAD_BYTES:
        with new_site() as site:
            through_server(site, folder)


def names_of(known):
    def parse(text):
        if unknown := set(names := text.split(",") if text else []) - set(known):
            raise argparse.ArgumentTypeError(f"{', '.join(unknown)} is none of {', '.join(known)}")
        return names

    return parse


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", type=int, default=[100, 10_000])
    parser.add_argument("--sizes", type=names_of(SIZES), default="small,article")
    parser.add_argument("--parts", type=names_of(PARTS), default=PARTS, help="What to time besides importing CSV.")
    asked = parser.parse_args()
    if ARTISTS.exists():
        with new_site() as site:
            site.imports("3,532 artists, import and publish", ARTISTS)
    for count in asked.rows:
        for size in asked.sizes:
            run(folder := services.scratch_directory(), count, size, asked.parts)
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
