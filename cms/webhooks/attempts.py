"""What follows from an attempt: its line in the log, and when to try again."""

import random
from datetime import timedelta
from http import HTTPStatus

from django.db import transaction
from django.utils import timezone

from caching import sql
from cms.content import rows
from cms.models import Delivery, DeliveryAttempt, Webhook
from cms.webhooks.transport import Outcome

RETRY_SECONDS = (2, 5, 15, 60, 300, 1800, *(hours * 3600 for hours in (2, 5, 10, 14, 20, 24)))
# A receiver that is down or overloaded gets one request in this time, however many events wait for it.
REST_SECONDS = 2
_MAX_RETRY_AFTER = 3600
_OVERLOADED = (None, 429, 502, 503, 504)


def record(webhook: Webhook, delivery: Delivery, outcome: Outcome, *, retry: bool = True) -> None:
    now, failures, state, pause = timezone.now(), delivery.failures, Delivery.State.DELIVERED, 0.0
    if not outcome.succeeded:
        failures += 1
        state = Delivery.State.PENDING if retry and failures <= len(RETRY_SECONDS) else Delivery.State.FAILED
        pause = RETRY_SECONDS[min(failures, len(RETRY_SECONDS)) - 1] * random.uniform(0.9, 1.1)
    with transaction.atomic():
        if retry and not outcome.succeeded:
            _heed(webhook, outcome)
        # It is gone if its webhook was deleted meanwhile.
        if sql.run(
            "UPDATE cms_delivery SET state = $2, failures = $3, last_outcome = $4, due_at = $5"
            " WHERE id = $1 RETURNING 1",
            [delivery.pk, state.value, failures, outcome.text, now + timedelta(seconds=pause)],
        ):
            timing = {"at": outcome.at, "milliseconds": outcome.milliseconds}
            answer = {"status": outcome.status, "outcome": outcome.text, "response": outcome.response}
            rows.insert([DeliveryAttempt(delivery=delivery, **timing, **answer)])


def _heed(webhook: Webhook, outcome: Outcome) -> None:
    """What one URL answered says nothing about another that has replaced it since."""
    unchanged = Webhook.objects.filter(pk=webhook.pk, url=webhook.url)
    if outcome.status == HTTPStatus.GONE:
        unchanged.update(enabled=False, disabled_because="The receiver answered 410, which asks for no more events.")
    elif outcome.retry_after or outcome.status in _OVERLOADED:
        rest = min(outcome.retry_after, _MAX_RETRY_AFTER) or REST_SECONDS
        unchanged.update(resting_until=timezone.now() + timedelta(seconds=rest))
