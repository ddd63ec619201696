"""Times each feature as one site grows, with a file for every ten items, and then beside many other sites."""

import argparse
import statistics
import time
from collections import defaultdict

from tests.bench import articles, load
from tests.bench.features import Features

_ADD_FILES = """
from media.models import Asset
names = [f"photo-{{n}}.jpg" for n in range({first}, {last})]
Asset.objects.bulk_create([Asset(site="demo", key=name, file=name, alt=f"The {{name}}") for name in names], 1000)
"""
_ADD_SITES = """
from cms.access.actors import Actor
from cms.actions import modelling, saving, sites
for n in range({count}):
    sites.create_site(actor := Actor.system(f"site{{n}}"))
    modelling.save_collection(actor, dict(name="posts", public=True, fields=[dict(name="title", type="string")]))
    saving.save(actor, "posts", [saving.Edit(data=dict(title=f"Post {{i}}"), publish=True) for i in range(10)])
"""


class Table:
    def __init__(self):
        self.rows, self.column = defaultdict(dict), ""

    def time(self, name, work, rounds=5, before=lambda: None):
        times = []
        for _ in range(rounds):
            before()
            started = time.perf_counter()
            result = work()
            times.append((time.perf_counter() - started) * 1000)
            if b"ran past the limit" in getattr(result, "content", b""):
                return self.note(name, "refused")
            if (status := getattr(result, "status_code", 200)) >= 400:
                return self.note(name, f"HTTP {status}")
        return self.note(name, f"{statistics.median(times):,.0f}")

    def note(self, name, figure):
        self.rows[name][self.column] = figure
        print(f"{self.column:>16}  {name:52}{figure:>10}", flush=True)

    def print(self):
        columns = list(dict.fromkeys(column for row in self.rows.values() for column in row))
        print(f"\n| Milliseconds | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
        for name, row in self.rows.items():
            print(f"| {name} | {' | '.join(row.get(column, '') for column in columns)} |")


def spread_over_sites(table, server, count):
    paths, started = f'"/api/v1/deliver/items/site" .. n % {count} .. "/posts"', time.perf_counter()
    for n in range(count):
        server.api().get(f"deliver/items/site{n}/posts").raise_for_status()
    table.note("Delivery: first read of a site", f"{(time.perf_counter() - started) * 1000 / count:,.0f}")
    rate = load.median_rate([load.wrk(server.url, 3, None, paths) for _ in range(3)])
    table.note("Delivery: hits spread over all sites", f"{rate.per_second:,.0f}/s")


def measure(table, installation, token, items, sites=0):
    table.column, servers = f"and {sites:,} sites" if sites else f"{items:,}", []
    table.time("Command: serve, until ready", lambda: servers.append(installation.serve()), 1)
    Features(table, installation, servers[0], token, items).everything()
    if sites:
        spread_over_sites(table, servers[0], sites)
    servers[0].stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="+", default=[100, 10_000, 100_000, 1_000_000])
    parser.add_argument("--sites", type=int, default=1000)
    options = parser.parse_args()
    with load.production() as (installation, postgres, _):
        table, token, loaded = Table(), installation.create_site(), 0
        for count in options.items:
            installation.run("shell", "--no-imports", "-c", _ADD_FILES.format(first=loaded // 10, last=count // 10))
            articles.load(installation, "demo", loaded + 1, loaded := count)
            postgres.execute("CHECKPOINT")
            measure(table, installation, token, count)
        if options.sites:
            installation.run("shell", "--no-imports", "-c", _ADD_SITES.format(count=options.sites))
            measure(table, installation, token, loaded, options.sites)
        table.print()


if __name__ == "__main__":
    main()
