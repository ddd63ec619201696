"""The id that ties a request to its log lines."""

import logging
import re
import secrets
from contextvars import ContextVar

HEADER = "X-Request-ID"
_SHAPE = re.compile(r"[A-Za-z0-9._-]{1,64}")
current: ContextVar[str | None] = ContextVar("request_id", default=None)


def adopt(offered: str) -> str:
    """Keeps a proxy's id if it is harmless, and otherwise makes one."""
    request_id = offered if _SHAPE.fullmatch(offered) else secrets.token_hex(8)
    current.set(request_id)
    return request_id


def add_to_record(record: logging.LogRecord) -> bool:
    record.request_id = current.get()
    return True
