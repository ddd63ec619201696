"""The form of an item or page. The server describes the fields, and `static/lumibase/editor/` draws them."""

from typing import Any

from django.conf.locale import LANG_INFO
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone

from cms.admin.entries import labels, preview, wire
from cms.admin.entries.base import CollectionScreen, readable_collections
from cms.admin.entries.entry import Entry
from cms.content import usage
from cms.content.rows import same
from cms.query.spec import Query
from cms.schema import addresses
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import MEDIA, PAGES, Fields

_SOURCE_TYPES = ("string", "slug", "integer", "decimal", "boolean", "date", "datetime", "choice", "relation")


def _language(code: str) -> dict[str, Any]:
    language, _, region = code.partition("-")
    info: Any = LANG_INFO.get(language, {})
    name = info.get("name")
    return {"code": code, "name": f"{name} ({region})" if name and region else name or code, "rtl": info.get("bidi")}


class EditingScreen(CollectionScreen):
    """What the form shows about its entry, when it opens and after each save."""

    @property
    def fields(self) -> Fields:
        return self.reader.readable_fields(self.collection)

    def content(self, data: dict[str, Any]) -> dict[str, Any]:
        return {
            "values": wire.to_form(self.schema, self.fields, data),
            "labels": labels.within(self.reader, self.fields.values(), [data]),
        }

    def standing(self, entry: Entry | None) -> dict[str, Any]:
        item, may = entry and entry.item, self.allowed(entry)
        context = {"site": self.schema, "collection": self.collection, "entry": entry, "may": may}
        rule = self.actor.rights.rule(self.collection.name, "update" if entry else "create")
        writable = rule if may["update" if entry else "create"] else None
        known: dict[str, Any] = {"editable": [name for name in self.fields if writable and writable.allows(name)]}
        if entry:
            known |= {"id": entry.id, "url": entry.url, "title": entry.title, "live": entry.is_live}
            schema, collection = self.schema, self.collection
            context |= {
                "usage": usage.of(self.actor, schema, entry.id),
                "delivery": addresses.entry_url(schema, collection, entry.id, entry.data),
                "address": entry.is_live
                and schema.frontend_url
                and schema.frontend_link(collection, entry.id, entry.data),
            }
        if item:
            times = {"publishAt": item.publish_at, "unpublishAt": item.unpublish_at}
            known |= {"revision": item.revision} | {key: at and wire.local_time(at) for key, at in times.items()}
            scheduled = self.reader.readable_data(self.collection, item.scheduled_data or {})
            context["behind"] = item.publish_at and not same(
                scheduled, self.reader.readable_data(self.collection, item.data)
            )
        return known | {
            "autosaves": may["update"],
            "panel": render_to_string("admin/entries/panel.html", context),
            "badges": render_to_string("admin/entries/badges.html", context),
        }


class EntryForm(EditingScreen):
    template_name = "admin/entries/form.html"

    def prepare(self) -> None:
        super().prepare()
        self.current = self.entry(self.kwargs["id"]) if "id" in self.kwargs else None
        if self.current is None:
            self.actor.rights.require(self.collection.name, "create")

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.collection.singleton and not self.current and self.reader.find(self.collection, Query(limit=1)).rows:
            return redirect(self.own_url("entries"))
        return super().get(request)

    def get_title(self) -> str:
        if self.collection.singleton:
            return self.collection.label
        return self.current.title if self.current else "New page" if self.collection.name == PAGES else "New entry"

    def get_crumbs(self) -> list[tuple[str, str]]:
        return [] if self.collection.singleton else super().get_crumbs()

    def _start(self) -> dict[str, Any]:
        if self.current:
            return self.content(self.current.data)
        if original := self.request.GET.get("copy"):
            return self.content({k: v for k, v in self.entry(original).data.items() if not self.fields[k].unique})
        return {"values": wire.blank(self.schema, self.fields), "labels": {}}

    def _target(self, collection: CollectionSchema) -> dict[str, Any]:
        """A collection that relations, links and sources can point at."""
        readable = self.reader.readable_fields(collection) if self.collection.name == PAGES else {}
        return {
            "label": collection.label,
            "public": collection.public,
            "picker": self.url("pick_entries", collection.name),
            "fields": wire.described({name: f for name, f in readable.items() if f.type in _SOURCE_TYPES}),
        }

    def _urls(self) -> dict[str, Any]:
        rights = self.actor.rights
        return {
            "save": self.own_url("save_entry"),
            "live": self.url("live"),
            "findFiles": rights.rule(MEDIA, "read") and self.url("media_search"),
            "upload": rights.rule(MEDIA, "create") and self.url("media_upload"),
        }

    def _config(self) -> dict[str, Any]:
        schema, title, slug = self.schema, self.collection.title_field, self.collection.slug_field
        return self._start() | {
            "entry": self.standing(self.current),
            "fields": wire.described(self.fields),
            "titleField": title and title.name,
            "slugField": slug and slug.name,
            "singleton": self.collection.singleton,
            "locales": [_language(code) | {"chain": chain} for code, chain in schema.locales.items()],
            "blocks": {
                name: {"label": b.label, "fields": wire.described(b.fields), "blank": wire.blank(schema, b.fields)}
                for name, b in schema.blocks.items()
            },
            "collections": {each.name: self._target(each) for each in readable_collections(self.actor, schema)},
            "zone": timezone.get_current_timezone_name(),
            "urls": self._urls(),
        }

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            config=self._config(),
            may=self.allowed(self.current),
            has_frontend=preview.has_frontend(self.schema, self.collection),
        )
