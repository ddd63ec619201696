"""Sends what is due. Each receiver has one request at a time, in a thread of its own, so none waits for another.

Only the dispatcher's thread uses the database: a hundred slow receivers cost no more connections than one.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from queue import Empty, SimpleQueue

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from caching import consumers, sql
from caching.edge.status import purged_through
from cms.content import rows
from cms.models import Delivery, Webhook
from cms.webhooks import attempts, queueing, transport

logger = logging.getLogger(__name__)
_LEASE_SECONDS = 5
_POLL_SECONDS = 0.05
# Set when the process shuts down. What is under way is sent again by the next dispatcher.
stopping = threading.Event()


def _with_due(*states: str) -> QuerySet[Webhook]:
    now = timezone.now()
    due = Delivery.objects.filter(webhook=OuterRef("pk"), state__in=states, due_at__lte=now)
    return Webhook.objects.filter(Exists(due), enabled=True, resting_until__lte=now)


def _release_purged(webhook: Webhook) -> bool:
    """Lets events go once the CDN is purged or the wait is over, and says whether any still wait."""
    now, through = timezone.now(), purged_through(webhook.site_id)
    held = ready = webhook.deliveries.filter(state=Delivery.State.AWAITING_PURGE, due_at__lte=now)
    if through is not None:
        overdue = held.filter(due_at__lte=now - timedelta(seconds=settings.WEBHOOK_PURGE_WAIT))
        ready = held.filter(version__lte=through) | overdue
    # Asking first spares SQLite its write lock while the CDN takes its time.
    if ready.exists():
        ready.update(state=Delivery.State.PENDING)
    return held.exists()


class _Dispatcher:
    def __init__(self) -> None:
        self.busy: set[str] = set()
        self.finished: SimpleQueue[tuple[Webhook, Delivery, transport.Outcome]] = SimpleQueue()

    def run(self, renew_lease: Callable[[], bool]) -> None:
        renewed_at = time.monotonic()
        while not stopping.is_set():
            read_some = queueing.queue_new()
            if time.monotonic() - renewed_at > 1:
                if not renew_lease():
                    return
                renewed_at = time.monotonic()
            awaiting_purge = [_release_purged(webhook) for webhook in _with_due(Delivery.State.AWAITING_PURGE)]
            for webhook in _with_due(Delivery.State.PENDING).exclude(pk__in=self.busy):
                self._start_next(webhook.pk)
            if not (self.busy or any(awaiting_purge) or read_some):
                return
            self._collect_until(time.monotonic() + _POLL_SECONDS)

    def _start_next(self, webhook_id: str) -> None:
        # The webhook is read again each time, so that a new URL or secret counts from the next request on.
        now = timezone.now()
        for webhook in rows.select(Webhook, "id = $1 AND enabled AND resting_until <= $2", [webhook_id, now]):
            oldest = "webhook_id = $1 AND state = $2 AND due_at <= $3 ORDER BY due_at, id LIMIT 1"
            for delivery in rows.select(Delivery, oldest, [webhook_id, Delivery.State.PENDING.value, now]):
                self.busy.add(webhook_id)
                threading.Thread(target=self._send, args=(webhook, delivery), daemon=True).start()

    def _send(self, webhook: Webhook, delivery: Delivery) -> None:
        try:
            outcome = transport.send(webhook, delivery)
        except Exception:
            logger.exception("Sending %s failed.", delivery)
            outcome = transport.Outcome(text="Something went wrong on the server. Its log has the details.")
        self.finished.put((webhook, delivery, outcome))

    def _collect_until(self, moment: float) -> None:
        with suppress(Empty):
            while (left := moment - time.monotonic()) > 0:
                webhook, delivery, outcome = self.finished.get(timeout=left)
                attempts.record(webhook, delivery, outcome)
                self.busy.remove(webhook.pk)
                self._start_next(webhook.pk)


def run() -> None:
    """Returns when nothing is due or under way, or at once if another process is at it."""
    queueing.skip_sites_without_webhooks()
    if not sql.run("SELECT 1 FROM cms_webhook WHERE enabled LIMIT 1"):
        return
    if consumers.behind(queueing.CONSUMER) or _with_due(Delivery.State.AWAITING_PURGE, Delivery.State.PENDING).exists():
        with consumers.lease(queueing.CONSUMER, _LEASE_SECONDS) as renew:
            if renew:
                _Dispatcher().run(renew)
