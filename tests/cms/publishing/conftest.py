import time
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from caching.models import Change
from tests.support.api import data


class Clock:
    """Runs on as the real one does, and can be put forward."""

    def __init__(self):
        self.real, self.ahead = time.time, 0

    def time(self):
        return self.real() + self.ahead

    def now(self):
        return datetime.fromtimestamp(self.time(), UTC)

    def after(self, seconds):
        return (self.now() + timedelta(seconds=seconds)).isoformat()

    def advance(self, seconds):
        self.ahead += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "time", clock.time)
    monkeypatch.setattr(timezone, "now", clock.now)
    return clock


def titles(api, query=""):
    return sorted(item["title"] for item in data(api.visitor.deliver("items", f"articles?limit=200{query}")))


def edit(api, item_id, **values):
    return data(api.patch(f"items/articles/{item_id}", {"data": values}))


def release_of(api, *articles, **more):
    items = [{"collection": "articles", "id": each} for each in articles]
    return data(api.post("releases", {"name": "Launch", "items": items, **more}), 201)["id"]


def events(target):
    logged = Change.objects.order_by("version").values_list("events", flat=True)
    return [event["type"] for listed in logged for event in listed if event.get("id") == target]
