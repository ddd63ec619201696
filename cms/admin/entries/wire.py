"""Values as the form's script holds them. The trip there and back loses nothing.

Integers and JSON travel as text, since JavaScript's numbers would round them. A time travels with the editor's offset,
and comes back without one only if it was typed anew.
"""

from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

import orjson
from django.core.exceptions import ValidationError
from django.forms.utils import from_current_timezone
from django.utils import timezone

from caching.problems import Invalid
from cms.schema import scalars
from cms.schema.catalog import Schema
from cms.schema.fields import Field, Fields
from cms.schema.mapping import Mapper


def local_time(moment: datetime) -> str:
    with suppress(OverflowError):
        moment = timezone.localtime(moment)
    return moment.isoformat()


def typed_time(written: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(written)
        return datetime.fromisoformat(scalars.moment(from_current_timezone(moment)))
    except (TypeError, ValueError, OverflowError):
        raise Invalid("Must be a date and a time.") from None
    except ValidationError:
        raise Invalid("The clocks change then, so that time is skipped or repeated. Choose another.") from None


def _outward(field: Field, value: Any) -> Any:
    if field.type == "json":
        return orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
    if field.type == "datetime":
        return local_time(datetime.fromisoformat(value))
    return str(value) if field.type == "integer" else value


def _inward(field: Field, value: Any) -> Any:
    if field.type == "json":
        return scalars.parsed_json(scalars.text(value, 8 * scalars.MAX_TEXT_LENGTH))
    if field.type == "datetime":
        return scalars.moment(typed_time(value))
    return scalars.from_text("integer", scalars.text(value)) if field.type == "integer" else value


def to_form(schema: Schema, fields: Fields, data: dict[str, Any]) -> dict[str, Any]:
    return Mapper(schema, _outward).data(fields, data)


def from_form(schema: Schema, fields: Fields, given: dict[str, Any]) -> dict[str, Any]:
    """A patch of just the fields given."""
    if unknown := given.keys() - fields.keys():
        raise Invalid(f"There is no field {min(unknown)}.", min(unknown))
    return Mapper(schema, _inward).data({name: fields[name] for name in given}, given)


def blank(schema: Schema, fields: Fields) -> dict[str, Any]:
    """What a new entry or block starts with."""
    defaults = {name: {schema.default_locale: f.default} if f.localized else f.default for name, f in fields.items()}
    return to_form(schema, fields, defaults)


def described(fields: Fields) -> list[dict[str, Any]]:
    return [asdict(field) | {"label": field.title} for field in fields.values()]
