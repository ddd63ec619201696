"""The one stored form of each scalar type, from a JSON value or from text."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation
from typing import Any

import orjson

from caching import shapes
from caching.problems import Invalid
from cms.schema import richtext

MAX_STRING_LENGTH = 500
MAX_TEXT_LENGTH = 1_000_000
MAX_JSON_DEPTH = 32
DECIMAL_DIGITS = 30
DECIMAL_PLACES = 18
_FLOAT_DIGITS = 15
_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def text(value: Any, limit: int = MAX_TEXT_LENGTH) -> str:
    if not isinstance(value, str):
        raise Invalid("Must be text.")
    if len(value) > limit:
        raise Invalid(f"Must be at most {limit:,} characters long, not {len(value):,}.")
    if "\0" in value:
        raise Invalid("Must not contain the NUL character.")
    if not value.isascii() and _SURROGATE.search(value):
        raise Invalid("Must be valid Unicode.")
    return value


def string(value: Any) -> str:
    return text(value, MAX_STRING_LENGTH)


def slug(value: Any) -> str:
    value = unicodedata.normalize("NFC", string(value))
    if not shapes.is_slug(value):
        raise Invalid(
            f"Must be a slug: up to {shapes.MAX_SLUG_LENGTH} letters and digits, with -, _ or / between them."
        )
    return value


def integer(value: Any) -> int:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if type(value) is not int or not -(2**63) <= value < 2**63:
        raise Invalid("Must be a whole number that fits in 64 bits.")
    return value


def decimal(value: Any) -> str:
    """Stored and delivered as text, which keeps it exact."""
    try:
        number = Decimal(str(value)) if type(value) in (str, int, float, Decimal) else Decimal("NaN")
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise Invalid("Must be a decimal number, such as 19.99.")
    if isinstance(value, float) and len(number.normalize().as_tuple().digits) > _FLOAT_DIGITS:
        raise Invalid("Has more digits than a JSON number keeps exactly. Send it as a string.")
    if number.adjusted() >= DECIMAL_DIGITS or -int(number.as_tuple().exponent) > DECIMAL_PLACES:
        raise Invalid(f"Must have at most {DECIMAL_DIGITS} digits before the point and {DECIMAL_PLACES} after it.")
    return f"{number:f}"


def boolean(value: Any) -> bool:
    if type(value) is not bool:
        raise Invalid("Must be true or false.")
    return value


def day(value: Any) -> str:
    try:
        return (value if type(value) is date else date.fromisoformat(value)).isoformat()
    except (TypeError, ValueError):
        raise Invalid("Must be a date, such as 2027-01-31.") from None


def moment(value: Any) -> str:
    """ISO 8601 in UTC. A time without an offset is taken as UTC."""
    try:
        parsed = value if isinstance(value, datetime) else datetime.fromisoformat(value)
        return (parsed.astimezone(UTC).replace(tzinfo=None) if parsed.tzinfo else parsed).isoformat() + "Z"
    except (TypeError, ValueError, OverflowError):
        raise Invalid("Must be a date and time, such as 2027-01-31T09:30:00Z.") from None


def _as_postgres_keeps(number: float) -> float | int:
    """It writes exponents out and has no negative zero. Sent again, the number must not count as a change."""
    return int(Decimal(repr(number))) if abs(number) >= 1e16 and -(2**63) < number < 2**64 else number + 0.0


def json_value(value: Any, depth: int = 0) -> Any:
    if depth > MAX_JSON_DEPTH:
        raise Invalid(f"Is nested deeper than the limit of {MAX_JSON_DEPTH} levels.")
    if isinstance(value, dict):
        return {text(key): json_value(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [json_value(inner, depth + 1) for inner in value]
    if isinstance(value, str):
        return text(value)
    if type(value) is int:
        return value if -(2**63) <= value < 2**64 else integer(value)
    if type(value) is float:
        return _as_postgres_keeps(value)
    if value is None or type(value) is bool:
        return value
    raise Invalid("Must be a JSON value.")


def parsed_json(written: str) -> Any:
    try:
        return orjson.loads(written)
    except orjson.JSONDecodeError as error:
        raise Invalid(f"Is not valid JSON: {error}.") from None


def identifier(value: Any) -> str:
    if not isinstance(value, str) or not shapes.ID.fullmatch(value):
        raise Invalid("Must be an id.")
    return value


CLEANERS: dict[str, Callable[[Any], Any]] = {
    "string": string,
    "text": text,
    # Escaping can lengthen it, and what is stored must pass again, as when a revision comes back.
    "richtext": lambda value: text(richtext.sanitise(text(value))),
    "slug": slug,
    "integer": integer,
    "decimal": decimal,
    "boolean": boolean,
    "date": day,
    "datetime": moment,
    "choice": string,
    "json": json_value,
    "relation": identifier,
    "media": identifier,
}


def from_text(kind: str, written: str) -> Any:
    """Reads a value as a query string spells it."""
    if kind == "integer" and _INTEGER.fullmatch(written.strip()):
        return integer(int(written))
    return CLEANERS[kind](_BOOLEANS.get(written.lower()) if kind == "boolean" else written)


def to_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def comparable(kind: str, stored: Any) -> Any:
    """A stored value in a form that Python orders as the databases do."""
    return Decimal(stored) if kind == "decimal" else stored.removesuffix("Z") if kind == "datetime" else stored
