from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import F
from django.http import HttpResponse
from django.urls import path
from django.utils import timezone

from caching import changes
from cms.access.actors import Actor
from cms.actions import keys
from cms.admin.access.common import GrantingScreen, grantable_names, show_once
from cms.admin.base import ConfirmScreen, Screen
from cms.admin.navigation import Link, site_url
from cms.models import ApiKey
from cms.schema.catalog import Schema

_ADVICE = "Send it as “Authorization: Bearer …”, and keep it out of code that browsers get."


class Keys(Screen):
    needs = "keys"
    title = "API keys"
    template_name = "admin/access/keys.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        rows = ApiKey.objects.filter(site=self.actor.site).select_related("role")
        rows = rows.order_by(F("revoked_at").desc(nulls_first=True), "-pk")
        return super().get_context_data(rows=rows, now=timezone.now(), grantable=grantable_names(self.actor))


class BelowKeys(Screen):
    needs = "keys"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("API keys", self.url("keys"))]


class KeyForm(forms.Form):
    name = forms.CharField(help_text="What uses it, such as “Frontend build”.")
    role = forms.ChoiceField()
    days = forms.TypedChoiceField(
        label="Expires",
        coerce=int,
        choices=[
            (0, "Never"),
            (1, "In a day"),
            (7, "In a week"),
            (30, "In 30 days"),
            (90, "In 90 days"),
            (365, "In a year"),
        ],
    )


class NewKey(BelowKeys, GrantingScreen):
    title = "New API key"
    form_class = KeyForm
    submit_label = "Create key"

    def save(self, form: KeyForm) -> HttpResponse:
        days = form.cleaned_data.pop("days")
        expires_at = timezone.now() + timedelta(days=days) if days else None
        key, token = keys.create_key(self.actor, form.cleaned_data | {"expiresAt": expires_at})
        return show_once(self, key.name, token, _ADVICE)


class OneKey(BelowKeys, ConfirmScreen):
    def prepare(self) -> None:
        with changes.transaction():
            self.key = keys.changeable(self.actor, self.kwargs["key"])


class RotationForm(forms.Form):
    graceSeconds = forms.ChoiceField(
        label="The old token stops working",
        choices=[(0, "At once"), (3600, "In an hour"), (86400, "In a day"), (7 * 86400, "In a week")],
    )


class Rotate(OneKey):
    title = submit_label = "Rotate key"
    form_class = RotationForm

    def get_question(self) -> str:
        return f"Give “{self.key}” a new token? It keeps its role."

    def save(self, form: RotationForm) -> HttpResponse:
        key, token = keys.rotate_key(self.actor, self.key.pk, form.cleaned_data)
        return show_once(self, key.name, token, _ADVICE)


class Revoke(OneKey):
    title = submit_label = "Revoke key"

    def get_question(self) -> str:
        return f"Revoke “{self.key}”? Whatever uses it is refused from its next request. This cannot be undone."

    def save(self, form: forms.Form) -> HttpResponse:
        keys.revoke_key(self.actor, self.key.pk)
        return self.done(f"The key “{self.key}” was revoked.", self.url("keys"))


urlpatterns = [
    path("keys/", Keys.as_view(), name="keys"),
    path("keys/new/", NewKey.as_view(), name="new_key"),
    path("keys/<key>/rotate/", Rotate.as_view(), name="rotate_key"),
    path("keys/<key>/revoke/", Revoke.as_view(), name="revoke_key"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if Keys.admits(actor):
        yield Link("Settings", "API keys", "key", site_url(actor.site, "keys"))
