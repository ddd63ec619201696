"""“Is it live yet?”: how far a version of the site has got."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import transaction

from caching.models import SiteVersion
from cms.admin.base import Screen
from cms.query import spec

T = TypeVar("T")


def versioned(site: str, action: Callable[[], T]) -> tuple[T, int]:
    """Runs an action, and also gives the version that it made. Until the commit, nobody else can raise it."""
    with transaction.atomic():
        return action(), SiteVersion.objects.filter(site=site).values_list("version", flat=True).first() or 0


class Progress(Screen):
    template_name = "admin/entries/live.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        version = spec.whole_number(self.request.GET.get("version"), "version", 0, 999_999_999)
        steps: list[Any] = []
        return {"steps": steps, "version": version, "settled": all(step.state == "done" for step in steps)}
