"""Mixed reads, publishes, junk and restarts on two servers of two workers, with Celery, Varnish and a webhook."""

import argparse
import asyncio
import itertools
import random
import secrets
import sys
import time
from contextlib import ExitStack

import psycopg
import uvloop

from tests.bench import faults, load
from tests.support import services
from tests.support.flood import Connection
from tests.support.server import Installation
from tests.support.services import eventually
from tests.support.varnish import Varnish
from tests.support.webhooks import LOOPBACK, Receiver


class Soak:
    def __init__(self, stack):
        self.redis, self.broker, self.varnish, self.receiver = (
            stack.enter_context(each) for each in (services.Redis(), services.Redis(), Varnish(), Receiver())
        )
        self.database = services.shared_postgres().new_database()
        variables = {"DATABASE_URL": self.database, "REDIS_URL": self.redis.url, "CELERY_BROKER_URL": self.broker.url}
        self.installation = stack.enter_context(
            Installation(**variables | load.SETTINGS | LOOPBACK | self.varnish.variables)
        )
        token = self.installation.create_site()
        # Varnish's server is never restarted, since a single origin that is down gives errors by design.
        self.steady, self.restarted = (self.installation.serve("--workers", 2) for _ in range(2))
        self.varnish.start(self.steady.port)
        self.worker = self.installation.worker()
        self.ledger = faults.Ledger(self.steady.api(token))
        self.receiver.subscribe(self.steady.api(token))

    async def browse(self, port, path, pause):
        connection = Connection(port)
        while self.ledger.running:
            if answer := await self.ledger.ask(connection, "GET", f"{faults.BASE}/{path()}"):
                self.ledger.counts[
                    f"status {answer.status} to a visit" if answer.status >= 500 else "other visits"
                ] += 1
            await asyncio.sleep(pause)

    def restart_server(self):
        self.restarted.stop()
        self.restarted.start()

    def kill_celery(self):
        self.worker.kill()
        self.worker = self.installation.worker()

    def restart_broker(self):
        self.broker.kill()
        self.broker.start()

    def sample(self, minute):
        with psycopg.connect(self.database) as connection:
            query = "SELECT (SELECT count(*) FROM caching_change), count(*) FROM pg_stat_activity WHERE client_port > 0"
            changes, connections = connection.execute(query).fetchone()
        memory = max(load.memory_mib(pid) for pid in load.worker_pids(self.steady))
        redis = self.redis.client.info()
        figures = (
            minute,
            self.ledger.counts["reads"],
            memory,
            redis["used_memory"] / 2**20,
            changes,
            connections,
            redis["connected_clients"],
        )
        print("".join(f"{figure:13,.0f}" for figure in figures), flush=True)

    async def run(self, minutes):
        ledger, ports = self.ledger, [self.steady.port, self.restarted.port]
        junk = [
            "page/demo/{}",
            "items/{}/halves",
            "items/demo/halves?search={}",
            "items/demo/halves?filter[slug][_neq]={}",
        ]
        work = [ledger.read(ports[n % 2], pause=0.02) for n in range(12)]
        work += [ledger.write(ports[n], range(n, faults.PAIRS, 2), pause=0.2) for n in range(2)]
        work += [self.browse(port, lambda: random.choice(junk).format(secrets.token_hex(6)), 0.02) for port in ports]
        work.append(self.browse(self.varnish.port, lambda: f"page/demo/p{random.randrange(faults.PAIRS)}", 0.01))
        tasks, started = asyncio.gather(*work), time.monotonic()
        print(
            "".join(
                f"{title:>13}"
                for title in ("minute", "reads", "worker MiB", "Redis MiB", "log rows", "to database", "to Redis")
            )
        )
        for minute, act in zip(
            range(1, minutes + 1), itertools.cycle([self.restart_server, self.kill_celery, self.restart_broker])
        ):
            await asyncio.to_thread(act)
            ledger.counts[act.__name__] += 1
            await asyncio.sleep(started + 60 * minute - time.monotonic())
            self.sample(minute)
        ledger.running = False
        await tasks

    def check_the_end(self):
        """Every published version has had its events, and Varnish has caught up."""
        ledger, edge = self.ledger, self.varnish.api()

        def versions():
            return {event["data"]["version"] for event in (request.event for request in list(self.receiver.requests))}

        with psycopg.connect(self.database) as connection:
            [(newest,)] = connection.execute("SELECT version FROM caching_siteversion")
        eventually(
            lambda: (
                versions() == set(range(min(versions()), newest + 1)) and len(versions()) >= ledger.counts["writes"]
            ),
            180,
        )
        for pair, number in enumerate(ledger.acknowledged):
            eventually(
                lambda pair=pair, number=number: (
                    min(faults.numbers_in(edge.deliver("page", f"p{pair}").content)) >= number
                )
            )
        ledger.counts["versions announced by webhook"] = len(versions())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=30)
    minutes = parser.parse_args().minutes
    with ExitStack() as stack:
        soak = Soak(stack)
        uvloop.run(soak.run(minutes))
        soak.check_the_end()
    sys.exit(soak.ledger.report())


if __name__ == "__main__":
    main()
