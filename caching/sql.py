"""SQL for the hot paths, without the ORM's cost per query. Placeholders are `$1`, `$2`… on both databases."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connections, transaction
from psycopg import RawCursor
from psycopg.adapt import Loader
from psycopg.pq import Format

POSTGRES = "postgresql" in str(settings.DATABASES["default"]["ENGINE"])
UNREACHABLE = (OperationalError, InterfaceError)
Row = tuple[Any, ...]
# Fewer rows are quicker to insert than to copy.
COPY_FROM_ROWS = 50
_PLACEHOLDER = re.compile(r"\$(\d+)")
_queued: ContextVar[list[tuple[str, Sequence[Any]]] | None] = ContextVar("queued", default=None)
# Compiling a query, or starting workers for it, takes longer than running ours. Indexes are in memory or on SSD.
# A set of ids that does not fit in work_mem would be searched from its start for every row.
_PLANNER_SETTINGS = (
    "SET jit = off; SET max_parallel_workers_per_gather = 0; SET random_page_cost = 1.1; SET work_mem = '64MB'"
)
# Where the server has it. The default method takes a fifth of the time of a large import, and slows reading too.
_QUICK_COMPRESSION = (
    "SELECT set_config(name, 'lz4', false) FROM pg_settings"
    " WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
)


class _UnparsedJson(Loader):
    format = Format.BINARY

    def load(self, data: Any) -> bytes:
        # The first byte is the version of the format.
        return bytes(data[1:])


def prepare_connection(connection: Any, **_: Any) -> None:
    if POSTGRES:
        connection.connection.adapters.register_loader("jsonb", _UnparsedJson)
        connection.connection.execute(f"{_PLANNER_SETTINGS}; {_QUICK_COMPRESSION}")
        connection.raw_cursor = RawCursor(connection.connection)
    else:
        connection.connection.create_collation("decimal", lambda a, b: int(Decimal(a).compare(Decimal(b))))


# A cursor keeps its adapters from one statement to the next only if the two are one object.
_same_object = lru_cache(64)(str)


@lru_cache(512)
def _for_sqlite(statement: str) -> str:
    return _PLACEHOLDER.sub(r"?\1", statement)


def _sqlite_value(value: Any) -> Any:
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value)
    return json.dumps(value) if isinstance(value, list) else value


def _open(statement: str) -> Any:
    database = connections["default"]
    if database.connection is None:
        database.ensure_connection()
    if database.queries_logged:
        database.queries_log.append({"sql": statement, "time": "0"})
    return database


def run(statement: str, params: Sequence[Any] = (), *, replan: bool = False) -> list[Row]:
    """Runs one statement. JSON columns come back unparsed, and SQLite's times without a zone, in UTC.

    PostgreSQL keeps one plan for all parameters, unless `replan` says that the best plan depends on them.
    """
    database = _open(statement)
    with database.wrap_database_errors:
        if POSTGRES:
            # Binary results are read in C. Django reads the text form of times in Python, at ten times the cost.
            cursor = database.raw_cursor.execute(
                _same_object(statement), params, binary=True, prepare=False if replan else None
            )
            # An answer shows what Django's own check of the connection would.
            database.health_check_done = True
            rows = [] if cursor.rownumber is None else cursor.fetchall()
            cursor.pgresult.clear()
            return rows
        return database.connection.execute(_for_sqlite(statement), [_sqlite_value(p) for p in params]).fetchall()


@lru_cache(256)
def _as_one(statements: tuple[str, ...], sizes: tuple[int, ...]) -> str:
    def renumbered(statement: str, by: int) -> str:
        return _PLACEHOLDER.sub(lambda found: f"${int(found[1]) + by}", statement)

    parts = [f"w{n} AS ({renumbered(statement, sum(sizes[:n]))})" for n, statement in enumerate(statements)]
    return f"WITH {', '.join(parts)} SELECT"


@contextmanager
def in_one_trip() -> Iterator[None]:
    """Sends the single-row writes of `run_many` and `insert` together, at the end and in no set order."""
    queued: list[tuple[str, Sequence[Any]]] = []
    token = _queued.set(queued if POSTGRES else None)
    try:
        yield
    finally:
        _queued.reset(token)
    if queued:
        statements, rows = zip(*queued, strict=True)
        run(_as_one(statements, tuple(map(len, rows))), [value for row in rows for value in row])


def run_many(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    if len(rows) < 2:
        if rows and (queued := _queued.get()) is not None:
            queued.append((statement, rows[0]))
        elif rows:
            run(statement, rows[0])
        return
    database = _open(statement)
    with database.wrap_database_errors:
        if POSTGRES:
            RawCursor(database.connection).executemany(statement, rows)
        else:
            values = ([_sqlite_value(value) for value in row] for row in rows)
            sqlite3.Cursor(database.connection).executemany(_for_sqlite(statement), values)


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)


def insert(table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    target = f"{table} ({quoted(columns)})"
    if not POSTGRES or len(rows) < COPY_FROM_ROWS:
        run_many(f"INSERT INTO {target} VALUES ({', '.join(f'${n + 1}' for n in range(len(columns)))})", rows)
        return
    statement = f"COPY {target} FROM STDIN"
    database = _open(statement)
    with database.wrap_database_errors, RawCursor(database.connection).copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def among(placeholder: str) -> str:
    """`IN` over a list parameter, so that the statement is the same for any number of values."""
    return f"= ANY({placeholder})" if POSTGRES else f"IN (SELECT value FROM json_each({placeholder}))"


def locked(strength: str) -> str:
    """A row-lock clause. SQLite has none, and needs none: its writers take turns."""
    return f" FOR {strength}" if POSTGRES else ""


@contextmanager
def snapshot() -> Iterator[None]:
    """Makes every read inside see one moment. Within a transaction it changes nothing."""
    database = _open("BEGIN")
    if database.in_atomic_block:
        yield
    elif POSTGRES:
        with transaction.atomic():
            run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # Writers begin IMMEDIATE; a reader that did so would queue behind them.
        writing_mode, database.transaction_mode = database.transaction_mode, "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            database.transaction_mode = writing_mode


def reconnecting(read: Any, *args: Any) -> Any:
    """Calls `read`, and once more if this thread's connection turns out to have died while it was idle."""
    try:
        return read(*args)
    except UNREACHABLE:
        database = connections["default"]
        if database.in_atomic_block or database.connection is None or database.is_usable():
            raise
        database.close()
        return read(*args)
