"""Stops a read that runs too long, on either database, at no cost to the reads that do not."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import OperationalError, connections

from caching import sql
from caching.problems import Invalid

MAX_SECONDS = 5.0

_running: dict[Any, float] = {}
_lock = threading.Lock()
_watcher: threading.Thread | None = None


def _watch() -> None:
    while True:
        time.sleep(0.2)
        with _lock:
            overdue = [database for database, ends in _running.items() if ends < time.monotonic()]
        for database in overdue:
            with suppress(Exception):
                if database in _running:
                    database.connection.cancel_safe(timeout=1) if sql.POSTGRES else database.connection.interrupt()


@contextmanager
def limited() -> Iterator[None]:
    global _watcher
    database, ends = connections["default"], time.monotonic() + MAX_SECONDS
    with _lock:
        _running[database] = ends
        if _watcher is None or not _watcher.is_alive():
            _watcher = threading.Thread(target=_watch, name="deadline", daemon=True)
            _watcher.start()
    try:
        yield
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", None) == "57014" or str(error) == "interrupted":
            raise Invalid(
                f"The query ran past the limit of {MAX_SECONDS:g} s. Filter or sort on indexed fields."
            ) from None
        raise
    finally:
        with _lock:
            _running.pop(database, None)
