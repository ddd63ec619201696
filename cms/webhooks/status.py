"""How far the webhooks have come with one version of a site, for editors; and their backlog, for operators."""

from collections.abc import Iterator

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily, Metric

from caching.edge.status import Step
from caching.models import Change, Cursor
from cms.models import Delivery, Webhook
from cms.models.webhooks import UNSENT
from cms.webhooks import events, queueing


def of(site: str, version: int) -> list[Step]:
    """One step for each webhook that the version concerns."""
    webhooks = list(Webhook.objects.filter(site=site).order_by("created_at"))
    if not webhooks or Cursor.objects.filter(consumer=queueing.CONSUMER, site=site, version__gte=version).exists():
        return [step for webhook in webhooks if (step := _queued(webhook, version))]
    happened = [event for change in Change.objects.filter(site=site, version=version) for event in events.of(change)]
    return [
        Step(webhook.name, "waiting", "About to be told.")
        for webhook in webhooks
        if webhook.enabled and version > webhook.after_version and any(queueing.wants(webhook, e) for e in happened)
    ]


def _queued(webhook: Webhook, version: int) -> Step | None:
    covering = webhook.deliveries.filter(first_version__lte=version, version__gte=version)
    worst = covering.exclude(state=Delivery.State.DELIVERED).order_by("-failures").first()
    if worst is None:
        return Step(webhook.name, "done", "Told about the change.") if covering.exists() else None
    if worst.state == Delivery.State.FAILED:
        return Step(webhook.name, "failing", f"{worst.last_outcome} No more attempts are made.")
    if not webhook.enabled:
        return Step(webhook.name, "failing", f"The webhook is turned off. {webhook.disabled_because}".strip())
    if worst.failures:
        return Step(webhook.name, "failing", f"{worst.last_outcome} It will be tried again.")
    if webhook.resting_until > timezone.now():
        return Step(webhook.name, "failing", "The receiver is down or busy. It will be told when it answers again.")
    if worst.due_at > timezone.now():
        return Step(webhook.name, "waiting", "Gathering changes, to tell of them together.")
    held = worst.state == Delivery.State.AWAITING_PURGE
    return Step(webhook.name, "waiting", "Waiting for the CDN purge." if held else "Being told.")


def metric_families() -> Iterator[Metric]:
    unsent = Delivery.objects.filter(webhook__in=Webhook.objects.filter(enabled=True), state__in=UNSENT)
    backlog = unsent.aggregate(count=Count("pk"), oldest=Min("created_at"))
    age = (timezone.now() - backlog["oldest"]).total_seconds() if backlog["oldest"] else 0
    yield GaugeMetricFamily("lumibase_webhook_backlog", "Events that wait to be delivered.", backlog["count"])
    yield GaugeMetricFamily("lumibase_webhook_backlog_age_seconds", "The age of the oldest of them.", age)
