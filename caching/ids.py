import secrets
import threading
import time

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper

ALPHABET = "0123456789abcdefghijklmnopqrstuv"
_PAIRS = [first + second for first in ALPHABET for second in ALPHABET]
_lock = threading.Lock()
_last_tick = 0


def new_id() -> str:
    """Twenty characters that sort by creation, which keeps inserts at the end of each index."""
    global _last_tick
    with _lock:
        tick = _last_tick = max(_last_tick + 1, time.time_ns() // 1000)
    number = tick << 48 | secrets.randbits(48)
    return "".join([_PAIRS[number >> shift & 1023] for shift in range(90, -1, -10)])


class ByteOrderedField(models.CharField):
    """Text that sorts by code point on both databases, whatever PostgreSQL's locale is."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        # Under this spelling Django adds no second index for LIKE.
        return "character varying"

    def db_parameters(self, connection: BaseDatabaseWrapper) -> dict[str, str | None]:
        return super().db_parameters(connection) | {"collation": "C" if connection.vendor == "postgresql" else None}
