"""Sends the preview pane to the built-in view or to the site's own frontend, with a fresh token."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.views.decorators.clickjacking import xframe_options_sameorigin

from cms.access.preview import make_token
from cms.access.preview_links import make_link
from cms.admin.entries.base import CollectionScreen
from cms.admin.entries.entry import Entry
from cms.schema import addresses
from cms.schema.catalog import CollectionSchema, Schema


def has_frontend(schema: Schema, collection: CollectionSchema) -> bool:
    return bool(schema.preview_url or (schema.frontend_url and collection.url_pattern))


@method_decorator(xframe_options_sameorigin, name="dispatch")
class Preview(CollectionScreen):
    template_name = "admin/entries/no_preview.html"

    def _query(self, entry: Entry, locale: str) -> str:
        return urlencode({"preview": make_token(self.actor, item_id=entry.id), "locale": locale})

    def _built_in(self, entry: Entry, locale: str) -> str | None:
        """A path, since the view lets only its own origin frame it, and the admin may have several host names."""
        path = addresses.view_path(self.schema, self.collection, entry.id, entry.data)
        return path and f"{path}?{self._query(entry, locale)}"

    def _frontend(self, entry: Entry, locale: str) -> str | None:
        if self.schema.preview_url and entry.item:
            return make_link(self.actor, (self.collection.name, entry.id), locale=locale).url
        link = self.schema.frontend_url and self.schema.frontend_link(self.collection, entry.id, entry.data, locale)
        return link and f"{link}{'&' if '?' in link else '?'}{self._query(entry, locale)}"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        entry, locale = self.entry(self.kwargs["id"]), request.GET.get("locale", "")
        locate = self._frontend if request.GET.get("in") == "frontend" else self._built_in
        address = locate(entry, locale if locale in self.schema.locales else self.schema.default_locale)
        return redirect(address) if address else super().get(request)
