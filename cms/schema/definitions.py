"""The shapes in which sites, collections, block types and their fields are defined."""

import re
from contextlib import suppress
from typing import Any

import re2
from rest_framework import serializers

from caching import shapes
from caching.problems import Invalid
from cms.schema import constraints, scalars, values
from cms.schema.catalog import URL_PLACEHOLDER, Schema
from cms.schema.fields import INDEXABLE_TYPES, REFERENCE_TYPES, SYSTEM_FIELDS, TEXT_TYPES, TYPES, Field
from cms.validation import Strict, named

MAX_FIELDS = 200
BOUNDED_BY_VALUE = {"integer", "decimal", "date", "datetime"}
OPTION_TYPES = {
    "unique": INDEXABLE_TYPES,
    "indexed": INDEXABLE_TYPES | REFERENCE_TYPES,
    "searchable": TEXT_TYPES | {"choice", "blocks"},
    "many": (INDEXABLE_TYPES - {"boolean"}) | REFERENCE_TYPES,
    "collection": {"relation"},
    "choices": {"choice"},
    "components": {"blocks"},
    "pattern": TEXT_TYPES,
    "min": BOUNDED_BY_VALUE | TEXT_TYPES | {"blocks"},
    "max": BOUNDED_BY_VALUE | TEXT_TYPES | {"blocks"},
    "default": set(TYPES) - REFERENCE_TYPES - {"blocks"},
}
NOT_IN_BLOCKS = ("unique", "indexed", "searchable")
# RE2 would write each bad pattern to standard error.
_QUIET = re2.Options()
_QUIET.log_errors = False
_ORIGIN = re.compile(r"https?://[A-Za-z0-9.\[\]:-]+")
_ADDRESS = re.compile(r"https?://[^\s/?#<>\"]+[^\s<>\"]*")


def _text(limit: int = 200) -> serializers.CharField:
    return serializers.CharField(max_length=limit, required=False, allow_blank=True)


def _flag() -> serializers.BooleanField:
    return serializers.BooleanField(required=False)


def _names(limit: int) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(max_length=200), required=False, max_length=limit)


class FieldDefinition(Strict):
    name = named(shapes.FIELD_NAME, "letters, digits and underscores, starting with a letter")
    type = serializers.ChoiceField(TYPES)
    label_ = _text()
    help = _text(1000)
    required_ = _flag()
    unique = _flag()
    indexed = _flag()
    searchable = _flag()
    localized = _flag()
    many_ = _flag()
    collection = _text(63)
    choices = _names(1000)
    components = _names(200)
    default_ = serializers.JSONField(required=False, allow_null=True)
    min = serializers.JSONField(required=False, allow_null=True)
    max = serializers.JSONField(required=False, allow_null=True)
    pattern = _text(500)
    renamedFrom = serializers.CharField(max_length=63, required=False, allow_blank=True, write_only=True)


class BlockTypeDefinition(Strict):
    name = named(values.COMPONENT_NAME, "letters, digits, dots, dashes and underscores, starting with a letter")
    label_ = _text()
    fields_ = serializers.ListField(child=FieldDefinition(), max_length=MAX_FIELDS, default=list)


class CollectionDefinition(BlockTypeDefinition):
    name = named(shapes.COLLECTION_NAME, "lower-case letters, digits and underscores, starting with a letter")
    public = _flag()
    singleton = _flag()
    urlPattern = _text(500)


class LocaleDefinition(Strict):
    code = named(shapes.LOCALE, "a language tag such as en or pt-BR")
    fallback = serializers.CharField(max_length=35, required=False, allow_blank=True, allow_null=True)


class SiteSettings(Strict):
    id = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=200, required=False)
    frontendUrl = named(_ADDRESS, "an http or https address", max_length=500, required=False, allow_blank=True)
    previewUrl = named(_ADDRESS, "an http or https address", max_length=500, required=False, allow_blank=True)
    pageUrlPattern = serializers.CharField(max_length=500, required=False)
    corsOrigins = serializers.ListField(
        child=named(_ORIGIN, "an origin such as https://example.com", max_length=300), required=False, max_length=50
    )
    locales = serializers.ListField(child=LocaleDefinition(), required=False, min_length=1, max_length=100)


def stored_locales(locales: list[dict[str, Any]]) -> list[dict[str, str]]:
    codes = [locale["code"] for locale in locales]
    for n, locale in enumerate(locales):
        if codes.index(locale["code"]) != n:
            raise Invalid(f"The locale {locale['code']} is listed twice.", f"locales.{n}.code")
        if locale.get("fallback") and locale["fallback"] not in set(codes) - {locale["code"]}:
            raise Invalid("Must be another of the site's locales.", f"locales.{n}.fallback")
    return [{key: value for key, value in locale.items() if value} for locale in locales]


def stored_fields(
    schema: Schema, definitions: list[dict[str, Any]], *, collection: str = "", block: str = ""
) -> list[dict[str, Any]]:
    """Checks the fields of the named collection or block type, and leaves out options that have no effect."""
    names = [definition["name"] for definition in definitions]

    def stored(position: str, definition: dict[str, Any]) -> dict[str, Any]:
        if names.index(definition["name"]) != int(position.removeprefix("fields.")):
            raise Invalid(f"There are two fields named {definition['name']}.", "name")
        return _stored_field(schema, definition, collection, block)

    return list(values.each(((f"fields.{n}", each) for n, each in enumerate(definitions)), stored).values())


def _stored_field(schema: Schema, definition: dict[str, Any], collection: str, block: str) -> dict[str, Any]:
    kind = definition["type"]
    given = {key: value for key, value in definition.items() if key != "renamedFrom" and value is not None}
    options = {
        key: value for key, value in given.items() if value or (key in ("default", "min", "max") and value != "")
    }
    if collection and (kind == "slug" or (definition["name"], kind) == ("slug", "string")) and not options.get("many"):
        options["unique"] = given.get("unique", True)
    if collection and definition["name"] in SYSTEM_FIELDS:
        raise Invalid(f"Every item has {definition['name']} already. Choose another name.", "name")
    for option, kinds in OPTION_TYPES.items():
        if option in options and kind not in kinds:
            raise Invalid(f"Does not apply to fields of type {kind}, only to {', '.join(sorted(kinds))}.", option)
    for option in NOT_IN_BLOCKS if block else ():
        if option in options:
            raise Invalid("Does not apply to the fields of a block.", option)
    if kind == "relation" and options.get("collection") not in {*schema.collections, collection or None} - {None}:
        raise Invalid("Must name a collection of this site.", "collection")
    if kind == "choice" and not options.get("choices"):
        raise Invalid("A choice field needs choices.", "choices")
    if unknown := set(options.get("components", ())) - {*schema.blocks, block}:
        raise Invalid(f"There is no block type {min(unknown)}.", "components")
    if "pattern" in options and not _compiles(options["pattern"]):
        raise Invalid("Must be a regular expression, without look-arounds or back-references.", "pattern")
    bound = scalars.CLEANERS[kind if kind in BOUNDED_BY_VALUE else "integer"]
    options |= values.each(
        ((key, options[key]) for key in ("min", "max") if key in options), lambda _, value: bound(value)
    )
    if "min" in options and "max" in options:
        values.each([("max", options["max"])], lambda _, top: _require_order(kind, options["min"], top))
    if "default" in options:
        options |= values.each(
            [("default", options["default"])], lambda _, value: _default(schema, Field.of(options), value)
        )
    return options


def _compiles(pattern: str) -> bool:
    with suppress(re2.error):
        return bool(re2.compile(pattern, _QUIET))
    return False


def _require_order(kind: str, low: Any, high: Any) -> None:
    if scalars.comparable(kind, low) > scalars.comparable(kind, high):
        raise Invalid("Must not be less than min.")


def _default(schema: Schema, field: Field, given: Any) -> Any:
    if field.localized and isinstance(given, dict):
        raise Invalid("Must be a single value, which the default locale gets.")
    value = values.clean(schema, field, given)
    for one in (value or []) if field.many else [value]:
        constraints.check_scalar(field, one)
    return value


def check_url_pattern(pattern: str, field_names: set[str], path: str) -> None:
    if pattern and (not pattern.startswith("/") or pattern.startswith(("//", "/\\"))):
        raise Invalid("Must be a path, such as /blog/{slug}.", path)
    if unknown := set(URL_PLACEHOLDER.findall(pattern)) - {"id", "slug", "locale", *field_names}:
        raise Invalid(f"There is no field {min(unknown)}.", path)
