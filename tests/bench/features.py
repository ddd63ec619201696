"""One use of each feature through each interface, on the benchmark's articles. Every read is a miss."""

import itertools
import time

from tests.bench import admin, delivery, load
from tests.support import media
from tests.support.api import data

_serial = itertools.count(time.time_ns())


class Features:
    def __init__(self, table, installation, server, token, count):
        self.time, self.note = table.time, table.note
        self.installation, self.server, self.api, self.count = installation, server, server.api(token), count
        self.ids = [item["id"] for item in data(self.api.deliver("items", "articles?limit=100&fields=id&total=false"))]

    def everything(self):
        for part in (self.rates, self.delivery, self.management, self.media, self.admin, self.schema, self.commands):
            part()

    def rates(self):
        url = self.server.url + delivery.LIST
        for name, paths in [("Delivery: hits", None), ("Delivery: indexed misses", delivery.unseen_list(self.count))]:
            self.note(name, f"{load.median_rate([load.wrk(url, 2, None, paths) for _ in range(3)]).per_second:,.0f}/s")

    def delivery(self):
        api, half = self.api, self.count // 2
        middle = data(api.deliver("items", f"articles/article-{half}"))
        newest = "items/demo/articles?sort=-published_at&total=false"
        deep = api.get(f"deliver/{newest}&filter[published_at][_lt]={middle['published_at']}").json()
        preview = data(api.post("preview-links", {"collection": "articles", "id": middle["id"]}))["token"]
        reads = {
            "item by slug": f"items/demo/articles/article-{half}?fields=*,author.*",
            "page": "page/demo/home",
            "page in a preview": f"page/demo/home?preview={preview}",
            "list": "items/demo/articles?total=false",
            "list with its total": "items/demo/articles",
            "indexed filter": f"items/demo/articles?filter[published_at][_eq]={middle['published_at']}",
            "filter by relation": f"{newest}&filter[author]={middle['author']}",
            "filter across a relation that finds 1%": f"{newest}&filter[author][name]=Author 7",
            "filter across a relation that finds 99%": f"{newest}&filter[author][name][_neq]=Author 7",
            "unindexed filter": f"items/demo/articles?filter[views]={middle['views']}&total=false",
            "cursor page halfway down": f"{newest}&cursor={deep['meta']['nextCursor']}",
            "search for a rare word": f"items/demo/articles?search={half}",
            "search for a rare word, sorted": f"{newest}&search={half}",
            "search that finds 1%": "items/demo/articles?search=77",
            "search for a word in every item": "items/demo/articles?search=crumb",
            "search for a word in every item, sorted": f"{newest}&search=crumb",
            "200 items, fully expanded": "items/demo/articles?limit=200&fields=*.*.*&total=false",
            "sitemap": "sitemap.xml/demo",
            "llms.txt": "llms.txt/demo",
            "changes feed": "changes/demo?since=1",
        }
        for name, path in reads.items():
            self.time(f"Delivery: {name}", lambda path=path: api.visitor.get(f"deliver/{path}"), 3, self._purge)

    def _purge(self):
        data(self.api.post("utils/cache/purge", {"everything": True}))

    def management(self):
        api, ids, author, releases = self.api, self.ids, self.api.as_role("author"), []

        def edit(status):
            entries = [{"id": each, "data": {"title": f"Edit {next(_serial)}"}, "status": status} for each in ids]
            return api.post("items/articles/bulk", {"op": "update", "items": entries})

        def draft_release():
            edit("draft")
            members = [{"collection": "articles", "id": each} for each in ids]
            releases.append(data(api.post("releases", {"name": "R", "items": members}))["id"])

        self.time("Management: list", lambda: api.get("items/articles"))
        self.time("Management: list for an author", lambda: author.get("items/articles"))
        self.time("Management: search", lambda: api.get(f"items/articles?search={self.count // 2}"))
        self.time("Management: publish one", lambda: api.publish("articles", ids[0], title=f"T{next(_serial)}"), 51)
        self.time("Management: publish 100", lambda: edit("published"))
        self.time("Management: release of 100", lambda: api.post(f"releases/{releases[-1]}/publish"), 3, draft_release)
        self.time("Management: audit log", lambda: api.get("audit"))
        self.time("Management: OpenAPI", lambda: api.get("openapi.json"), 3)

    def media(self):
        api, picture, assets = self.api, media.png(width=1600, height=1200), []
        self.time("Media: upload", lambda: assets.append(media.upload(api, f"{next(_serial)}.png", picture)))
        self.time("Media: download", lambda: media.fetch(api.visitor, assets[0]))
        self.time("Media: first rendition", lambda: media.fetch(api.visitor, assets.pop(), "&width=400"))
        self.time("Media: list", lambda: api.get("media"))
        self.time("Media: search", lambda: api.get(f"media?search=photo-{self.count // 20}."))

    def admin(self):
        session = admin.signed_in(self.installation, self.server)
        screens = admin.screens(data(self.api.get(f"items/articles/{self.ids[0]}")))
        for name, path in (screens | {"media library": "media/", "audit log": "audit/"}).items():
            self.time(f"Admin: {name}", lambda path=path: session.get(f"{self.server.url}/admin/sites/demo/{path}"), 3)

    def schema(self):
        fields = data(self.api.get("collections/articles"))["fields"]
        added = [*fields, {"name": f"extra{next(_serial)}", "type": "boolean"}]
        self.time("Schema: add a field", lambda: self.api.patch("collections/articles", {"fields": added}), 1)

    def commands(self):
        self.time("Command: createkey", lambda: self.installation.run("createkey", "demo", "--role", "reader"), 1)
