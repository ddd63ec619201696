"""Prepares the database. Servers that start at the same moment take turns."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from caching import installation, sql

_ADVISORY_LOCK = 0x4C554D49


@contextmanager
def alone() -> Iterator[None]:
    if not sql.POSTGRES:
        with FileLock(settings.DATA_DIR / "startup.lock"):
            yield
        return
    sql.run("SELECT pg_advisory_lock($1)", [_ADVISORY_LOCK])
    try:
        yield
    finally:
        sql.run("SELECT pg_advisory_unlock($1)", [_ADVISORY_LOCK])


def prepare() -> None:
    # The directory holds the secret key, password hashes and private files.
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with alone():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        installation.current()
