"""Reaches the single values inside stored data, through lists and blocks."""

from collections.abc import Iterator
from typing import Any

from cms.schema import richtext
from cms.schema.catalog import Schema
from cms.schema.fields import NESTED_TYPES, REFERENCE_TYPES, Field

HOLDS_REFERENCES = REFERENCE_TYPES | NESTED_TYPES | {"richtext"}


def blocks_in(field: Field, value: Any) -> list[dict[str, Any]]:
    if value is None:
        return []
    return value["sections"] if field.type == "sections" else value


def leaves(
    schema: Schema, field: Field, data: dict[str, Any], locale: str | None = None
) -> Iterator[tuple[Field, Any]]:
    """Each single value under a field, with the field that holds it: in one locale, or else in all."""
    if locale is not None:
        variants = [schema.value(field, data, locale)]
    else:
        stored = data.get(field.name)
        variants = list(stored.values()) if field.localized and stored else [stored]
    for value in variants:
        if field.type in NESTED_TYPES:
            for block in blocks_in(field, value):
                if kind := schema.blocks.get(block["component"]):
                    for inner in kind.fields.values():
                        yield from leaves(schema, inner, block["data"], locale)
        elif value is not None:
            for one in value if field.many else [value]:
                yield field, one


def references(schema: Schema, field: Field, data: dict[str, Any]) -> set[richtext.Reference]:
    """The collection and id of everything that a field points at."""
    found: set[richtext.Reference] = set()
    if field.type in HOLDS_REFERENCES:
        for holder, value in leaves(schema, field, data):
            if holder.type in REFERENCE_TYPES:
                found.add((holder.target, value))
            elif holder.type == "richtext":
                found.update(richtext.links(value))
    return found
