"""The keys and values that worker/worker.js reads, and the call that writes them."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import orjson
from django.conf import settings

from caching.edge.cloudflare_api import Api

# Every key has this lifetime, so superseded versions go by themselves. The mirror writes live ones again in time.
TTL_SECONDS = 14 * 86400


def digest(*parts: bytes) -> str:
    return sha256(b"\n".join(parts)).hexdigest()[:32]


def site_key(site: str) -> str:
    return f"site:{site}"


def pointer_key(site: str, slug: str, locale: str) -> str:
    """The slug is hashed, since 200 letters of some scripts exceed the 512 bytes that a key may have."""
    return f"page:{site}:{locale}:{digest(slug.encode())}"


def content_key(pointer: str, position: tuple[int, str], content_digest: str) -> str:
    return f"{pointer}:v{position[0]}-{position[1]}-{content_digest[:12]}"


def encoded(record: dict[str, Any]) -> str:
    return orjson.dumps(record).decode()


def namespace_path() -> str:
    return f"/accounts/{settings.CF_KV_ACCOUNT_ID}/storage/kv/namespaces/{settings.CF_KV_NAMESPACE_ID}"


@dataclass
class Namespace:
    api: Api

    def write(self, values: dict[str, str]) -> set[str]:
        """Gives the keys that were not written."""
        if not values:
            return set()
        pairs = [{"key": key, "value": value, "expiration_ttl": TTL_SECONDS} for key, value in values.items()]
        return set(self.api.call("PUT", f"{namespace_path()}/bulk", pairs).get("unsuccessful_keys") or ())
