"""Caches in front of the origin: Cloudflare, Workers KV and Varnish."""

import re

from django.core.exceptions import ImproperlyConfigured

from lumibase import environment


def _credential(name: str) -> str:
    """These go into paths and headers, where an error about a stray character would quote the secret."""
    if not re.fullmatch(r"[\w.-]*", value := environment.text(name), re.ASCII):
        raise ImproperlyConfigured(f"{name} must hold only letters, digits, dots, hyphens and underscores.")
    return value


CF_API_BASE_URL = environment.url("CF_API_BASE_URL", default="https://api.cloudflare.com/client/v4")
CF_PURGE_ZONE_ID = _credential("CF_PURGE_ZONE_ID")
CF_PURGE_API_TOKEN = _credential("CF_PURGE_API_TOKEN")
CF_KV_ACCOUNT_ID = _credential("CF_KV_ACCOUNT_ID")
CF_KV_NAMESPACE_ID = _credential("CF_KV_NAMESPACE_ID")
CF_KV_API_TOKEN = _credential("CF_KV_API_TOKEN")
VARNISH_URLS = environment.urls("LUMIBASE_VARNISH_URLS")

_PURGE = environment.together("CF_PURGE_ZONE_ID", "CF_PURGE_API_TOKEN")
_KV = environment.together("CF_KV_ACCOUNT_ID", "CF_KV_NAMESPACE_ID", "CF_KV_API_TOKEN")
if (_PURGE or _KV or VARNISH_URLS) and not environment.text("LUMIBASE_PUBLIC_URL"):
    raise ImproperlyConfigured("LUMIBASE_PUBLIC_URL must be set to the address at which visitors reach the CDN.")

# A response rendered before a write can reach the CDN this long after its purge. The VCL stores no slower one.
EDGE_REFILL_SECONDS = 5
# Cloudflare blocks all of a user's calls after 1,200 in five minutes. Purge and KV each keep under half of that.
CF_SECONDS_PER_CALL = 0.6
# KV takes one write a second to each key.
KV_SECONDS_PER_KEY = 1.1
# A write takes about 60 s to reach every location, and the Worker keeps what it read for 30 s.
KV_SPREAD_SECONDS = 90
# How long a purge waits for the KV mirror to go first.
KV_WAIT_SECONDS = 10
