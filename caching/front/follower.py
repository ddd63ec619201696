"""Follows the change log every second, even when idle. That bounds what a database outage can hide from a process."""

import logging
import threading
import time

from django.db import connections
from django.utils import timezone

from caching import pointer, proxies, sql
from caching.front import sitelog
from caching.models import Installation

logger = logging.getLogger(__name__)
_PROXY_WARNING_SECONDS = 600

# The next scheduled moment of each followed site, past which no stale copy is served.
due: dict[str, float] = {}


def follow_once() -> None:
    if sites := list(sitelog.logs):
        for site, stored in pointer.read_stored(sites).items():
            due[site] = stored.due
            if (log := sitelog.logs.get(site)) and log.head != stored.position:
                sitelog.catch_up(site)
        sitelog.trim_all()


def report_untrusted_proxy() -> bool:
    address, proxies.untrusted_proxy = proxies.untrusted_proxy, ""
    if address:
        logger.warning(proxies.UNTRUSTED_PROXY_ADVICE, address)
        Installation.objects.update(untrusted_proxy=address, untrusted_proxy_seen_at=timezone.now())
    return bool(address)


def _follow() -> None:
    quiet_until = 0.0
    while True:
        try:
            follow_once()
            pointer.renew_home()
            if time.monotonic() > quiet_until and report_untrusted_proxy():
                quiet_until = time.monotonic() + _PROXY_WARNING_SECONDS
        except sql.UNREACHABLE:
            connections.close_all()
        except Exception:
            logger.exception("Following the change log failed.")
        time.sleep(1)


def start() -> None:
    threading.Thread(target=_follow, name="follower", daemon=True).start()
