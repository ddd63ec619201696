"""What both kinds of webhook share: showing a secret once, and rotating it."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpResponse
from django.template.response import TemplateResponse

from cms.admin.base import FormScreen, Screen
from cms.models.webhooks import Signed


def show_secret(screen: Screen, end: Signed, url: str) -> HttpResponse:
    """The answer to the POST itself, so that the secret is put in no session, cookie or address."""
    context = screen.shell() | {"title": f"The secret of {end.name}", "end": end, "next": url}
    return TemplateResponse(screen.request, "admin/webhooks/secret.html", context)


class RotationForm(forms.Form):
    grace_seconds = forms.TypedChoiceField(
        label="Keep the current secret working",
        coerce=int,
        initial=86400,
        choices=[(3600, "For an hour"), (86400, "For a day"), (7 * 86400, "For a week"), (0, "No longer: it leaked")],
        help_text="Until then both secrets work, so the other end can switch without missing anything.",
    )


class Rotate(FormScreen):
    title = submit_label = "Rotate secret"
    form_class = RotationForm
    rotate: Callable[..., Signed]

    def save(self, form: Any) -> HttpResponse:
        end = self.rotate(self.actor, self.kwargs["id"], {"graceSeconds": form.cleaned_data["grace_seconds"]})
        return show_secret(self, end, self.get_crumbs()[-1][1])
