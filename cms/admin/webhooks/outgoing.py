"""Outgoing webhooks, and the log of what was sent to each."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import path

from cms.access.actors import Actor
from cms.actions import webhooks
from cms.admin.base import ConfirmScreen, FormScreen, Screen
from cms.admin.navigation import Link, site_url
from cms.admin.webhooks.secrets import Rotate, show_secret
from cms.models import Delivery, Webhook
from cms.models.webhooks import FAILING
from cms.schema.catalog import Schema
from cms.schema.fields import MEDIA
from cms.webhooks import events


class WebhookForm(forms.Form):
    name = forms.CharField(max_length=200)
    url = forms.CharField(label="URL", widget=forms.URLInput, help_text="Each event is POSTed here, signed.")
    events = forms.MultipleChoiceField(
        required=False,
        choices=[(name, name) for name in events.TYPES],
        widget=forms.CheckboxSelectMultiple,
        help_text="Choose none to get them all.",
    )
    collections = forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text="Choose none to get them all."
    )
    mergeSeconds = forms.IntegerField(
        label="Merge bursts (seconds)",
        initial=0,
        help_text="For a build hook: gather changes for this long, and send one request. 0 sends each event at once.",
    )
    enabled = forms.BooleanField(label="Turned on", required=False, initial=True)


def _health(webhook: Webhook) -> tuple[str, str]:
    """A badge's class and its words."""
    if not webhook.enabled:
        return "warning" if webhook.disabled_because else "", "Off"
    failing = webhook.deliveries.filter(FAILING).exclude(type=webhooks.TEST).count()
    return ("error", f"{failing:,} failing") if failing else ("success", "On")


class WebhookScreen(Screen):
    needs = "webhooks"
    webhook: Webhook | None = None

    def prepare(self) -> None:
        if "id" in self.kwargs:
            self.webhook = webhooks.stored_webhook(self.actor, self.kwargs["id"])

    @property
    def own_url(self) -> str:
        return self.url("webhook", self.kwargs["id"])

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Webhooks", self.url("webhooks")), *([(self.webhook.name, self.own_url)] if self.webhook else [])]


class Webhooks(Screen):
    needs = "webhooks"
    title = "Webhooks"
    template_name = "admin/webhooks/webhooks.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        listed = [{"webhook": each, "health": _health(each)} for each in webhooks.webhooks_of(self.actor)]
        return super().get_context_data(rows=listed)


class Edit(WebhookScreen, FormScreen):
    form_class = WebhookForm

    def get_title(self) -> str:
        return "Edit" if self.webhook else "New webhook"

    def get_initial(self) -> dict[str, Any]:
        return webhooks.definition_of(self.webhook) if self.webhook else {}

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form()
        # One that was deleted stays listed, since dropping the last name would mean every collection.
        labels = {name: name for name in (self.webhook.collections if self.webhook else ())}
        labels |= {name: each.label for name, each in self.schema.collections.items()} | {MEDIA: "Media"}
        form.fields["collections"].choices = [
            (name, label) for name, label in labels.items() if webhooks.reads_whole(self.actor.rights, [name])
        ]
        return form

    def save(self, form: WebhookForm) -> HttpResponse:
        saved = webhooks.save_webhook(self.actor, form.cleaned_data, self.kwargs.get("id", ""))
        if self.webhook:
            return self.done("The webhook was saved.", self.own_url)
        return show_secret(self, saved, self.url("webhook", saved.pk))


class Log(WebhookScreen):
    template_name = "admin/webhooks/webhook.html"
    webhook: Webhook

    def get_title(self) -> str:
        return self.webhook.name

    def get_crumbs(self) -> list[tuple[str, str]]:
        return super().get_crumbs()[:-1]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        log, only_failing = webhooks.deliveries_of(self.webhook), "failing" in self.request.GET
        page = Paginator(log.filter(FAILING) if only_failing else log, 25).get_page(self.request.GET.get("page"))
        return super().get_context_data(
            webhook=self.webhook, health=_health(self.webhook), rows=page, page_obj=page, only_failing=only_failing
        )


class SendTest(WebhookScreen):
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponse:
        delivery = webhooks.send_test(self.actor, self.kwargs["id"])
        if delivery.state == Delivery.State.DELIVERED:
            return self.done(f"The test arrived. {delivery.last_outcome}", self.own_url)
        messages.error(request, f"The test failed. {delivery.last_outcome}")
        return redirect(self.own_url)


class Resend(WebhookScreen):
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponse:
        count = webhooks.resend(self.actor, self.kwargs["id"], self.kwargs.get("event", ""))
        return self.done(f"{count:,} event{pluralize(count)} will be sent again.", self.own_url)


class RotateSecret(WebhookScreen, Rotate):
    rotate = staticmethod(webhooks.rotate_secret)


class Delete(WebhookScreen, ConfirmScreen):
    title = "Delete"
    question = "Delete this webhook and its log? Events that still wait for it will not be sent."

    def save(self, form: Any) -> HttpResponse:
        webhooks.delete_webhook(self.actor, self.kwargs["id"])
        return self.done("The webhook was deleted.", self.url("webhooks"))


urlpatterns = [
    path("webhooks/", Webhooks.as_view(), name="webhooks"),
    path("webhooks/new/", Edit.as_view(), name="webhook_new"),
    path("webhooks/<id>/", Log.as_view(), name="webhook"),
    path("webhooks/<id>/edit/", Edit.as_view(), name="webhook_edit"),
    path("webhooks/<id>/test/", SendTest.as_view(), name="webhook_test"),
    path("webhooks/<id>/resend/", Resend.as_view(), name="webhook_resend"),
    path("webhooks/<id>/resend/<event>/", Resend.as_view(), name="webhook_resend"),
    path("webhooks/<id>/rotate/", RotateSecret.as_view(), name="webhook_rotate"),
    path("webhooks/<id>/delete/", Delete.as_view(), name="webhook_delete"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if Webhooks.admits(actor):
        yield Link("Settings", "Webhooks", "webhook", site_url(actor.site, "webhooks"))
