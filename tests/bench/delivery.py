"""Times delivery and publishing on PostgreSQL and Redis with one worker, beside any rivals that are running.

A rival is NAME=FILE. The file has tab-separated lines of a letter, method, URL, header and body:
  a  the ten newest articles with their authors     b  the article with the slug article-5000
  c  a missing slug                                 d  as a, with a key
  e  an edit that sets the title of article-10000 to TITLE
"""

import argparse
import itertools
import random
import statistics
import threading
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import requests

from tests.bench import articles, load
from tests.support.api import data

ITEMS = "/api/v1/deliver/items/demo/articles"
EXPANDED = "fields=*,author.*"
LIST = f"{ITEMS}?{EXPANDED}&sort=-published_at&limit=10&total=false"


@dataclass
class Call:
    method: str
    url: str
    header: str = ""
    body: str = ""

    @property
    def headers(self):
        return dict([self.header.split(": ", 1)]) if self.header else {}


class Subject:
    """A running CMS, and its requests by letter."""

    def __init__(self, name, calls, extra_headers=None):
        self.name, self.calls = name, calls
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.headers.update({"Content-Type": "application/json", **(extra_headers or {})})

    @classmethod
    def rival(cls, written):
        name, _, path = written.partition("=")
        rows = (line.split("\t") for line in Path(path).read_text().splitlines())
        return cls(name, {letter: Call(*rest) for letter, *rest in rows})

    def get(self, letter, **headers):
        return self.session.get(self.calls[letter].url, headers=self.calls[letter].headers | headers)

    def edit(self, url=None):
        call, title = self.calls["e"], f"Edited {uuid.uuid4().hex[:12]}"
        self.session.request(
            call.method, url or call.url, data=call.body.replace("TITLE", title), headers=call.headers
        ).raise_for_status()
        return title

    def checks_keys(self):
        return self.get("d", Authorization="Bearer wrong").status_code in (401, 403)

    def stays_fresh(self):
        self.get("a")
        return self.edit() in self.get("a").text

    def random_article(self):
        """Lua for one of the 1,000 newest articles."""
        url = urlsplit(self.calls["b"].url)
        before, _, after = f"{url.path}?{url.query}".partition("article-5000")
        return f'"{before}article-" .. math.random(9001, 10000) .. "{after}"'


@contextmanager
def publishing(edit, per_second=5):
    stop = threading.Event()

    def repeat():
        for due in itertools.count(time.monotonic(), 1 / per_second):
            if stop.wait(max(0, due - time.monotonic())):
                return
            edit()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def unseen_list(count):
    """Lua for a list that nobody has asked for: the ten articles before a moment that is different each time."""
    moment = f"{int(articles.START.timestamp()) + 86400} + n * 7919 % {(count - 24) * 3600}"
    return f'"{LIST}&filter%5Bpublished_at%5D%5B_lt%5D=" .. os.date("!%Y-%m-%dT%H:%M:%SZ", {moment})'


class Run:
    def __init__(self, server, token, options):
        self.server, self.api, self.options = server, server.api(token), options
        key, url = f"Authorization: Bearer {token}", server.url
        self.edited = [
            f"{url}/api/v1/items/articles/{self.id_of(n)}" for n in random.Random(1).sample(range(9001, 10001), 200)
        ]
        calls = {
            "a": Call("GET", url + LIST),
            "b": Call("GET", f"{url}{ITEMS}/article-5000?{EXPANDED}"),
            "c": Call("GET", f"{url}{ITEMS}/no-such-slug?{EXPANDED}"),
            "d": Call("GET", url + LIST, key),
            "e": Call(
                "PATCH",
                f"{url}/api/v1/items/articles/{self.id_of(10000)}",
                key,
                '{"data": {"title": "TITLE"}, "status": "published"}',
            ),
            "page": Call("GET", f"{url}/api/v1/deliver/page/demo/home"),
        }
        self.ours = Subject("LumiBase", calls, {"X-Lumi-Site": "demo"})
        self.cached, self.uncached = (
            [Subject.rival(each) for each in group] for group in (options.cached, options.uncached)
        )

    def id_of(self, n):
        return data(self.api.deliver("items", f"articles/article-{n}"))["id"]

    def wrk(self, subject, letter, headers=None, paths=None):
        call = subject.calls[letter]
        rate = load.wrk(call.url, self.options.seconds, call.headers | (headers or {}), paths)
        assert not rate.errors or letter == "c", f"{subject.name} answered {call.url} with errors."
        return rate

    def compare(self, work, rivals, measure):
        """The subjects take turns within each round, so that a drift of the machine hits all alike."""
        subjects = [self.ours, *rivals]
        rounds = [[measure(subject) for subject in subjects] for _ in range(self.options.rounds)]
        ours, *theirs = (load.median_rate(rates) for rates in zip(*rounds, strict=True))
        line = f"{work:26}{ours.per_second:>9,.0f}/s  p99 {ours.p99_ms:6.1f} ms"
        if rivals:
            best, name = max(
                zip(theirs, (rival.name for rival in rivals), strict=True), key=lambda pair: pair[0].per_second
            )
            line += f"   {ours.per_second / best.per_second:5.1f}x {name}"
            line += f" ({best.per_second:,.0f}/s, p99 {best.p99_ms:.0f} ms)"
        print(line, flush=True)

    def hits(self):
        def unchanged(subject):
            return self.wrk(subject, "a", {"If-None-Match": subject.get("a").headers.get("ETag", '"none"')})

        self.compare("Cached list", self.cached, lambda subject: self.wrk(subject, "a"))
        self.compare("Cached item", self.cached, lambda subject: self.wrk(subject, "b"))
        self.compare(
            "Hydrated page", self.cached, lambda subject: self.wrk(subject, "page" if subject is self.ours else "a")
        )
        self.compare("304", self.cached, unchanged)
        self.compare("Tombstoned 404", self.cached, lambda subject: self.wrk(subject, "c"))
        keyed = [rival for rival in self.cached + self.uncached if rival.checks_keys()]
        self.compare("Cached list with a key", keyed, lambda subject: self.wrk(subject, "d"))

    def under_writes(self):
        def measure(subject):
            with publishing(lambda: subject.edit(random.choice(self.edited) if subject is self.ours else None)):
                return self.wrk(subject, "b", paths=subject.random_article())

        def counts():
            return [
                load.counter(self.server, "lumibase_cache_operations_total", op="get", backend="process", result=r)
                for r in ("hit", "miss")
            ]

        measure(self.ours)
        before = counts()
        self.compare(
            "1,000 URLs under writes", [rival for rival in self.cached + self.uncached if rival.stays_fresh()], measure
        )
        hits, misses = (after - earlier for after, earlier in zip(counts(), before, strict=True))
        print(f"{'':26}{hits / (hits + misses):11.2%} hits")

    def misses(self):
        paths = unseen_list(self.options.items)
        self.compare(
            "First read of a URL",
            self.uncached,
            lambda subject: self.wrk(subject, "a", paths=paths if subject is self.ours else None),
        )

    def writes(self):
        subjects = [self.ours, *self.cached, *self.uncached]
        rounds = [
            [load.median_ms(lambda _, each=each: each.edit(), 50) for each in subjects]
            for _ in range(self.options.rounds + 1)
        ]
        ours, *theirs = (statistics.median(times) for times in zip(*rounds[1:], strict=True))
        best = min(zip(theirs, (each.name for each in subjects[1:]), strict=True), default=None)
        print(
            f"{'Save and publish':26}{ours:9.1f} ms" + (f"{'':17}{best[1]} saves in {best[0]:.1f} ms" if best else "")
        )

    def everything(self):
        for subject in [self.ours, *self.cached, *self.uncached]:
            load.wrk(subject.calls["a"].url, 1 if subject is self.ours else 12)
        for part in (self.hits, self.under_writes, self.misses, self.writes):
            part()
        print(f"{'Peak memory of the worker':26}{load.memory_mib(load.worker_pids(self.server)[0], 'VmHWM'):9.0f} MiB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cached", action="append", default=[], metavar="NAME=FILE")
    parser.add_argument("--uncached", action="append", default=[], metavar="NAME=FILE")
    parser.add_argument("--items", type=int, default=10_000, help="10,000 or more")
    parser.add_argument("--seconds", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with load.production() as (installation, postgres, _):
        token = installation.create_site()
        articles.load(installation, "demo", 1, options.items)
        postgres.execute("CHECKPOINT")
        Run(installation.serve(), token, options).everything()


if __name__ == "__main__":
    main()
