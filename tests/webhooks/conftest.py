from ipaddress import ip_network

import pytest
from django.utils import timezone

from cms.models import Delivery, Webhook
from tests.support.webhooks import Receiver


@pytest.fixture
def receiver(settings):
    """Also lets this process reach it."""
    settings.WEBHOOK_ALLOWED_NETWORKS = [ip_network("127.0.0.1/32")]
    with Receiver() as started:
        yield started


def skip_waits():
    """As if every backoff, rest and merge window had just ended."""
    Delivery.objects.update(due_at=timezone.now())
    Webhook.objects.update(resting_until=timezone.now())
