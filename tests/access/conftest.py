from datetime import timedelta

import pytest
from django.utils import timezone


def allow(collection, *actions, **limits):
    return [{"collection": collection, "action": action, **limits} for action in actions]


@pytest.fixture
def later(monkeypatch):
    """Moves on the clock that Django reads."""

    def move(**delta):
        moment = timezone.now() + timedelta(**delta)
        monkeypatch.setattr(timezone, "now", lambda: moment)

    return move
