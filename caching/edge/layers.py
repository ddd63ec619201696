"""The layers that the settings turn on, in the order in which a change reaches them."""

from dataclasses import dataclass
from hashlib import blake2s
from urllib.parse import urlsplit

from django.conf import settings


@dataclass(frozen=True)
class Layer:
    # Also names its cursor and its lease.
    name: str
    # The `backend` label of its metrics.
    kind: str
    title: str
    url: str = ""


KV = Layer("kv", "kv", "Workers KV")
CLOUDFLARE = Layer("cloudflare", "cloudflare", "Cloudflare")


def varnishes() -> list[Layer]:
    """Each server is a layer of its own, so that one that is down holds up no other."""
    return [
        Layer(
            f"varnish-{blake2s(url.encode(), digest_size=4).hexdigest()}",
            "varnish",
            f"Varnish at {urlsplit(url).netloc.rpartition('@')[2]}",
            url,
        )
        for url in settings.VARNISH_URLS
    ]


def configured() -> list[Layer]:
    switches = [(KV, settings.CF_KV_API_TOKEN), (CLOUDFLARE, settings.CF_PURGE_API_TOKEN)]
    return [layer for layer, token in switches if token] + varnishes()
