"""A site's record in KV, which says when the Worker may believe the site's pointers.

It ends at the next scheduled moment, and is extended only while the mirror is up to date. So a mirror that has
stopped, or has run out of quota, falls out of use.
"""

import math
from typing import Any

from django.conf import settings

from caching.models import MirroredSite

TRUST_SECONDS = 3600


def record_for(mirrored: MirroredSite, due: float, now: float, *, extend: bool) -> dict[str, Any]:
    held = mirrored.record
    start, until = 0.0, min(due or math.inf, now + TRUST_SECONDS)
    if held.get("epoch") == mirrored.epoch:
        start = held["from"]
        if not extend or held["until"] > now + TRUST_SECONDS / 2:
            until = min(until, held["until"])
        elif held["until"] < min(now, until):
            # This record may reach a location before the pointers that were written ahead of it.
            start = now + settings.KV_SPREAD_SECONDS
    return {
        "epoch": mirrored.epoch,
        "from": start,
        "until": until,
        "lifetime": settings.DELIVER_SMAXAGE,
        "stale": settings.DELIVER_SWR,
    }


def cuts_copies_short(held: dict[str, Any], record: dict[str, Any], now: float) -> bool:
    """Whether the Worker can have stored copies under the old record that the new one would not allow."""
    horizon = now + settings.KV_SPREAD_SECONDS + record["lifetime"] + record["stale"]
    return bool(held) and (held["epoch"] != record["epoch"] or record["until"] < min(held["until"], horizon))
