"""What makes writing very many rows quick on PostgreSQL."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from django.db import connection, models

from caching import sql
from cms.models import IndexKey, Item, LiveItem, SearchText


def stream(table: str, columns: Sequence[str], types: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Sends each row as it is made, so that PostgreSQL works while Python does. A `bytea` goes into any column."""
    statement = f"COPY {table} ({sql.quoted(columns)}) FROM STDIN (FORMAT binary)"
    with connection.wrap_database_errors, connection.cursor() as cursor, cursor.copy(statement) as copy:
        copy.set_types(types)
        for row in rows:
            copy.write_row(row)


def jsonb(data: Any) -> bytes:
    """The version of PostgreSQL's binary form, and then the text."""
    return b"\x01" + orjson.dumps(data)


def tsvector(words: str) -> bytes:
    """From distinct words with a space between them: their number, and each with its end and no positions."""
    return (words.count(" ") + 1).to_bytes(4) + f"{words} ".encode().replace(b" ", b"\0\0\0")


def refresh_statistics(changed: Iterable[type[models.Model]] = (Item, LiveItem, IndexKey, SearchText)) -> None:
    """Lets the planner know about a bulk change at once."""
    for model in changed:
        # Whole JSON values are slow to sample, and no query compares them.
        columns = [str(f.column) for f in model._meta.concrete_fields if not isinstance(f, models.JSONField)]
        table = model._meta.db_table
        sql.run(f"ANALYZE (SKIP_LOCKED) {table} ({sql.quoted(columns)})" if sql.POSTGRES else f"ANALYZE {table}")
