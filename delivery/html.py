"""A plain server-rendered view of a page or an item, for the demo and for previews without a frontend."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from django.template.loader import render_to_string

from caching.origin import Rendered
from cms.query import shaping, spec
from cms.query.reading import Reader
from cms.schema.addresses import VIEW_PREFIX
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import PAGES, Field, Fields, label_for
from cms.schema.walking import blocks_in
from delivery import pages
from delivery.calls import Call, open_collection
from delivery.finding import find

_POLICY = "default-src 'none'; img-src 'self' https: http: data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
_CARD_TYPES = ("text", "media", "date")


@dataclass
class Part:
    """One thing to show. `kind` picks its markup in the template."""

    kind: str
    value: Any = ""
    label: str = ""
    link: str = ""
    parts: list["Part"] = field(default_factory=list)


class Layout:
    def __init__(self, reader: Reader, call: Call) -> None:
        self.reader = reader
        self.query = f"?{urlencode(call.pairs)}" if call.pairs else ""

    def title(self, collection: CollectionSchema, item: dict[str, Any]) -> str:
        return str((collection.title_field and item.get(collection.title_field.name)) or collection.label)

    def card(self, collection: CollectionSchema, item: dict[str, Any]) -> Part:
        shown = {
            name: f
            for name, f in collection.fields.items()
            if f.type in _CARD_TYPES and f is not collection.title_field
        }
        link = f"{VIEW_PREFIX}{self.reader.schema.site}/~{collection.name}/{quote(item['id'])}{self.query}"
        return Part("card", self.title(collection, item), link=link, parts=self.fields(shown, item))

    def fields(self, fields: Fields, data: dict[str, Any]) -> list[Part]:
        return [
            part
            for name, each in fields.items()
            if data.get(name) not in (None, "", [])
            for part in self.value(each, data[name])
        ]

    def value(self, field: Field, value: Any) -> list[Part]:
        values = [each for each in value if each is not None] if field.many or field.type == "blocks" else [value]
        if field.type == "blocks":
            return [self.block(block) for block in values]
        if field.type == "relation":
            target = self.reader.schema.collections[field.collection]
            names = [self.title(target, each) for each in values if isinstance(each, dict)]
            return [Part("fact", ", ".join(names), field.title)] if names else []
        if field.type in ("media", "richtext", "text"):
            return [Part(field.type, each) for each in values]
        if field.type == "string" and field.name in ("heading", "headline", "title"):
            return [Part("heading", each) for each in values]
        return [] if field.type in ("slug", "json") else [Part("fact", ", ".join(map(str, values)), field.title)]

    def block(self, block: dict[str, Any], source: str = "") -> Part:
        schema, data = self.reader.schema, block["data"]
        kind = schema.blocks.get(block["component"])
        loose = {name: Field(name, "string", label_for(name)) for name, value in data.items() if isinstance(value, str)}
        parts = self.fields(kind.fields if kind else loose, data)
        if source in schema.collections:
            parts.append(Part("cards", parts=[self.card(schema.collections[source], item) for item in data["items"]]))
        return Part("section", parts=parts)


def view(reader: Reader, call: Call) -> Rendered:
    collection, layout = open_collection(reader, call), Layout(reader, call)
    found = find(reader, call, collection, spec.EVERY_FIELD)
    if isinstance(found, Rendered):
        return found
    if collection.name == PAGES:
        page = pages.hydrated(reader, collection, found, spec.EVERY_FIELD)
        stored = blocks_in(collection.fields["layoutConfig"], found.data.get("layoutConfig"))
        sources = {section["id"]: section.get("source", {}).get("collection", "") for section in stored}
        title, parts = page["page"].get("title"), [layout.block(each, sources[each["id"]]) for each in page["sections"]]
    else:
        [item] = shaping.delivered(reader, collection, [found], spec.selection_of("*.*"))
        rest = {name: each for name, each in collection.fields.items() if each is not collection.title_field}
        title, parts = layout.title(collection, item), layout.fields(rest, item)
    context = {
        "site": reader.schema.name,
        "title": title,
        "parts": parts,
        "locale": reader.locale,
        "preview": reader.drafts,
    }
    headers = {"content-security-policy": _POLICY, "x-robots-tag": "noindex", "referrer-policy": "no-referrer"}
    return Rendered(
        render_to_string("delivery/view.html", context).encode(),
        content_type="text/html; charset=utf-8",
        headers=headers,
    )
