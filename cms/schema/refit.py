"""Carries stored data over to a changed schema, counting what that does to it."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from dataclasses import field as attribute
from functools import cached_property
from typing import Any

from caching import shapes
from caching.problems import Problem
from cms.schema import scalars, values
from cms.schema.catalog import Schema
from cms.schema.fields import NESTED_TYPES, REFERENCE_TYPES, TEXT_TYPES, Field, Fields
from cms.schema.walking import blocks_in

# JSON such as {"en": 1} looks just like translations. Where the schema no longer tells which of the two a value in
# history is, it is kept as {_IS_TRANSLATED: true or false, "value": ...}.
_IS_TRANSLATED = "lumibase:translated"


def storage_of(field: Field) -> tuple[Any, ...]:
    """Fields that agree in this store their values alike."""
    return field.type, field.many, field.localized, field.collection


@dataclass
class Refit:
    """`before` is the schema that the data was written under; without it every value is checked."""

    schema: Schema
    before: Schema | None = None
    # For each collection or block type (the latter as `block:{name}`), old field names to new ones.
    renames: dict[str, dict[str, str]] = attribute(default_factory=dict)
    # For history: renames apply, and no value is converted or dropped.
    renames_only: bool = False
    # What happened to which field: `renamed`, `converted` or `lost`.
    effects: Counter[tuple[str, str]] = attribute(default_factory=Counter)

    @cached_property
    def touches_history(self) -> bool:
        """Whether revisions would be misread under the new schema, unless they are carried over too."""
        return any(self.renames.values()) or _json_fields(self.before or self.schema) != _json_fields(self.schema)

    def item(self, collection: str, data: dict[str, Any]) -> dict[str, Any]:
        old = self.before.collections[collection].fields if self.before else {}
        return self._fields(collection, self.schema.collections[collection].fields, old, data)

    def _fields(self, owner: str, fields: Fields, old_fields: Fields, data: dict[str, Any]) -> dict[str, Any]:
        renames = self.renames.get(owner, {})
        result: dict[str, Any] = {}
        for old_name, stored in data.items():
            if stored is None:
                # Only the data of a section without a block type can hold null.
                continue
            name = renames.get(old_name, old_name)
            field = None if old_name not in renames and name in renames.values() else fields.get(name)
            path = f"{owner.removeprefix('block:')}.{old_name}"
            old = old_fields.get(old_name)
            if name != old_name:
                self.effects[path, "renamed"] += 1
            if field is None:
                self.effects[path, "lost"] += 1
                if self.renames_only:
                    # Where another field takes over the name, the value stays in history beside it.
                    result[f"{name}_removed" if name in renames.values() else name] = _marked(old, None, stored)
            elif self.renames_only:
                result[name] = _marked(old, field, self._renamed_inside(field, old, stored))
            elif (value := self._field(path, field, old, stored)) is not None:
                result[name] = value
        return result

    def _renamed_inside(self, field: Field, old: Field | None, stored: Any) -> Any:
        def renamed(value: Any) -> Any:
            return self._nested(field, value) if _holds_blocks(field, value) else value

        translated, held = _unmarked(old or field, stored)
        held = {code: renamed(value) for code, value in held.items()} if translated else renamed(held)
        return stored | {"value": held} if _is_marked(stored) else held

    def _field(self, path: str, field: Field, old: Field | None, stored: Any) -> Any:
        translated, stored = (old.localized, stored) if old else _unmarked(field, stored)
        by_locale = stored if translated and isinstance(stored, dict) else {self.schema.default_locale: stored}
        kept = self.schema.locales if field.localized else [self.schema.default_locale]
        unchanged = old is not None and storage_of(old) == storage_of(field)
        fitted = {code: self._value(field, old, value, unchanged) for code, value in by_locale.items() if code in kept}
        fitted = {code: value for code, value in fitted.items() if value is not None}
        if len(fitted) < len(by_locale):
            self.effects[path, "lost"] += 1
        elif not unchanged and (old is not None or fitted != by_locale):
            self.effects[path, "converted"] += 1
        return (fitted or None) if field.localized else fitted.get(self.schema.default_locale)

    def _value(self, field: Field, old: Field | None, value: Any, unchanged: bool) -> Any:
        if field.type in NESTED_TYPES:
            # What only looks like blocks was never checked against their types.
            refit = self if old and old.type in NESTED_TYPES else replace(self, before=None)
            return refit._nested(field, value) if _holds_blocks(field, value) else None
        if unchanged:
            return value
        if field.type in REFERENCE_TYPES and old and old.target != field.target:
            return None
        parts = value if isinstance(value, list) and field.type != "json" else [value]
        converted = [_convert(field, part) for part in parts if part is not None]
        if None in converted or (len(converted) != 1 and not field.many):
            return None
        return (converted or None) if field.many else converted[0]

    def _nested(self, field: Field, value: Any) -> Any:
        blocks = []
        for block in blocks_in(field, value):
            name = block["component"]
            if kind := self.schema.blocks.get(name):
                old = self.before.blocks.get(name) if self.before else None
                data = self._fields(f"block:{name}", kind.fields, old.fields if old else {}, block["data"])
                blocks.append(block | {"data": data})
            elif self.renames_only or (field.type == "sections" and self.before and name not in self.before.blocks):
                blocks.append(block)
            elif field.type == "sections" and not self.before:
                # History may have marked its values while it had a block type.
                data = {key: held["value"] if _is_marked(held) else held for key, held in block["data"].items()}
                blocks.append(block | {"data": data})
            else:
                self.effects[name, "lost"] += 1
        return (blocks and ({"sections": blocks} if field.type == "sections" else blocks)) or None


def _json_fields(schema: Schema) -> set[tuple[str, str, bool]]:
    return {
        (owner, name, field.localized)
        for owner, fields in schema.fields_by_owner.items()
        for name, field in fields.items()
        if field.type == "json"
    }


def _could_be_translations(value: Any) -> bool:
    return isinstance(value, dict) and bool(value) and all(map(shapes.LOCALE.fullmatch, value))


def _is_marked(stored: Any) -> bool:
    return isinstance(stored, dict) and stored.keys() == {_IS_TRANSLATED, "value"}


def _unmarked(field: Field, stored: Any) -> tuple[bool, Any]:
    """Whether a value from an earlier time is held by locale, and that value."""
    if _is_marked(stored) and (stored[_IS_TRANSLATED] is False or _could_be_translations(stored["value"])):
        return bool(stored[_IS_TRANSLATED]), stored["value"]
    return _could_be_translations(stored) and (field.localized or field.type != "json"), stored


def _marked(old: Field | None, new: Field | None, stored: Any) -> Any:
    """The value in a form that reads the same under `new`, or under any later field of its name, as under `old`."""
    if old is None or not _could_be_translations(stored):
        return stored
    translated, _ = _unmarked(old, stored)
    misread = _unmarked(new, stored)[0] != translated if new else old.type == "json"
    return {_IS_TRANSLATED: translated, "value": stored} if misread else stored


def _holds_blocks(field: Field, value: Any) -> bool:
    blocks = value.get("sections") if field.type == "sections" and isinstance(value, dict) else value
    return (
        field.type in NESTED_TYPES
        and isinstance(blocks, list)
        and all(
            isinstance(block, dict)
            and isinstance(block.get("data"), dict)
            and isinstance(block.get("id"), str)
            and values.COMPONENT_NAME.fullmatch(str(block.get("component")))
            for block in blocks
        )
    )


def _convert(field: Field, value: Any) -> Any:
    attempts: list[Callable[[], Any]] = [lambda: scalars.CLEANERS[field.type](value)]
    if field.type in TEXT_TYPES or not isinstance(value, dict | list):
        attempts.append(lambda: scalars.from_text(field.type, scalars.to_text(value)))
    for attempt in attempts:
        with suppress(Problem):
            converted = attempt()
            if not field.choices or converted in field.choices:
                return converted
    return None


def fitted(schema: Schema, collection: str, data: dict[str, Any]) -> dict[str, Any]:
    """What the current schema can hold of data from an earlier time, such as a revision."""
    return Refit(schema).item(collection, data)
