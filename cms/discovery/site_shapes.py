"""The shapes of one site's content, as far as one caller may see it."""

import re
from collections.abc import Iterable
from itertools import count

from cms.access.rights import FIELD_ACTIONS, Rights
from cms.discovery import shapes
from cms.discovery.shapes import ANY, TEXT, TIME, Shape, either, list_of, map_of, maybe, noted, one_of, record, ref
from cms.schema.catalog import BlockSchema, CollectionSchema, Schema
from cms.schema.fields import PAGES, Field, Fields

_SCALARS = {
    "integer": shapes.INTEGER,
    "boolean": shapes.FLAG,
    "date": TEXT | {"format": "date"},
    "datetime": TIME,
    "json": ANY,
}
_HINTS = {"decimal": "An exact decimal, as text.", "richtext": "Sanitised HTML."}
_TIMES = {"createdAt": TIME, "updatedAt": TIME, "publishedAt": noted(maybe(TIME), "Null only in a preview.")}
_SOURCE = record({"collection": TEXT}, limit=ANY, orderBy=ANY, filter=ANY, fields=ANY)


def _stems(names: Iterable[str]) -> dict[str, str]:
    """A distinct name in PascalCase for each."""
    stems: dict[str, str] = {}
    for name in names:
        stem = "".join(word[:1].upper() + word[1:] for word in re.split("[^A-Za-z0-9]", name))
        taken = set(stems.values())
        stems[name] = next(each for n in count(1) if (each := f"{stem}_{n}".removesuffix("_1")) not in taken)
    return stems


class SiteShapes:
    """A collection's shapes end in Item and Data, and a block type's in Block, Section and Stored.

    No fixed name may end in one of those. With `whole`, items have every field, as they do without `fields`.
    """

    def __init__(self, schema: Schema, rights: Rights, *, whole: bool = False) -> None:
        self.schema, self.rights, self.whole = schema, rights, whole
        known = {
            name: each for name, each in schema.collections.items() if self.fields(each, *FIELD_ACTIONS) is not None
        }
        self.pages = known.pop(PAGES, None)
        self.collections = list(known.values())
        self.readable = [each for each in self.collections if self.may(each, "read")]
        self.stems = _stems(known)
        self.block_stems = _stems(schema.blocks)

    def may(self, collection: CollectionSchema, action: str) -> bool:
        return self.rights.rule(collection.name, action) is not None

    def fields(self, collection: CollectionSchema, *actions: str) -> Fields | None:
        """Those that any of the actions allows, or `None` if the caller may do none of them."""
        rules = [rule for action in actions if (rule := self.rights.rule(collection.name, action))]
        allowed = {name: field for name, field in collection.fields.items() if any(r.allows(name) for r in rules)}
        return allowed if rules else None

    def item(self, collection: CollectionSchema) -> Shape:
        return ref(f"{self.stems[collection.name]}Item")

    def data(self, collection: CollectionSchema) -> Shape:
        return ref(f"{self.stems[collection.name]}Data")

    def _blocks(self, field: Field, ending: str) -> Shape:
        names = [name for name in field.components or self.schema.blocks if name in self.block_stems]
        return list_of(either(*(ref(self.block_stems[name] + ending) for name in names)) if names else ANY)

    def _scalar(self, field: Field) -> Shape:
        return one_of(field.choices) if field.choices else _SCALARS.get(field.type, TEXT)

    def _delivered(self, field: Field) -> Shape:
        if field.type == "blocks":
            return self._blocks(field, "Block")
        if field.type == "sections":
            return maybe(shapes.fields(sections=list_of(map_of(ANY))))
        shape = maybe(ref("Asset")) if field.type == "media" else self._scalar(field)
        if field.type == "relation":
            target = self.schema.collections[field.collection]
            expanded = ref("PageSummary") if target.name == PAGES else self.may(target, "read") and self.item(target)
            shape = either(TEXT, expanded, shapes.NULL) if expanded else maybe(TEXT)
        return list_of(shape) if field.many else maybe(shape)

    def _stored(self, field: Field) -> Shape:
        if field.type == "sections":
            section = record({"component": TEXT}, id=TEXT, data=map_of(ANY), styleConfig=map_of(ANY), source=_SOURCE)
            return maybe(record(sections=list_of(section)))
        shape = self._blocks(field, "Stored") if field.type == "blocks" else self._scalar(field)
        shape = list_of(shape) if field.many else shape
        by_locale = [record(**dict.fromkeys(self.schema.locales, maybe(shape)))]
        return either(shape, *(by_locale if field.localized else ()), shapes.NULL)

    def delivered_fields(self, fields: Fields) -> dict[str, Shape]:
        return {name: noted(self._delivered(field), _about(field)) for name, field in fields.items()}

    def stored_fields(self, collection: CollectionSchema) -> dict[str, Shape]:
        return self._stored_fields(self.fields(collection, *FIELD_ACTIONS) or {})

    def _stored_fields(self, fields: Fields) -> dict[str, Shape]:
        return {name: noted(self._stored(field), _about(field)) for name, field in fields.items()}

    def _item(self, fields: Fields, **optional: Shape) -> Shape:
        own = self.delivered_fields(fields) | _TIMES
        return record({"id": TEXT} | own, **optional) if self.whole else record({"id": TEXT}, **own, **optional)

    def _block(self, block: BlockSchema) -> dict[str, Shape]:
        stem, own = self.block_stems[block.name], self.delivered_fields(block.fields)
        head = {"id": TEXT, "component": one_of([block.name])}
        # A section's source takes the place of a field of that name.
        items = {"items": either(own["items"], list_of(ref("Item")))} if "items" in own else {}
        sourced = record(own | items) if items else record(own, items=list_of(ref("Item")))
        return {
            f"{stem}Block": noted(record(head | {"data": record(own)}), block.label),
            f"{stem}Section": record(head | {"styleConfig": map_of(ANY), "data": sourced}),
        }

    def _page(self) -> dict[str, Shape]:
        readable = (self.pages and self.fields(self.pages, "read")) or {}
        about = {name: field for name, field in readable.items() if field.type != "sections"}
        layout = self.delivered_fields({name: field for name, field in readable.items() if name not in about})
        free = shapes.fields(
            id=TEXT,
            component=TEXT | ({"not": one_of(self.schema.blocks)} if self.schema.blocks else {}),
            styleConfig=map_of(ANY),
            data=map_of(ANY),
        )
        typed = [ref(f"{stem}Section") for stem in self.block_stems.values()]
        page = record({"id": TEXT, **self.delivered_fields(about), **_TIMES, "locale": ref("Locale")})
        return {
            "PageSummary": self._item(about, **layout),
            "SectionOfAnyComponent": noted(free, "A section whose component is no block type."),
            "Section": either(*typed, ref("SectionOfAnyComponent")),
            "Page": shapes.fields(page=page, sections=list_of(ref("Section"))),
        }

    def delivered(self) -> dict[str, Shape]:
        """The named shapes in delivery's replies."""
        named = {
            "Locale": one_of(self.schema.locales),
            "Item": noted(record({"id": TEXT}) | {"additionalProperties": ANY}, "An item of any collection."),
        }
        for collection in self.readable:
            shape = self._item(self.fields(collection, "read") or {})
            named[f"{self.stems[collection.name]}Item"] = noted(shape, collection.label)
        for block in self.schema.blocks.values():
            named |= self._block(block)
        return named | self._page()

    def stored(self) -> dict[str, Shape]:
        """The named shapes of content as it is written, with every locale."""
        named = {f"{self.stems[each.name]}Data": record(**self.stored_fields(each)) for each in self.collections}
        for name, block in self.schema.blocks.items():
            data = record(**self._stored_fields(block.fields))
            named[f"{self.block_stems[name]}Stored"] = record({"component": one_of([name])}, id=TEXT, data=data)
        return named


def _about(field: Field) -> str:
    relation = field.type == "relation" and "An id, until `fields` expands it."
    notes = [field.help, _HINTS.get(field.type), relation, field.required and "Required."]
    return " ".join(note for note in notes if note)
