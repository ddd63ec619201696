"""Three-way merge of stored data: by field, by locale, and inside blocks by block id."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from hashlib import blake2s
from typing import Any, NamedTuple

import orjson

from cms.content.rows import same
from cms.schema.catalog import Schema
from cms.schema.fields import NESTED_TYPES, Field, Fields, label_for
from cms.schema.walking import blocks_in

_ORDER = Field("order", "string", many=True)
_SECTION_PARTS = {"data": "Content", "source": "Source", "styleConfig": "Style"}


class Sides(NamedTuple):
    base: Any
    mine: Any
    theirs: Any

    def map(self, change: Callable[[Any], Any]) -> "Sides":
        return Sides(*map(change, self))

    def at(self, key: str) -> "Sides":
        return self.map(lambda held: (held or {}).get(key))


@dataclass(frozen=True)
class Clash:
    # Covers their value, so that a choice lapses if they change it again.
    key: str
    label: str
    field: Field
    mine: Any
    theirs: Any


@dataclass(frozen=True)
class _Place:
    path: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()

    def into(self, step: str, label: str) -> "_Place":
        return _Place((*self.path, step), (*self.labels, label))


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if value is not None}


class Merge:
    """`choices` maps the key of a clash to `mine` or `theirs`. Those that it does not settle gather in `clashes`."""

    def __init__(self, schema: Schema, choices: Mapping[str, str]) -> None:
        self.schema = schema
        self.choices = choices
        self.clashes: list[Clash] = []

    def data(self, fields: Fields, sides: Sides) -> dict[str, Any]:
        return self._fields(fields, sides, _Place())

    def _fields(self, fields: Fields, sides: Sides, place: _Place) -> dict[str, Any]:
        return _filled({name: self._field(f, sides.at(name), place.into(name, f.title)) for name, f in fields.items()})

    def _field(self, field: Field, sides: Sides, place: _Place) -> Any:
        if not field.localized:
            return self._value(field, sides, place)
        locales = self.schema.locales
        places = {code: place.into(code, code) if len(locales) > 1 else place for code in locales}
        return _filled({code: self._value(field, sides.at(code), places[code]) for code in locales}) or None

    def _value(self, field: Field, sides: Sides, place: _Place) -> Any:
        if field.type not in NESTED_TYPES:
            return self._pick(field, sides, place)
        blocks = self._blocks(field, sides.map(lambda value: {b["id"]: b for b in blocks_in(field, value)}), place)
        return (blocks and ({"sections": blocks} if field.type == "sections" else blocks)) or None

    def _pick(self, field: Field, sides: Sides, place: _Place, shown: Callable[[Any], Any] = lambda v: v) -> Any:
        if same(sides.base, sides.mine):
            return sides.theirs
        if same(sides.base, sides.theirs) or same(sides.mine, sides.theirs):
            return sides.mine
        key = blake2s(orjson.dumps([place.path, sides.theirs], option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()
        if key not in self.choices:
            self.clashes.append(Clash(key, " › ".join(place.labels), field, shown(sides.mine), shown(sides.theirs)))
        return sides.theirs if self.choices.get(key) == "theirs" else sides.mine

    def _blocks(self, field: Field, by_id: Sides, place: _Place) -> list[dict[str, Any]]:
        known = by_id.base | by_id.theirs | by_id.mine
        labels = {key: self._label(block) for key, block in known.items()}
        kept = _filled({key: self._block(field, by_id.at(key), place.into(key, labels[key])) for key in known})
        shared = by_id.map(lambda side: [key for key in side if all(key in other for other in by_id)])
        order = list(self._pick(_ORDER, shared, place.into("", "Order"), lambda keys: [labels[key] for key in keys]))
        for side in (by_id.mine, by_id.theirs):
            position = 0
            for key in side:
                if key not in order:
                    order.insert(position, key)
                position = order.index(key) + 1
        return [kept[key] for key in order if key in kept]

    def _label(self, block: dict[str, Any]) -> str:
        kind = self.schema.blocks.get(block["component"])
        return kind.label if kind else label_for(block["component"])

    def _block(self, field: Field, sides: Sides, place: _Place) -> dict[str, Any] | None:
        if None in sides or len(set(sides.at("component"))) > 1:
            return self._pick(replace(field, type="blocks"), sides, place, lambda block: block and [block])
        kind = self.schema.blocks.get(sides.mine["component"])
        parts = {
            name: self._fields(kind.fields, sides.at(name), place)
            if kind and name == "data"
            else self._pick(Field(name, "json"), sides.at(name), place.into(name, label))
            for name, label in _SECTION_PARTS.items()
        }
        return _filled(sides.mine | parts)
