"""Carries stored data over to a changed schema, counting what that does to it."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from dataclasses import field as attribute
from typing import Any

from caching.problems import Problem
from cms.schema import scalars, values
from cms.schema.catalog import Schema
from cms.schema.fields import NESTED_TYPES, REFERENCE_TYPES, TEXT_TYPES, Field, Fields
from cms.schema.walking import blocks_in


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
    # For history: only renames apply, and nothing is dropped.
    renames_only: bool = False
    # What happened to which field: `renamed`, `converted` or `lost`.
    effects: Counter[tuple[str, str]] = attribute(default_factory=Counter)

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
            if name != old_name:
                self.effects[path, "renamed"] += 1
            if field is None:
                self.effects[path, "lost"] += 1
                if self.renames_only:
                    # Where another field takes over the name, the value stays in history beside it.
                    result[f"{name}_removed" if name in renames.values() else name] = stored
            elif (value := self._field(path, field, old_fields.get(old_name), stored)) is not None:
                result[name] = value
        return result

    def _field(self, path: str, field: Field, old: Field | None, stored: Any) -> Any:
        was_localized = (
            old.localized
            if old
            else isinstance(stored, dict) and (field.localized or field.type not in ("json", "sections"))
        )
        by_locale = stored if was_localized and isinstance(stored, dict) else {self.schema.default_locale: stored}
        if self.renames_only:
            renamed = {
                code: self._nested(field, value) if _holds_blocks(field, value) else value
                for code, value in by_locale.items()
            }
            return renamed if by_locale is stored else renamed[self.schema.default_locale]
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
            elif self.renames_only or (field.type == "sections" and not (self.before and name in self.before.blocks)):
                blocks.append(block)
            else:
                self.effects[name, "lost"] += 1
        return (blocks and ({"sections": blocks} if field.type == "sections" else blocks)) or None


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
