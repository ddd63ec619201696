from collections.abc import Iterator
from typing import Any

from django.core.paginator import Paginator
from django.urls import path

from cms.access.actors import Actor
from cms.actions import audit
from cms.admin.base import Screen
from cms.admin.navigation import Link, site_url
from cms.schema.catalog import Schema
from cms.schema.fields import label_for


class AuditLog(Screen):
    needs = "site"
    title = "Audit log"
    template_name = "admin/access/audit.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        lines = audit.visible(self.actor, self.request.GET.get("q", ""))
        page = Paginator(lines, 50).get_page(self.request.GET.get("page"))
        labels = {name: each.label for name, each in self.schema.collections.items()}
        rows = [{"line": line, "place": labels.get(line.collection) or label_for(line.collection)} for line in page]
        return super().get_context_data(rows=rows, page_obj=page)


urlpatterns = [path("audit/", AuditLog.as_view(), name="audit")]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if AuditLog.admits(actor):
        yield Link("Settings", "Audit log", "receipt_long", site_url(actor.site, "audit"))
