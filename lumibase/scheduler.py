"""Starts each job on time. It watches the change log itself, so no write ever waits for a broker."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connections
from kombu.exceptions import OperationalError as BrokerError

from caching import sql
from caching.breaker import Breaker
from lumibase.jobs import Job, jobs

logger = logging.getLogger(__name__)
_WATCH_SECONDS = 0.1


def run_here(job: Job) -> None:
    job.task()


def send_to_broker(job: Job) -> None:
    job.task.apply_async(expires=max(5, job.every_seconds))


def _repeat(name: str, step: Callable[[], None], seconds: float, wake: threading.Event, stop: threading.Event) -> None:
    outage = Breaker(f"What {name} needs", pause=0)
    while not stop.is_set():
        wake.clear()
        try:
            step()
            outage.succeeded()
        except (BrokerError, *sql.UNREACHABLE) as error:
            outage.failed(error)
            connections.close_all()
        except Exception:
            logger.exception("%s failed.", name)
        wake.wait(seconds)


@contextmanager
def running(start: Callable[[Job], None]) -> Iterator[None]:
    """Gives each job a thread, so that a slow one holds up no other."""
    stop, seen = threading.Event(), None
    wakers = {job: threading.Event() for job in jobs()}

    def watch() -> None:
        nonlocal seen
        if (versions := sql.run("SELECT sum(version) FROM caching_siteversion")) != seen:
            seen = versions
            for job, wake in wakers.items():
                if job.follows_log:
                    wake.set()

    loops = [(job.task.name, lambda job=job: start(job), job.every_seconds, wake) for job, wake in wakers.items()]
    for name, *loop in [*loops, ("the log watcher", watch, _WATCH_SECONDS, threading.Event())]:
        threading.Thread(target=_repeat, args=(name, *loop, stop), name=str(name), daemon=True).start()
    try:
        yield
    finally:
        stop.set()
