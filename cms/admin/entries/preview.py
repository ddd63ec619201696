"""Sends the preview pane to the built-in view or to the site's own frontend, with a fresh token."""

from typing import Any
from urllib.parse import quote, urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.views.decorators.clickjacking import xframe_options_sameorigin

from cms.access.preview import make_token
from cms.admin.entries.base import CollectionScreen
from cms.admin.entries.entry import Entry
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import PAGES


def has_frontend(schema: Schema, collection: CollectionSchema) -> bool:
    return bool(schema.preview_url or (schema.frontend_url and collection.url_pattern))


@method_decorator(xframe_options_sameorigin, name="dispatch")
class Preview(CollectionScreen):
    template_name = "admin/entries/no_preview.html"

    def _built_in(self, entry: Entry) -> str | None:
        if self.collection.name != PAGES:
            return f"/view/{self.actor.site}/~{self.collection.name}/{entry.id}"
        slug = self.schema.slug(self.collection, entry.data)
        return slug and f"/view/{self.actor.site}/{quote(slug)}"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        entry, locale = self.entry(self.kwargs["id"]), request.GET.get("locale", "")
        locale = locale if locale in self.schema.locales else self.schema.default_locale
        address = self._built_in(entry)
        if address is None:
            return super().get(request)
        return redirect(
            f"{address}?{urlencode({'preview': make_token(self.actor, item_id=entry.id), 'locale': locale})}"
        )
