"""Publish hooks, and the receipts of each."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.urls import path

from cms.access.actors import Actor
from cms.actions import publish_hooks
from cms.admin.access.common import GrantingScreen
from cms.admin.base import ConfirmScreen, Screen
from cms.admin.navigation import Link, site_url
from cms.admin.webhooks.secrets import Rotate, show_secret
from cms.models import PublishHook
from cms.schema.catalog import Schema


class HookForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="History and the audit log show it as the author.")
    role = forms.ChoiceField(initial="editor", help_text="The hook can do what this role can, and nothing more.")


class Hooks(Screen):
    needs = "webhooks"
    title = "Publish hooks"
    template_name = "admin/webhooks/hooks.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        listed = [{"hook": each, "last": each.receipts.last()} for each in publish_hooks.hooks_of(self.actor)]
        return super().get_context_data(rows=listed)


class BelowHooks(Screen):
    needs = "webhooks"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Publish hooks", self.url("publish_hooks"))]


class New(BelowHooks, GrantingScreen):
    title = "New publish hook"
    form_class = HookForm

    def save(self, form: HookForm) -> HttpResponse:
        hook = publish_hooks.create_hook(self.actor, form.cleaned_data)
        return show_secret(self, hook, self.url("publish_hook", hook.pk))


class OneHook(BelowHooks):
    hook: PublishHook

    def prepare(self) -> None:
        self.hook = publish_hooks.stored_hook(self.actor, self.kwargs["id"])


class Receipts(OneHook):
    template_name = "admin/webhooks/hook.html"

    def get_title(self) -> str:
        return self.hook.name

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        receipts = publish_hooks.receipts_of(self.actor, self.hook)
        page = Paginator(receipts, 50).get_page(self.request.GET.get("page"))
        return super().get_context_data(hook=self.hook, rows=page, page_obj=page)


class BelowOneHook(OneHook):
    def get_crumbs(self) -> list[tuple[str, str]]:
        return [*super().get_crumbs(), (self.hook.name, self.url("publish_hook", self.hook.pk))]


class RotateSecret(BelowOneHook, Rotate):
    rotate = staticmethod(publish_hooks.rotate_secret)


class Delete(BelowOneHook, ConfirmScreen):
    title = "Delete"
    question = "Delete this hook and its receipts? Requests to its URL will be refused from now on."

    def save(self, form: Any) -> HttpResponse:
        publish_hooks.delete_hook(self.actor, self.hook.pk)
        return self.done("The publish hook was deleted.", self.url("publish_hooks"))


urlpatterns = [
    path("publish-hooks/", Hooks.as_view(), name="publish_hooks"),
    path("publish-hooks/new/", New.as_view(), name="publish_hook_new"),
    path("publish-hooks/<id>/", Receipts.as_view(), name="publish_hook"),
    path("publish-hooks/<id>/rotate/", RotateSecret.as_view(), name="publish_hook_rotate"),
    path("publish-hooks/<id>/delete/", Delete.as_view(), name="publish_hook_delete"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if Hooks.admits(actor):
        yield Link("Settings", "Publish hooks", "input", site_url(actor.site, "publish_hooks"))
