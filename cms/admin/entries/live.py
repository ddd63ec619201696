"""“Is it live yet?”: how far a version of the site has got."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import transaction

from caching.edge import status as edge
from caching.models import SiteVersion
from caching.problems import Forbidden
from cms.access.actors import Actor
from cms.admin.base import Screen
from cms.query import spec
from cms.webhooks import status as webhooks

T = TypeVar("T")


def versioned(site: str, action: Callable[[], T]) -> tuple[T, int]:
    """Runs an action, and also gives the version that it made. Until the commit, nobody else can raise it."""
    with transaction.atomic():
        return action(), SiteVersion.objects.filter(site=site).values_list("version", flat=True).first() or 0


class Progress(Screen):
    template_name = "admin/entries/live.html"

    @classmethod
    def require(cls, actor: Actor) -> None:
        if not any("publish" in actions for actions in actor.rights.permissions.values()):
            raise Forbidden("Your role may not publish.")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        version = spec.whole_number(self.request.GET.get("version"), "version", 0, 999_999_999)
        steps = [*edge.of(self.actor.site, version), *webhooks.of(self.actor.site, version)]
        return {"steps": steps, "settled": all(step.state == "done" for step in steps)}
