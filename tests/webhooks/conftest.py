from ipaddress import ip_network

import pytest
from django.utils import timezone

from cms.models import Delivery, Webhook
from cms.webhooks import attempts
from tests.support.webhooks import Receiver


@pytest.fixture
def receiver(settings, monkeypatch):
    """Also lets this process reach it. No retry falls due by itself."""
    monkeypatch.setattr(attempts, "RETRY_SECONDS", [seconds * 100 for seconds in attempts.RETRY_SECONDS])
    monkeypatch.setattr(attempts, "REST_SECONDS", 200)
    settings.WEBHOOK_ALLOWED_NETWORKS = [ip_network("127.0.0.1/32")]
    with Receiver() as started:
        yield started


def skip_waits():
    """As if every backoff, rest and merge window had just ended."""
    Delivery.objects.update(due_at=timezone.now())
    Webhook.objects.update(resting_until=timezone.now())
