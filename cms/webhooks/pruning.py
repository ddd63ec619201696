"""Keeps the logs of webhooks and publish hooks from growing without end."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from caching import sql
from cms.models import Delivery, PublishHook, Receipt, Webhook
from cms.models.webhooks import UNSENT

GIVE_UP_AFTER = timedelta(days=7)
KEEP_FOR = timedelta(days=30)
KEEP_NEWEST = 10_000
_BATCH = 2000


def _beyond_the_newest(log: QuerySet[Any]) -> QuerySet[Any]:
    last = log.order_by("-pk").values_list("pk", flat=True)[KEEP_NEWEST : KEEP_NEWEST + 1].first()
    return log.filter(pk__lte=last or 0)


def delete(deliveries: QuerySet[Delivery]) -> None:
    while ids := list(deliveries.values_list("pk", flat=True)[:_BATCH]):
        with transaction.atomic():
            # In this order, so that an attempt that is being logged right now goes too.
            sql.run(f"DELETE FROM cms_delivery WHERE id {sql.among('$1')}", [ids])
            sql.run(f"DELETE FROM cms_deliveryattempt WHERE delivery_id {sql.among('$1')}", [ids])


def prune() -> None:
    now = timezone.now()
    for webhook in Webhook.objects.all():
        webhook.deliveries.filter(state__in=UNSENT, due_at__lt=now - GIVE_UP_AFTER).update(
            state=Delivery.State.FAILED, last_outcome=f"It could not be sent within {GIVE_UP_AFTER.days} days."
        )
        delete(webhook.deliveries.exclude(state__in=UNSENT).filter(created_at__lt=now - KEEP_FOR))
        delete(_beyond_the_newest(webhook.deliveries.filter(state=Delivery.State.DELIVERED)))
    Receipt.objects.filter(at__lt=now - KEEP_FOR).delete()
    # Applied receipts stay for their whole time, since they are what makes a repeat harmless.
    for hook in PublishHook.objects.all():
        _beyond_the_newest(hook.receipts.filter(result__isnull=True)).delete()
