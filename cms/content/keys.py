"""How values are spelled in the index, so that byte order is value order and each field has a range of its own."""

from fractions import Fraction
from typing import Any

from cms.schema import scalars
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import Field

# What the key that keeps a singleton single has in place of a field's name.
NO_FIELD = ""


def of_field(collection: CollectionSchema, name: str) -> tuple[str, str]:
    """The range of a field's value keys, in all locales."""
    return f"{collection.id}.{name}.", f"{collection.id}.{name}/"


def empty(collection: CollectionSchema, field: Field, locale: str) -> str:
    """The key of items without a value. It is the lowest of the field's range."""
    return f"{collection.id}.{field.name}.{locale if field.localized else ''}|"


def end(prefix: str) -> str:
    """Above every value key that starts with a field's `empty` key."""
    return prefix + ">"


def value(prefix: str, field: Field, stored: Any) -> str:
    if stored is None:
        return prefix
    if field.type == "integer":
        return f"{prefix}={stored + 2**63:016x}"
    if field.type == "decimal":
        digits = scalars.DECIMAL_DIGITS + scalars.DECIMAL_PLACES
        return f"{prefix}={int(Fraction(stored) * 10**scalars.DECIMAL_PLACES) + 10**digits:0{digits + 1}}"
    return f"{prefix}={scalars.comparable(field.type, stored)}"


def references_to(target_id: str) -> tuple[str, str]:
    """The range of keys of everything that points at an item or asset."""
    return f">{target_id}|", f">{target_id}}}"


def reference_ending(collection: CollectionSchema, name: str) -> str:
    return f"|{collection.id}.{name}"


def reference(collection: CollectionSchema, field: Field, target_id: str) -> str:
    return f">{target_id}{reference_ending(collection, field.name)}"


def singleton(collection: CollectionSchema) -> str:
    return f"{collection.id}.{NO_FIELD}.|"


def field_name(key: str) -> str:
    return key.split(".")[1]
