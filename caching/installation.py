"""What keeps this installation's Redis keys apart from any other's."""

from functools import cache
from hashlib import blake2s
from urllib.parse import urlsplit

from django.conf import settings

from caching.models import Installation


def _digest(*parts: object) -> str:
    return blake2s(repr(parts).encode(), digest_size=6).hexdigest()


@cache
def current() -> Installation:
    return Installation.objects.get_or_create(pk=1)[0]


@cache
def namespace() -> str:
    """The start of every Redis key. The database's address is in it, since a staging copy has the same token."""
    database = settings.DATABASES["default"]
    return f"lumi:{_digest(current().token, database.get('HOST'), database.get('PORT'), database['NAME'])}:"


@cache
def pointer_home() -> str:
    """Names the place where this process keeps pointers; empty without Redis."""
    url = urlsplit(settings.REDIS_URL)
    return _digest(namespace(), url.hostname, url.port, url.path) if settings.REDIS_URL else ""
