"""Turns rows into delivered items: one locale, the chosen fields, and relations, media and links filled in.

It works level by level, so the number of queries depends on the selection and not on the number of items.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import orjson

from caching import tags
from caching.problems import Invalid
from cms import assets
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.query.spec import Selection
from cms.schema import richtext
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import MEDIA, NESTED_TYPES, Field
from cms.schema.walking import HOLDS_REFERENCES, blocks_in

MAX_EMBEDDED = 10_000
MAX_EMBEDDED_BYTES = 64 << 20
_TIMES = {"createdAt": 2, "updatedAt": 3, "publishedAt": 4}
_NOTHING: Selection = {}
Shaped = dict[str, Any]
# The fields to deliver, each with its own selection, and the row's times to add.
Plan = tuple[list[tuple[Field, Selection]], list[tuple[str, int]]]


def _combined(first: Selection, second: Selection) -> Selection:
    if not first or not second:
        return first or second
    return {name: _combined(first.get(name, _NOTHING), second.get(name, _NOTHING)) for name in {**first, **second}}


class Shaper:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._plans: dict[tuple[str, int], tuple[Selection, Plan]] = {}
        self._embedded = 0
        self._embedded_bytes = 0
        # What the next level must load, by collection, and the steps that then use it.
        self._wanted: dict[str, set[str]] = defaultdict(set)
        self._steps: list[Callable[[], None]] = []
        self._loaded: dict[str, dict[str, Any]] = defaultdict(dict)

    def check(self, collection: CollectionSchema, selection: Selection, path: str = "") -> None:
        """Refuses a selection that names what the caller cannot see, whether or not any row would reach it."""
        reader = self.reader
        readable = reader.readable_fields(collection)
        for name, inner in selection.items():
            field = readable.get(name)
            if field is None and name not in ("*", "id", *_TIMES):
                raise Invalid(f"There is no field {path}{name}.", "fields")
            if not inner or name == "*":
                continue
            if field is None or field.type not in {"relation", "media", *NESTED_TYPES}:
                raise Invalid(f"{path}{name} is no relation, so it has no fields.", "fields")
            if field.type == "relation" and reader.can_read(field.collection):
                self.check(reader.schema.collections[field.collection], inner, f"{path}{name}.")

    def items(self, collection: CollectionSchema, rows: list[Row], selection: Selection) -> list[Shaped]:
        """The items are complete once finish() has run."""
        self.check(collection, selection)
        self.reader.tags.update(tags.item(self.reader.schema.site, collection.name, row.id) for row in rows)
        return self._items(collection, rows, selection)

    def finish(self) -> None:
        while self._steps:
            wanted, steps = self._wanted, self._steps
            self._wanted, self._steps = defaultdict(set), []
            for name, ids in wanted.items():
                self._loaded[name] |= self._load(name, ids - self._loaded[name].keys())
            for step in steps:
                step()

    def _load(self, name: str, ids: set[str]) -> dict[str, Any]:
        reader = self.reader
        readable = reader.can_read(name)
        if name != MEDIA or not ids:
            return reader.related(reader.schema.collections[name], ids) if readable and ids else {}
        reader.tags.update(tags.item(reader.schema.site, MEDIA, each) for each in ids)
        found = assets.deliverable(reader.schema.site, reader.rights, ids)
        reader.confirm_moment()
        return dict.fromkeys(ids) | found

    def _plan(self, collection: CollectionSchema, selection: Selection) -> Plan:
        key = (collection.name, id(selection))
        if key not in self._plans:
            everything = selection.get("*")
            fields = [
                (field, _combined(selection.get(name, _NOTHING), everything or _NOTHING))
                for name, field in self.reader.readable_fields(collection).items()
                if everything is not None or name in selection
            ]
            times = [pair for pair in _TIMES.items() if everything is not None or pair[0] in selection]
            # The selection is kept too, or its id could pass to another.
            self._plans[key] = (selection, (fields, times))
        return self._plans[key][1]

    def _items(self, collection: CollectionSchema, rows: list[Row], selection: Selection) -> list[Shaped]:
        fields, times = self._plan(collection, selection)
        items: list[Shaped] = [{"id": row.id} for row in rows]
        self._fill(items, [row.data for row in rows], fields)
        for name, position in times:
            for item, row in zip(items, rows, strict=True):
                item[name] = row[position]
        return items

    def _fill(self, items: list[Shaped], stored: list[dict[str, Any]], fields: list[tuple[Field, Selection]]) -> None:
        """Field by field, so that what a field needs is decided once for all the items."""
        reader, pairs = self.reader, list(zip(items, stored, strict=True))
        for field, inner in fields:
            name = field.name
            if field.localized:
                for item, data in pairs:
                    item[name] = reader.schema.value(field, data, reader.locale)
            else:
                for item, data in pairs:
                    item[name] = data.get(name)
            if field.type in HOLDS_REFERENCES:
                self._follow([item for item in items if item[name] is not None], field, inner)
            if field.many or field.type == "blocks":
                for item in items:
                    item[name] = item[name] or []

    def _follow(self, items: list[Shaped], field: Field, selection: Selection) -> None:
        if field.type in NESTED_TYPES:
            for item in items:
                blocks = [self.block(block, selection) for block in blocks_in(field, item[field.name])]
                item[field.name] = blocks if field.type == "blocks" else {"sections": blocks}
        elif field.type == "richtext":
            for item in items:
                self._resolve_links(item, field.name)
        elif items and (selection or field.type == "media"):
            self._expand(items, field, selection)

    def block(self, block: dict[str, Any], selection: Selection) -> Shaped:
        """A block has all its fields. The selection only says which relations to expand: `*` expands each."""
        data = dict(block["data"])
        if kind := self.reader.schema.blocks.get(block["component"]):
            everything = {"*": selection["*"]} if "*" in selection else _NOTHING
            fields = [
                (field, _combined(selection.get(name, _NOTHING), everything)) for name, field in kind.fields.items()
            ]
            data = {}
            self._fill([data], [block["data"]], fields)
        return {"id": block["id"], "component": block["component"], "data": data}

    def _want(self, references: list[richtext.Reference], step: Callable[[], None]) -> None:
        self._embedded += len(references)
        if self._embedded > MAX_EMBEDDED:
            raise Invalid(f"The response would embed more than the limit of {MAX_EMBEDDED:,} items.", "fields")
        for name, target_id in references:
            self._wanted[name].add(target_id)
        self._steps.append(step)

    def _weighed(self, items: list[Shaped]) -> list[Shaped]:
        """One large item, embedded over and over, would otherwise fill the memory."""
        for item in items:
            self._embedded_bytes += len(orjson.dumps(item))
            if self._embedded_bytes > MAX_EMBEDDED_BYTES:
                raise Invalid(
                    f"The response would embed more than the limit of {MAX_EMBEDDED_BYTES >> 20} MiB.", "fields"
                )
        return items

    def _expand(self, items: list[Shaped], field: Field, selection: Selection) -> None:
        name, target = field.name, field.target
        ids = [each for item in items for each in item[name]] if field.many else [item[name] for item in items]

        def fill() -> None:
            found = list(map(self._loaded[target].get, ids))
            if target != MEDIA and (rows := list(filter(None, found))):
                shaped = iter(self._weighed(self._items(self.reader.schema.collections[target], rows, selection)))
                found = [row and next(shaped) for row in found]
            embedded = iter(found)
            for item in items:
                item[name] = [next(embedded) for _ in item[name]] if field.many else next(embedded)

        self._want([(target, each) for each in ids], fill)

    def _resolve_links(self, shaped: Shaped, name: str) -> None:
        def fill() -> None:
            shaped[name] = richtext.rewrite_links(shaped[name], self._address)

        if references := richtext.links(shaped[name]):
            self._want(references, fill)

    def _address(self, reference: richtext.Reference) -> str | None:
        reader, (name, target_id) = self.reader, reference
        if (found := self._loaded[name].get(target_id)) is None or name == MEDIA:
            return found and found["url"]
        collection = reader.schema.collections[name]
        return reader.schema.frontend_link(
            collection, target_id, reader.readable_data(collection, found.data), reader.locale
        )


def delivered(reader: Reader, collection: CollectionSchema, rows: list[Row], selection: Selection) -> list[Shaped]:
    shaper = Shaper(reader)
    items = shaper.items(collection, rows, selection)
    shaper.finish()
    return items
