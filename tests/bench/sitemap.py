"""Uncached times of the sitemap and llms.txt on a large site: python -m tests.bench.sitemap [ITEMS] [sqlite]."""

import subprocess
import sys
import time

from tests.support import services
from tests.support.api import data
from tests.support.server import Installation

# Straight into the two tables that these endpoints read, since publishing a million items takes minutes.
_FILL = """
import sys, django
django.setup()
from datetime import UTC, datetime, timedelta
from caching import sql
from cms.models import Collection
from django.db import transaction

key, start = Collection.objects.get(name="articles").pk, datetime(2024, 1, 1, tzinfo=UTC)
columns = ["id", "collection_id", "data", "created_by", "created_at", "updated_at", "published_at"]
for first in range(0, int(sys.argv[1]), 10_000):
    rows = [
        (f"{n:020}", key, f'{{"title": "Article {n}", "slug": "article-{n}", "body": "{"text " * 60}"}}', "",
         *[start + timedelta(seconds=n)] * 3)
        for n in range(first, first + 10_000)
    ]
    with transaction.atomic():
        sql.insert("cms_item", [*columns, "revision", "state"], [(*row, 1, "published") for row in rows])
        sql.insert("cms_liveitem", columns, rows)
sql.run("VACUUM ANALYZE" if sql.POSTGRES else "ANALYZE")
"""


def main(items=1_000_000, engine="postgresql"):
    variables = {} if engine == "sqlite" else {"DATABASE_URL": services.shared_postgres().new_database()}
    with Installation(**variables) as installation:
        key = installation.create_site()
        api = installation.serve("--workers", "1").api(key)
        data(api.patch("site", {"frontendUrl": "https://www.example.com"}))
        api.collection("articles", options={"urlPattern": "/articles/{slug}"}, title="string", slug="slug", body="text")
        subprocess.run([sys.executable, "-c", _FILL, str(items)], env=installation.env, cwd=services.ROOT, check=True)
        parts = [f"?part=articles-{n}" for n in (1, int(items) // 10_000)]
        for kind, query in [("sitemap.xml", ""), *(("sitemap.xml", part) for part in parts), ("llms.txt", "")]:
            for _ in range(2):
                began = time.perf_counter()
                response = api.visitor.deliver(kind, query)
                response.raise_for_status()
                took, layer = (time.perf_counter() - began) * 1000, response.headers["X-Lumi-Cache"]
                print(f"{kind + query:32} {layer:8} {took:7.0f} ms {len(response.content) / 1000:7.0f} kB")


if __name__ == "__main__":
    main(*sys.argv[1:])
