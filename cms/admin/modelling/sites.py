"""Creating a site, and its settings and locales."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpResponse
from django.urls import path, reverse

from cms.access.actors import Actor
from cms.actions import accounts, sites
from cms.admin.base import FormPage
from cms.admin.modelling.base import DefinitionForm, DefinitionScreen
from cms.admin.modelling.rows import Lines, Rows
from cms.admin.navigation import Link, site_url
from cms.schema.addresses import delivery_url
from cms.schema.catalog import Schema


class NewSiteForm(forms.Form):
    name = forms.CharField(max_length=200, widget=forms.TextInput(attrs={"data-names": "kebab-case"}))
    id = forms.CharField(label="Site id", help_text="Part of every delivery URL. It cannot change.")

    class Media:
        js = ["lumibase/modelling/names.js"]


class NewSite(FormPage):
    title = "New site"
    form_class = NewSiteForm
    submit_label = "Create site"

    def prepare(self) -> None:
        accounts.require_superuser(self.user)

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [("Sites", reverse("admin:index"))]

    def save(self, form: NewSiteForm) -> HttpResponse:
        actor = replace(Actor.system(form.cleaned_data["id"], "admin"), id=self.user.principal, name=str(self.user))
        site = sites.create_site(actor, form.cleaned_data["name"])
        return self.done(f"The site “{site}” was created.", site_url(site.pk, "collections"))


class LocaleForm(forms.Form):
    code = forms.CharField(label="Language code", widget=forms.TextInput(attrs={"placeholder": "pt-BR"}))
    fallback = forms.CharField(
        label="Falls back to", required=False, widget=forms.TextInput(attrs={"placeholder": "The default locale"})
    )

    def definition(self) -> dict[str, Any]:
        return self.cleaned_data


class SettingsForm(DefinitionForm):
    name = forms.CharField()
    frontendUrl = forms.CharField(
        label="Frontend address", required=False, help_text="Where visitors see the site, such as https://example.com."
    )
    previewUrl = forms.CharField(
        label="Preview address", required=False, help_text="Leave it empty to preview in the built-in view."
    )
    pageUrlPattern = forms.CharField(label="Path of pages", help_text="Such as /{slug} or /{locale}/{slug}.")
    corsOrigins = Lines(
        label="Allowed origins",
        required=False,
        help_text="Browsers may call the management API from these, one on each line. Delivery is open to all.",
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.rows = Rows("locales", LocaleForm, options.get("data"), self.initial["locales"])


class Settings(DefinitionScreen):
    needs = "site"
    title = "Site settings"
    form_class = SettingsForm
    template_name = "admin/modelling/settings.html"
    submit_label = "Save settings"

    def stored(self) -> dict[str, Any]:
        return sites.settings_of(self.actor.site)

    def addresses(self) -> list[tuple[str, str]]:
        kinds = {"All pages": "pages", "Changes": "changes", "Sitemap": "sitemap.xml", "llms.txt": "llms.txt"}
        others = [(label, delivery_url(kind, self.actor.site)) for label, kind in kinds.items()]
        return [("One page", delivery_url("page", self.actor.site) + "/{slug}"), *others]

    def store(self, definition: dict[str, Any], confirm: bool) -> HttpResponse:
        sites.update_site(self.actor, definition, confirm=confirm)
        return self.done("The settings were saved.", self.url("site_settings"))


global_urlpatterns = [path("new-site/", NewSite.as_view(), name="new_site")]
urlpatterns = [path("settings/", Settings.as_view(), name="site_settings")]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if Settings.admits(actor):
        yield Link("Settings", "Site and locales", "settings", site_url(actor.site, "site_settings"))
