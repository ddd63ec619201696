"""What the screens for members, keys and users share."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.template.response import TemplateResponse

from cms.access.actors import Actor
from cms.access.granting import is_grantable
from cms.admin.base import FormScreen, Page
from cms.models import Role


def show_once(page: Page, title: str, secret: str, advice: str) -> HttpResponse:
    """In the reply itself: a message would put the secret in a cookie or the session."""
    context = page.get_context_data(form=None) | {"title": title, "secret": secret, "advice": advice}
    return TemplateResponse(page.request, "admin/access/secret.html", context)


def show_reset_link(page: Page, person: str, link: str) -> HttpResponse:
    if not link:
        return page.done(f"A reset link was mailed to {person}.", page.get_crumbs()[0][1])
    return show_once(page, "Reset link", link, f"Send this link to {person} yourself. It works once, for a day.")


def grantable_names(actor: Actor) -> list[str]:
    return [role.name for role in Role.objects.filter(site=actor.site).order_by("name") if is_grantable(actor, role)]


class GrantingScreen(FormScreen):
    """Its form has a `role`, which offers those that the actor may grant."""

    def get_form(self, form_class: Any = None) -> forms.Form:
        form = super().get_form(form_class)
        form.fields["role"].choices = [("", "Choose a role"), *((name, name) for name in grantable_names(self.actor))]
        return form
