"""Checks every read against the acknowledged writes, while Redis and the workers are made to fail.

Items are published in pairs, in one transaction, with a number that only rises. A read is stale if it shows a lower
number than was acknowledged before it began, and torn if the two halves of a pair differ.
"""

import argparse
import asyncio
import os
import random
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

import orjson
import uvloop

from tests.bench import load
from tests.support.flood import BROKEN, Connection

PAIRS = 12
BASE = "/api/v1/deliver"


class Ledger:
    """The content under test, what has been acknowledged of it, and the verdict on each read."""

    def __init__(self, api):
        self.credentials = f"Authorization: Bearer {api.token}\r\nX-Lumi-Site: demo\r\n"
        self.acknowledged = [0] * PAIRS
        self.counts = Counter()
        self.running = True
        api.collection("halves", slug="slug", pair={"type": "integer", "indexed": True}, number="integer")
        self.ids = [[api.publish("halves", slug=f"{side}{n}", pair=n, number=0) for side in "ab"] for n in range(PAIRS)]
        for n in range(PAIRS):
            sources = [{"collection": "halves", "filter": {"slug": f"{side}{n}"}, "fields": "number"} for side in "ab"]
            api.publish_page(f"p{n}", *({"component": "Half", "source": source} for source in sources))

    @property
    def faults(self):
        return {
            name: count for name, count in self.counts.items() if name in ("stale", "torn") or name.startswith("status")
        }

    def report(self):
        """Prints the counts, and gives an exit status."""
        for name, count in sorted(self.counts.items()):
            print(f"{name:32}{count:>12,}")
        print(f"FAILED: {self.faults}" if self.faults else "No stale read, no torn read, no error.")
        return int(bool(self.faults))

    async def ask(self, connection, *request):
        try:
            return await connection.request(*request)
        except BROKEN:
            self.counts["cut off by a kill"] += 1
            await asyncio.sleep(0.05)
            return None

    async def write(self, port, pairs, pause):
        """One writer for each pair, and no retry of a cut-off write until it must have ended, so numbers only rise."""
        connection, number = Connection(port), 0
        while self.running:
            number, pair = number + 1, random.choice(pairs)
            items = [{"id": each, "data": {"number": number}, "status": "published"} for each in self.ids[pair]]
            body = orjson.dumps({"op": "update", "items": items})
            if not (answer := await self.ask(connection, "POST", "/api/v1/items/halves/bulk", self.credentials, body)):
                await asyncio.sleep(1)
            elif answer.status == 200:
                self.acknowledged[pair] = number
                self.counts["writes"] += 1
            else:
                self.counts[f"status {answer.status} to a write"] += 1
            await asyncio.sleep(pause)

    async def read(self, port, pause=0):
        connection = Connection(port)
        while self.running:
            pair, kind = random.randrange(PAIRS), random.randrange(4)
            paths = [
                f"page/demo/p{pair}",
                f"items/demo/halves?filter[pair]={pair}&fields=number",
                f"items/demo/halves/a{pair}",
            ]
            floor = self.acknowledged[pair]
            answer = await self.ask(
                connection, "GET", f"{BASE}/{paths[kind % 3]}", self.credentials if kind == 3 else ""
            )
            if answer:
                self._judge(answer, floor)
            if pause:
                await asyncio.sleep(pause)

    def _judge(self, answer, floor):
        self.counts["reads"] += 1
        if answer.status != 200:
            self.counts[f"status {answer.status} to a read"] += 1
            return
        self.counts[f"from {answer.headers['x-lumi-cache']}"] += 1
        numbers = numbers_in(answer.body)
        if min(numbers) < floor:
            self.counts["stale"] += 1
        if len(numbers) > 1:
            self.counts["torn"] += 1


def numbers_in(body):
    body = orjson.loads(body)
    items = [each["data"]["items"][0] for each in body["sections"]] if "sections" in body else body["data"]
    return {item["number"] for item in (items if isinstance(items, list) else [items])}


class Saboteur:
    def __init__(self, redis, servers):
        self.redis = redis
        self.servers = servers

    def kill_redis(self):
        """It comes back with the data of an earlier moment."""
        self.redis.client.save()
        time.sleep(0.3)
        self.redis.kill()
        time.sleep(random.uniform(0, 1.5))
        self.redis.start()

    def freeze_redis(self):
        self.redis.freeze()
        time.sleep(random.uniform(0.1, 2))
        self.redis.thaw()

    def flush_redis(self):
        for _ in range(20):
            self.redis.client.flushall()
            time.sleep(0.02)

    def starve_redis(self):
        for policy in ("allkeys-random", "noeviction"):
            self.redis.client.config_set("maxmemory-policy", policy)
            self.redis.client.config_set("maxmemory", self.redis.client.info("memory")["used_memory"] * 9 // 10)
            time.sleep(1)
        self.redis.client.config_set("maxmemory", 0)

    def kill_worker(self):
        with suppress(OSError, IndexError):
            os.kill(random.choice(load.worker_pids(random.choice(self.servers))), signal.SIGKILL)

    @property
    def acts(self):
        return [self.kill_redis, self.freeze_redis, self.flush_redis, self.starve_redis, self.kill_worker]


async def _run(ledger, saboteur, reads, pause, max_seconds):
    ports = [server.port for server in saboteur.servers]
    work = [ledger.read(ports[n % 2]) for n in range(32)] + [
        ledger.write(ports[n % 2], range(n, PAIRS, 3), 0.05) for n in range(3)
    ]
    tasks, ends = asyncio.gather(*work), time.monotonic() + max_seconds
    while ledger.counts["reads"] < reads and time.monotonic() < ends and not tasks.done():
        for act in saboteur.acts:
            await asyncio.sleep(pause)
            await asyncio.to_thread(act)
            ledger.counts[act.__name__] += 1
    ledger.running = False
    await tasks


def run(reads, pause=3.0, max_seconds=1800):
    with load.production() as (installation, _, redis):
        token = installation.create_site()
        servers = [installation.serve("--workers", 2) for _ in range(2)]
        ledger = Ledger(servers[0].api(token))
        uvloop.run(_run(ledger, Saboteur(redis, servers), reads, pause, max_seconds))
    return ledger


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reads", type=int, default=1_000_000)
    sys.exit(run(parser.parse_args().reads).report())
