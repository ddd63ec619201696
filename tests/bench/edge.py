"""How soon a publish shows through a real Varnish, and whether unrelated URLs stay hits meanwhile."""

import statistics
import time

from tests.support import services
from tests.support.api import data
from tests.support.server import Installation
from tests.support.varnish import Varnish, cdn

ROUNDS = 200
# No lifetime ends during the run, so only a purge can bring a new title or a miss.
SETTINGS = {"LUMIBASE_DELIVER_SMAXAGE": 3600, "LUMIBASE_DELIVER_RATE_LIMIT": 10**9}


def measure(name, installation, varnish):
    key = installation.create_site()
    api = varnish.start(installation.serve().port).api(key)
    if "CELERY_BROKER_URL" in installation.env:
        installation.worker()
    api.collection("articles", title="string")
    edited, *others = (api.publish("articles", title="First") for _ in range(11))

    def read(item):
        return api.visitor.deliver("items", f"articles/{item}")

    # Until the worker is up and the set-up's second purges are over.
    time.sleep(15)
    for item in others:
        read(item)
    delays, hits = [], 0
    for n in range(ROUNDS):
        services.eventually(lambda: cdn(read(edited)) == "HIT")
        started = time.perf_counter()
        api.publish("articles", edited, title=f"Round {n}")
        while data(read(edited))["title"] != f"Round {n}":
            time.sleep(0.005)
        delays.append((time.perf_counter() - started) * 1000)
        hits += sum(cdn(read(item)) == "HIT" for item in others)
    p95 = statistics.quantiles(delays, n=20)[-1]
    print(f"{name}: from sending a publish to seeing it through Varnish, {ROUNDS} rounds")
    print(f"  median {statistics.median(delays):.0f} ms, p95 {p95:.0f} ms, worst {max(delays):.0f} ms")
    print(f"  unrelated URLs: {hits} hits in {ROUNDS * len(others)} reads")


def main():
    with Varnish() as varnish, Installation(**varnish.variables, **SETTINGS) as installation:
        measure("Embedded", installation, varnish)
    with services.Redis() as redis, services.Redis() as broker, Varnish() as varnish:
        database = services.shared_postgres().new_database()
        servers = {"DATABASE_URL": database, "REDIS_URL": redis.url, "CELERY_BROKER_URL": broker.url}
        with Installation(**varnish.variables, **SETTINGS, **servers) as installation:
            measure("PostgreSQL, Redis and Celery", installation, varnish)


if __name__ == "__main__":
    main()
