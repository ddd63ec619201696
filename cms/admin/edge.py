"""Cache and edge: how the caches are doing, and a manual purge."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import path

from caching import metrics
from caching.edge import layers, rounds, status
from caching.models import EdgeAttempt
from cms.access.actors import Actor
from cms.actions.purging import purge
from cms.admin.base import FormScreen, Screen
from cms.admin.navigation import Link, site_url
from cms.schema.catalog import Schema

_RECENT = 20


class PurgeForm(forms.Form):
    urls = forms.CharField(label="Delivery URLs", required=False, widget=forms.Textarea, help_text="One a line.")
    tags = forms.CharField(required=False, widget=forms.Textarea)
    everything = forms.BooleanField(label="Everything of this site", required=False)


def _hit_ratios() -> Iterator[dict[str, Any]]:
    counts: Counter[tuple[str, str]] = Counter()
    for sample in (sample for family in metrics.families() for sample in family.samples):
        if sample.name == "lumibase_cache_operations_total" and sample.labels["op"] == "get":
            counts[sample.labels["backend"], sample.labels["result"]] += int(sample.value)
    titles = {"process": "Process cache"} | ({"redis": "Shared cache (Redis)"} if settings.REDIS_URL else {})
    for backend, title in titles.items():
        hits = counts[backend, "hit"]
        reads = hits + counts[backend, "miss"]
        yield {"title": title, "hits": hits, "reads": reads, "percent": 100 * hits / reads if reads else None}


class Edge(FormScreen):
    needs = "site"
    title = "Cache and edge"
    template_name = "admin/edge.html"
    form_class = PurgeForm

    def get_form(self, form_class: Any = None) -> Any:
        form, site = super().get_form(), self.actor.site
        form.fields["tags"].help_text = f"One a line, such as items:{site}:articles or page:{site}:home."
        return form

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        configured = layers.configured()
        titles = {layer.name: layer.title for layer in configured}
        attempts = EdgeAttempt.objects.filter(site=self.actor.site, layer__in=titles).order_by("-pk")[:_RECENT]
        return super().get_context_data(**kwargs) | {
            "proxy_advice": status.proxy_advice(),
            "ratios": list(_hit_ratios()),
            "layers": [self._about(layer) for layer in configured],
            "attempts": [(titles[attempt.layer], attempt) for attempt in attempts],
            "lifetime": settings.DELIVER_SMAXAGE,
            "stale": settings.DELIVER_SWR,
        }

    def _about(self, layer: layers.Layer) -> dict[str, Any]:
        health = rounds.health_of(layer)
        trouble = status.trouble(health) if health.errors_in_a_row else ""
        return {"title": layer.title, "trouble": trouble, "backlog": status.backlog(layer, self.actor.site)}

    def save(self, form: PurgeForm) -> HttpResponse:
        given = form.cleaned_data
        purge(self.actor, given | {name: given[name].split() for name in ("urls", "tags")})
        further = " The edge follows in a moment." if layers.configured() else ""
        return self.done(f"Purged at the origin.{further}", self.url("edge"))


class Retry(Screen):
    needs = "site"
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponse:
        for layer in layers.configured():
            rounds.retry_now(layer)
        return self.done("Trying again now.", self.url("edge"))


urlpatterns = [
    path("edge/", Edge.as_view(), name="edge"),
    path("edge/retry/", Retry.as_view(), name="edge-retry"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if Edge.admits(actor):
        yield Link("Settings", "Cache and edge", "bolt", site_url(actor.site, "edge"))
