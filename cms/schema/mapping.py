"""Rewrites each single value of an entry, through locales, lists and blocks."""

from collections.abc import Callable
from typing import Any

from cms.schema.catalog import Schema
from cms.schema.fields import Field, Fields
from cms.schema.values import MAX_BLOCK_DEPTH, each

_LOOSE = Field("loose", "json")


class Mapper:
    """The result names every field and locale, with `None` for empty ones: as a patch, it also clears them.

    A value of the wrong shape is passed on as it is, for `values.merge` to refuse.
    """

    def __init__(self, schema: Schema, convert: Callable[[Field, Any], Any] = lambda _, value: value) -> None:
        self.schema = schema
        self.convert = convert

    def data(self, fields: Fields, data: dict[str, Any], depth: int = 0) -> dict[str, Any]:
        return each(((name, data.get(name)) for name in fields), lambda name, v: self._field(fields[name], v, depth))

    def _field(self, field: Field, value: Any, depth: int) -> Any:
        if not field.localized or not isinstance(value, dict | None):
            return self._value(field, value, depth)
        by_locale = dict.fromkeys(self.schema.locales) | (value or {})
        return each(by_locale.items(), lambda _, one: self._value(field, one, depth))

    def _value(self, field: Field, value: Any, depth: int) -> Any:
        if value is None:
            return None
        if field.type == "sections":
            return each(value.items(), lambda _, v: self._blocks(v, depth)) if isinstance(value, dict) else value
        if field.type == "blocks":
            return self._blocks(value, depth)
        if field.many and isinstance(value, list):
            filled = (pair for pair in enumerate(value) if pair[1] is not None)
            return list(each(filled, lambda _, one: self.convert(field, one)).values())
        return self.convert(field, value)

    def _blocks(self, blocks: Any, depth: int) -> Any:
        if not isinstance(blocks, list) or depth > MAX_BLOCK_DEPTH:
            return blocks
        return list(each(enumerate(blocks), lambda _, block: self._block(block, depth + 1)).values())

    def _block(self, block: Any, depth: int) -> Any:
        if not isinstance(block, dict):
            return block
        kind = self.schema.blocks.get(str(block.get("component")))

        def part(key: str, given: Any) -> Any:
            if not isinstance(given, dict):
                return given
            if key == "data" and kind:
                return given | self.data(kind.fields, given, depth)
            return each(given.items(), lambda _, value: self.convert(_LOOSE, value))

        return each(block.items(), part)
