"""The benchmark's content: articles of about 2 KB with 100 authors. Run as a module, it loads them into a site."""

import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from tests.support import services

START = datetime(2024, 1, 1, tzinfo=UTC)
WORDS = "oven crumb flour rye spelt starter steam crust water salt knead proof score bake cool slice the a of and with for loaf dough mill grain seed tin".split()  # noqa: E501, SIM905
FIELDS = [
    {"name": "title", "type": "string"},
    {"name": "slug", "type": "slug"},
    {"name": "summary", "type": "text"},
    {"name": "body", "type": "text"},
    {"name": "views", "type": "integer"},
    {"name": "published_at", "type": "datetime", "indexed": True},
    {"name": "author", "type": "relation", "collection": "authors"},
]


def text(chance, length):
    return " ".join(chance.choices(WORDS, k=length // 3))[:length]


def article(chance, n, authors):
    return {
        "title": f"Article {n}: {text(chance, 30)}",
        "slug": f"article-{n}",
        "summary": text(chance, 300),
        "body": text(chance, 1500),
        "views": chance.randrange(100_000),
        "published_at": (START + timedelta(hours=n)).isoformat(),
        "author": authors[(n - 1) % len(authors)],
    }


def load(installation, site, first, last):
    command = [sys.executable, "-m", __spec__.name, site, str(first), str(last)]
    subprocess.run(command, env=installation.env, cwd=services.ROOT, check=True)


def _load(site, first, last):
    import django

    django.setup()
    from caching import sql
    from cms.access.actors import Actor
    from cms.actions import modelling, saving
    from cms.models import Item

    actor, chance = Actor.system(site), random.Random(first)

    def publish(collection, entries):
        return saving.save(actor, collection, [saving.Edit(data=data, publish=True) for data in entries])

    if first == 1:
        people = [{"name": "name", "type": "string"}, {"name": "bio", "type": "text"}]
        modelling.save_collection(actor, {"name": "authors", "public": True, "fields": people})
        definition = {"name": "articles", "public": True, "urlPattern": "/articles/{slug}", "fields": FIELDS}
        modelling.save_collection(actor, definition)
        publish("authors", [{"name": f"Author {n}", "bio": text(chance, 200)} for n in range(1, 101)])
        source = {"collection": "articles", "limit": 10, "orderBy": "-published_at", "fields": "*,author.*"}
        sections = [{"component": "Hero", "data": {"heading": "Hello"}}, {"component": "Latest", "source": source}]
        publish("_pages", [{"slug": "home", "title": "Home", "layoutConfig": {"sections": sections}}])
    authors = Item.objects.filter(collection__site=site, collection__name="authors").order_by("pk")
    ids = list(authors.values_list("pk", flat=True))
    for start in range(first, last + 1, 1000):
        publish("articles", [article(chance, n, ids) for n in range(start, min(start + 1000, last + 1))])
    sql.run("VACUUM ANALYZE" if sql.POSTGRES else "ANALYZE")


if __name__ == "__main__":
    _load(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
