"""How soon an event follows a publish, whether its refetch through Varnish is fresh, and how fast bursts drain."""

import statistics
import threading
import time
from queue import SimpleQueue

from tests.support import services
from tests.support.api import data
from tests.support.server import Installation
from tests.support.varnish import Varnish
from tests.support.webhooks import LOOPBACK, Hook, Receiver

ROUNDS = 200
BURSTS = (500, 5000)


def visit_until(done, visitor):
    while not done.wait(0.002):
        visitor.deliver("items", "articles/story")


def time_rounds(api, varnish):
    hook, visitor, arrivals, done = Hook(api), varnish.api(), SimpleQueue(), threading.Event()
    answered, announced, stale = [], [], 0
    with Receiver() as receiver:
        receiver.on_request = lambda *_: arrivals.put((time.monotonic(), visitor.deliver("items", "articles/story")))
        path = receiver.subscribe(api)
        threading.Thread(target=visit_until, args=(done, varnish.api()), daemon=True).start()
        for n in range(ROUNDS):
            started = time.monotonic()
            data(hook.send(collection="articles", slug="story", data={"title": f"Round {n}"}))
            answered.append(time.monotonic() - started)
            arrived, refetched = arrivals.get(timeout=90)
            announced.append(arrived - started)
            stale += not refetched.ok or data(refetched)["title"] != f"Round {n}"
        done.set()
        api.delete(path)
    for name, seconds in [("Publish hook answered", answered), ("Event received, after the purge", announced)]:
        cuts = statistics.quantiles(seconds, n=100)
        print(f"{name:34} median {cuts[49] * 1000:5.0f} ms, p99 {cuts[98] * 1000:5.0f} ms")
    print(f"Stale refetches beside a visitor   {stale} of {ROUNDS}")


def time_burst(api, size):
    batch = {"op": "create", "items": [{"data": {"title": "T"}, "status": "published"}] * 500}
    with Receiver() as receiver:
        path, started = receiver.subscribe(api), time.monotonic()
        for _ in range(size // 500):
            data(api.post("items/articles/bulk", batch))
        services.eventually(lambda: len(receiver.requests) >= size, 900)
        print(f"A burst of {size:<5} to one receiver   {size / (time.monotonic() - started):.0f} events/s")
        api.delete(path)


def main():
    with Varnish() as varnish, services.Redis() as redis:
        stores = {"DATABASE_URL": services.shared_postgres().new_database(), "REDIS_URL": redis.url}
        with Installation(**stores, **varnish.variables, **LOOPBACK) as installation:
            key, server = installation.create_site(), installation.serve()
            varnish.start(server.port)
            api = server.api(key)
            api.collection("articles", title="string", slug="slug")
            time_rounds(api, varnish)
            for size in BURSTS:
                time_burst(api, size)


if __name__ == "__main__":
    main()
