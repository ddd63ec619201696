"""TypeScript types of what delivery gives, written from the same shapes as the OpenAPI document."""

import json

from cms.access.rights import Rights
from cms.discovery import replies
from cms.discovery.shapes import Shape, fields, ref
from cms.discovery.site_shapes import SiteShapes
from cms.schema.catalog import Schema

_PLAIN = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}
_HELPERS = """\
/** The reply for one item, and for a singleton, whose `data` is null while it is unpublished. */
export type One<T> = { data: T; meta: {} };

export type List<T> = { data: T[]; meta: { total?: number; nextCursor: string | null } };

/** Narrows a section to a block type. Comparing `component` cannot, since a page may use any other name too. */
export function isSection<C extends keyof Sections>(section: Section, component: C): section is Sections[C] {
  return section.component === component;
}
"""


def _comment(shape: Shape, indent: str) -> str:
    text = " ".join(shape.get("description", "").split()).replace("*/", "* /")
    return f"{indent}/** {text} */\n" if text else ""


def _object(shape: Shape, indent: str) -> str:
    inner, lines = indent + "  ", []
    for name, value in shape.get("properties", {}).items():
        key = (name if name.isidentifier() else json.dumps(name)) + ("" if name in shape.get("required", ()) else "?")
        lines.append(f"{_comment(value, inner)}{inner}{key}: {_type(value, inner)};\n")
    if "additionalProperties" in shape:
        others = _type(shape["additionalProperties"], inner)
        if not lines:
            return f"Record<string, {others}>"
        lines.append(f"{inner}[key: string]: {others};\n")
    return f"{{\n{''.join(lines)}{indent}}}" if lines else "{}"


def _type(shape: Shape, indent: str) -> str:
    if "$ref" in shape:
        return shape["$ref"].rpartition("/")[2]
    if "anyOf" in shape:
        return " | ".join(dict.fromkeys(_type(option, indent) for option in shape["anyOf"]))
    if "enum" in shape:
        return " | ".join(map(json.dumps, shape["enum"]))
    if shape.get("type") == "array":
        return f"Array<{_type(shape['items'], indent)}>"
    return _object(shape, indent) if shape.get("type") == "object" else _PLAIN.get(shape.get("type", ""), "unknown")


def build(schema: Schema, rights: Rights) -> str:
    site = SiteShapes(schema, rights, whole=True)
    named = site.delivered() | replies.DELIVERED
    named["Collections"] = fields(**{each.name: site.item(each) for each in site.readable})
    named["Sections"] = fields(**{name: ref(f"{stem}Section") for name, stem in site.block_stems.items()})
    declarations = [f"{_comment(shape, '')}export type {name} = {_type(shape, '')};\n" for name, shape in named.items()]
    head = f"// The content of the site {schema.site}, as delivery gives it. Made by GET /api/v1/types.ts.\n"
    return "\n".join([head, *declarations, _HELPERS])
