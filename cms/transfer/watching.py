"""Runs an import while telling whoever asked for it how far it is.

The news travels in the reply to the request that brought the file. So it needs no shared state between web processes,
and no write beside the import's own, which SQLite would not allow.
"""

import logging
from collections.abc import Callable, Iterator
from contextvars import Context
from threading import Thread
from typing import Any

from django.db import connections

from caching import request_ids
from caching.problems import ServerError
from cms.api.errors import as_problem
from cms.transfer.importing import Progress, Report

_INTERVAL_SECONDS = 0.25
logger = logging.getLogger(__name__)


def watched(work: Callable[[Progress], Report], context: Context) -> Iterator[dict[str, Any]]:
    """Gives `done` and `total` at intervals, and last either a `summary` with `notes`, or `errors`.

    `context` is that of the request, which has ended by the time that its reply is sent.
    """
    latest: dict[str, Any] = {"done": 0, "total": None}
    outcome: dict[str, Any] = {}

    def run() -> None:
        try:
            report = work(lambda done, total: latest.update(done=done, total=total))
            outcome.update(summary=report.summary, notes=report.notes, dryRun=report.dry_run)
        except Exception as error:
            if (problem := as_problem(error)) is None:
                logger.exception("An import failed.")
            outcome.update((problem or ServerError(request_ids.current.get())).body())
        finally:
            connections.close_all()

    (thread := Thread(target=context.run, args=[run], name="import", daemon=True)).start()
    try:
        while thread.is_alive():
            yield dict(latest)
            thread.join(_INTERVAL_SECONDS)
    finally:
        # If the browser has gone, the import still needs the uploaded file.
        thread.join()
    yield outcome
