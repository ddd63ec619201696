"""A cached response: finished bytes, the position read before its render, and its tags."""

import random
import time
from dataclasses import dataclass, field

import orjson
from django.conf import settings
from xxhash import xxh3_128_hexdigest

from caching import tags as vocabulary
from caching.origin import Rendered, Route
from caching.pointer import Position

Headers = list[tuple[bytes, bytes]]
Reply = tuple[int, Headers, bytes]

STAMP_BYTES = 8
# What Python spends on an entry and on each tag, beyond the body.
_OVERHEAD = 2500
_TAG_OVERHEAD = 150


def etag_of(body: bytes) -> str:
    """It only tells one URL's bodies apart, so it need not be SHA-256, which took a tenth of a miss."""
    return f'"{xxh3_128_hexdigest(body)}"'


@dataclass(slots=True, eq=False)
class Entry:
    status: int
    content_type: str
    headers: dict[str, str]
    etag: str
    tags: tuple[str, ...]
    header_tags: str
    position: Position
    # When a response is due for a refresh, and when a tombstone ends.
    aged_at: float
    body: bytes
    # Tells this render from any other of the same URL.
    stamp: bytes
    compressed: bytes | None = None
    replies: dict[tuple[str, bool, bool], Reply] = field(default_factory=dict)

    @classmethod
    def of(cls, route: Route, rendered: Rendered, position: Position, *, public: bool, lifetime: float = 0) -> "Entry":
        tags = (*rendered.tags, vocabulary.url(route.site, route.key)) if rendered.tags else ()
        return cls(
            rendered.status,
            rendered.content_type,
            rendered.headers,
            etag_of(rendered.body),
            tags,
            vocabulary.for_header(route.site, rendered.tags) if public else "",
            position,
            time.time() + (lifetime or settings.CACHE_SOFT_TTL),
            # A copy of just the right size: serialisers leave spare room, which would go uncounted.
            bytes(memoryview(rendered.body)),
            random.randbytes(STAMP_BYTES),
        )

    @property
    def size(self) -> int:
        # A quarter more leaves room for the compressed copy.
        return len(self.body) * 5 // 4 + len(self.tags) * _TAG_OVERHEAD + _OVERHEAD

    def encode(self) -> bytes:
        about = (self.status, self.content_type, self.headers, self.etag, self.tags, self.header_tags)
        return b"".join([self.stamp, orjson.dumps((*about, self.position, self.aged_at)), b"\n", self.body])

    @classmethod
    def decode(cls, raw: bytes) -> "Entry":
        end = raw.index(b"\n", STAMP_BYTES)
        status, content_type, headers, etag, tags, header_tags, position, aged_at = orjson.loads(raw[STAMP_BYTES:end])
        version, token = position
        return cls(
            status,
            content_type,
            headers,
            etag,
            tuple(tags),
            header_tags,
            (version, token),
            aged_at,
            raw[end + 1 :],
            raw[:STAMP_BYTES],
        )
