from typing import Any

from caching.proxies import CLOUDFLARE_RANGES
from lumibase import environment

REDIS_URL = environment.url("REDIS_URL", ("redis", "rediss", "unix"))
REDIS_TIMEOUT = 0.25

CACHES: dict[str, Any] = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
if REDIS_URL:
    CACHES["default"] = {
        "BACKEND": "django_redis.cache.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {
            "SERIALIZER": "django_redis.serializers.json.JSONSerializer",
            "SOCKET_TIMEOUT": REDIS_TIMEOUT,
            "SOCKET_CONNECT_TIMEOUT": REDIS_TIMEOUT,
        },
    }

CACHE_ORIGIN = "lumibase.wiring.ORIGIN"
PROCESS_CACHE_BYTES = environment.number("LUMIBASE_PROCESS_CACHE_MB", 32, minimum=1) << 20
SHARED_CACHE_BYTES = environment.number("LUMIBASE_SHARED_CACHE_MB", 128, minimum=1) << 20
CACHE_SOFT_TTL = environment.number("LUMIBASE_CACHE_SOFT_TTL", 300, minimum=1)
NEGATIVE_CACHE_TTL = environment.number("LUMIBASE_NEGATIVE_CACHE_TTL", 30)
DELIVER_SMAXAGE = environment.number("LUMIBASE_DELIVER_SMAXAGE", 60)
DELIVER_SWR = environment.number("LUMIBASE_DELIVER_SWR", 300)

DELIVER_RATE_LIMIT = environment.number("LUMIBASE_DELIVER_RATE_LIMIT", 1200)
API_RATE_LIMIT = environment.number("LUMIBASE_API_RATE_LIMIT", 12000)
RATE_LIMIT_EXEMPT = environment.networks("LUMIBASE_RATE_LIMIT_EXEMPT")
TRUSTED_PROXIES = environment.networks("LUMIBASE_TRUSTED_PROXIES", "127.0.0.0/8,::1", {"cloudflare": CLOUDFLARE_RANGES})

METRICS_TOKEN = environment.text("METRICS_TOKEN")
# Functions that yield metric families at scrape time, for figures that live in the database or in Redis.
METRIC_SOURCES = [
    "cms.webhooks.status.metric_families",
    "caching.tombstones.metric_families",
    "caching.edge.status.metric_families",
]
