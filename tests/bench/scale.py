"""Times each feature through each interface, as one site grows and with many sites. Every read is a miss."""

import argparse
import itertools
import statistics
import time
from collections import defaultdict

from tests.bench import admin, articles, delivery, load
from tests.support.api import data

_ROUNDS = 5
_ADD_SITES = """
from cms.access.actors import Actor
from cms.actions import modelling, saving, sites
for n in range({count}):
    sites.create_site(actor := Actor.system(f"site{{n}}"))
    modelling.save_collection(actor, dict(name="posts", public=True, fields=[dict(name="title", type="string")]))
    saving.save(actor, "posts", [saving.Edit(data=dict(title=f"Post {{i}}"), publish=True) for i in range(10)])
"""


class Timings:
    def __init__(self, installation, token):
        self.installation, self.token = installation, token
        self.table = defaultdict(dict)
        self.serial = itertools.count()

    def time(self, name, work, rounds=_ROUNDS, before=lambda: None):
        times = []
        for _ in range(rounds):
            before()
            started = time.perf_counter()
            result = work()
            times.append((time.perf_counter() - started) * 1000)
            if b"ran past the limit" in getattr(result, "content", b""):
                return self.note(name, "refused at 5 s")
            if (status := getattr(result, "status_code", 200)) >= 400:
                return self.note(name, f"HTTP {status}")
        return self.note(name, f"{statistics.median(times):,.1f} ms")

    def note(self, name, figure):
        self.table[name][self.column] = figure
        print(f"{self.column:>12}  {name:44}{figure:>14}", flush=True)

    def measure(self, column, count):
        self.column = column
        self.time("Command: serve, until ready", self.start, rounds=1)
        for part in (self.rates, self.delivery, self.management, self.admin, self.schema):
            part(count)
        if count <= 10_000:
            self.indexing()
        self.time(
            "Command: createkey", lambda: self.installation.run("createkey", "demo", "--role", "reader"), rounds=1
        )
        self.server.stop()

    def start(self):
        self.server = self.installation.serve()
        self.api = self.server.api(self.token)

    def rates(self, count):
        url = self.server.url + delivery.LIST
        for name, paths in [("Delivery: hits", None), ("Delivery: indexed misses", delivery.unseen_list(count))]:
            self.note(name, f"{load.median_rate([load.wrk(url, 2, None, paths) for _ in range(3)]).per_second:,.0f}/s")

    def delivery(self, count):
        middle = data(self.api.deliver("items", f"articles/article-{count // 2}"))
        ordered = "sort=-published_at&total=false"
        deep = self.api.deliver(
            "items", f"articles?{ordered}&filter[published_at][_lt]={middle['published_at']}"
        ).json()
        reads = {
            "item by slug": f"items/demo/articles/article-{count // 2}?fields=*,author.*",
            "page": "page/demo/home",
            "list": "items/demo/articles?total=false",
            "list with its total": "items/demo/articles",
            "indexed filter": f"items/demo/articles?filter[published_at][_eq]={middle['published_at']}",
            "filter by relation": f"items/demo/articles?filter[author]={middle['author']}&{ordered}",
            "filter across a relation": f"items/demo/articles?filter[author][name]=Author 7&{ordered}",
            "unindexed filter": f"items/demo/articles?filter[views]={middle['views']}",
            "cursor page halfway down": f"items/demo/articles?{ordered}&cursor={deep['meta']['nextCursor']}",
            "search for a rare word": f"items/demo/articles?search={count // 2}",
            "search that finds 1%": "items/demo/articles?search=77",
            "search for a word in every item": "items/demo/articles?search=crumb",
            "200 items, fully expanded": "items/demo/articles?limit=200&fields=*.*.*&total=false",
            "sitemap": "sitemap.xml/demo",
            "llms.txt": "llms.txt/demo",
        }
        for name, path in reads.items():
            self.time(f"Delivery: {name}", lambda path=path: self.api.visitor.get(f"deliver/{path}"), 3, self.purge)

    def purge(self):
        data(self.api.post("utils/cache/purge", {"everything": True}))

    def management(self, count):
        api = self.api
        ids = [item["id"] for item in data(api.deliver("items", "articles?limit=100&fields=id&total=false"))]
        self.one = ids[0]

        def edit(status):
            entries = [{"id": each, "data": {"title": f"Edit {next(self.serial)}"}, "status": status} for each in ids]
            return api.post("items/articles/bulk", {"op": "update", "items": entries})

        def draft_release():
            edit("draft")
            self.release = data(
                api.post("releases", {"name": "R", "items": [{"collection": "articles", "id": i} for i in ids]})
            )

        self.time("Management: list", lambda: api.get("items/articles"))
        self.time("Management: search", lambda: api.get(f"items/articles?search={count // 2}"))
        self.time("Management: publish one", lambda: api.publish("articles", ids[0], title=f"T{next(self.serial)}"), 51)
        self.time("Management: publish 100", lambda: edit("published"))
        self.time(
            "Management: release of 100", lambda: api.post(f"releases/{self.release['id']}/publish"), 3, draft_release
        )
        self.time("Management: OpenAPI", lambda: api.get("openapi.json"), 3)

    def admin(self, count):
        session = admin.signed_in(self.installation, self.server)
        for name, path in admin.screens(data(self.api.get(f"items/articles/{self.one}"))).items():
            url = f"{self.server.url}/admin/sites/demo/{path}"
            self.time(f"Admin: {name}", lambda url=url: session.get(url), 3)

    def schema(self, count):
        self.added = [*getattr(self, "added", []), {"name": f"extra{next(self.serial)}", "type": "boolean"}]
        self.time(
            "Schema: add a field",
            lambda: self.api.patch("collections/articles", {"fields": articles.FIELDS + self.added}),
            1,
        )

    def indexing(self):
        def reshape(fields):
            return self.api.patch("collections/articles", {"fields": fields + self.added})

        indexed = [field | {"indexed": True} if field["name"] == "views" else field for field in articles.FIELDS]
        self.time("Schema: index a field", lambda: reshape(indexed), 1)
        data(reshape(articles.FIELDS))

    def many_sites(self, count):
        server = self.installation.serve()
        paths = f'"/api/v1/deliver/items/site" .. math.random(0, {count - 1}) .. "/posts"'
        rate = load.median_rate([load.wrk(server.url, 3, None, paths) for _ in range(3)])
        self.note("Delivery: hits spread over all sites", f"{rate.per_second:,.0f}/s")
        server.stop()

    def print(self):
        columns = list(dict.fromkeys(column for row in self.table.values() for column in row))
        print(f"\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
        for name, row in self.table.items():
            print(f"| {name} | {' | '.join(row.get(column, '') for column in columns)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="+", default=[100, 10_000, 100_000, 1_000_000])
    parser.add_argument("--sites", type=int, default=1000)
    options = parser.parse_args()
    with load.production() as (installation, postgres, _):
        timings, loaded = Timings(installation, installation.create_site()), 0
        for count in options.items:
            articles.load(installation, "demo", loaded + 1, loaded := count)
            postgres.execute("CHECKPOINT")
            timings.measure(f"{count:,}", count)
        if options.sites:
            installation.run("shell", "--no-imports", "-c", _ADD_SITES.format(count=options.sites))
            timings.measure(f"and {options.sites:,} sites", loaded)
            timings.many_sites(options.sites)
        timings.print()


if __name__ == "__main__":
    main()
