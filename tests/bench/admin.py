"""How long the admin takes to answer with 100,000 items, on SQLite and on PostgreSQL with Redis."""

import argparse
import re
import statistics
import time

import requests

from tests.bench import articles
from tests.support import services
from tests.support.api import data
from tests.support.server import Installation

ROUNDS = 15


def signed_in(installation, server):
    session, address = requests.Session(), f"{server.url}/admin/login/"
    session.trust_env = False
    password = re.findall(r"\S+", installation.run("resetpassword", "admin").stdout)[-1]
    session.get(address)
    form = {"username": "admin", "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
    session.post(address, form).raise_for_status()
    return session


def screens(article):
    listed = "content/articles/"
    return {
        "dashboard": "",
        "list": listed,
        "list, page 1,000": f"{listed}?page=1000",
        "list, by status": f"{listed}?status=draft",
        "list, by author": f"{listed}?is.author={article['data']['author']}",
        "list, sorted by an indexed field": f"{listed}?sort=published_at",
        "list, sorted by title": f"{listed}?sort=title",
        "search, one match": f"{listed}?q={article['data']['slug']}",
        "search, a word in every item": f"{listed}?q=rye",
        "picker": f"{listed}pick/",
        "picker, one match": f"{listed}pick/?q={article['data']['slug']}",
        "picker, a word in every item": f"{listed}pick/?q=rye",
        "form": f"{listed}{article['id']}/",
        "form of an author": f"content/authors/{article['data']['author']}/",
    }


def milliseconds(session, address):
    start = time.perf_counter()
    response = session.get(address, allow_redirects=False)
    assert response.status_code == 200, address
    assert "lb-note error" not in response.text.replace('<noscript><p class="lb-note error"', ""), address
    return 1000 * (time.perf_counter() - start)


def measure(name, items, **variables):
    with Installation(**variables) as installation:
        key = installation.create_site()
        articles.load(installation, "demo", 1, items)
        server = installation.serve()
        session = signed_in(installation, server)
        print(f"\n{name}, {items:,} items: median and worst of {ROUNDS}, in ms")
        for screen, path in screens(data(server.api(key).get("items/articles?limit=1"))[0]).items():
            _, *times = (milliseconds(session, f"{server.url}/admin/sites/demo/{path}") for _ in range(ROUNDS + 1))
            print(f"{screen:<36}{statistics.median(times):>7.0f}{max(times):>7.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    items = parser.parse_args().items
    measure("SQLite", items)
    with services.Redis() as redis:
        measure("PostgreSQL", items, DATABASE_URL=services.shared_postgres().new_database(), REDIS_URL=redis.url)


if __name__ == "__main__":
    main()
