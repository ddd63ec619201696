"""Shorthand for JSON Schema."""

from collections.abc import Iterable
from typing import Any

Shape = dict[str, Any]

ANY: Shape = {}
NULL: Shape = {"type": "null"}
TEXT: Shape = {"type": "string"}
INTEGER: Shape = {"type": "integer"}
NUMBER: Shape = {"type": "number"}
FLAG: Shape = {"type": "boolean"}
TIME: Shape = {"type": "string", "format": "date-time"}
BYTES: Shape = {"type": "string", "format": "binary"}


def ref(name: str) -> Shape:
    return {"$ref": f"#/components/schemas/{name}"}


def either(*shapes: Shape) -> Shape:
    options = [option for shape in shapes for option in (shape["anyOf"] if list(shape) == ["anyOf"] else [shape])]
    return ANY if ANY in options else options[0] if len(options) == 1 else {"anyOf": options}


def maybe(shape: Shape) -> Shape:
    return either(shape, NULL)


def one_of(values: Iterable[str]) -> Shape:
    return {"type": "string", "enum": list(values)}


def between(lowest: int, highest: int) -> Shape:
    return INTEGER | {"minimum": lowest, "maximum": highest}


def list_of(shape: Shape) -> Shape:
    return {"type": "array", "items": shape}


def map_of(shape: Shape) -> Shape:
    return {"type": "object", "additionalProperties": shape}


def noted(shape: Shape, description: str) -> Shape:
    return shape | {"description": description} if description else shape


def record(always: dict[str, Shape] | None = None, /, **optional: Shape) -> Shape:
    required = {"required": list(always)} if always else {}
    return {"type": "object", "properties": (always or {}) | optional, **required}


def fields(**always: Shape) -> Shape:
    return record(always)


def enveloped(data: Shape, **meta: Shape) -> Shape:
    return fields(data=data, meta=record(meta))


def counted(entry: Shape) -> Shape:
    return enveloped(list_of(entry), total=INTEGER)


def paged(entry: Shape) -> Shape:
    return fields(data=list_of(entry), meta=record({"nextCursor": maybe(TEXT)}, total=INTEGER))
