"""Role rules on `_media`, as conditions on assets. What a rule cannot express for them matches none."""

from functools import reduce
from operator import and_, or_
from typing import Any

from django.db.models import Q
from django.db.models.functions import Left
from django.db.models.lookups import Exact

from caching.problems import Invalid
from cms.access.rights import Rights
from cms.query.spec import MAX_FILTER_DEPTH
from cms.schema.fields import MEDIA
from cms.schema.values import each

# `file` stands for the bytes, and for all that follows from them.
FIELDS = ("file", "alt", "focus", "private")
_COLUMNS = {"id": "id", "key": "key", "contentType": "content_type", "createdBy": "created_by", "private": "private"}
_MAX_VALUES = 500
EVERY = ~Q(pk__in=[])
NONE = Q(pk__in=[])


def starting_with(column: str, prefix: str) -> Q:
    """Not LIKE, which ignores case on SQLite."""
    return Q(Exact(Left(column, len(prefix)), prefix)) if prefix else EVERY


def _test(name: str, operator: str, given: Any) -> Q:
    column, values = _COLUMNS[name], given if operator in ("_in", "_nin") else [given]
    kind, expected = (bool, "true or false") if name == "private" else (str, "text")
    if not isinstance(values, list) or len(values) > _MAX_VALUES:
        raise Invalid(f"Must be a list of up to {_MAX_VALUES} values.")
    if not all(isinstance(value, kind) and "\0" not in str(value) for value in values):
        raise Invalid(f"Must be {expected}.")
    if operator in ("_eq", "_in"):
        return Q(**{f"{column}__in": values})
    if operator in ("_neq", "_nin"):
        return ~Q(**{f"{column}__in": values})
    if operator == "_starts_with" and kind is str:
        return starting_with(column, given)
    raise Invalid("Media can be filtered with _eq, _neq, _in, _nin and _starts_with.")


def _part(name: str, given: Any, depth: int) -> Q:
    if name in ("_and", "_or"):
        if not isinstance(given, list) or len(given) > _MAX_VALUES // 10:
            raise Invalid(f"Must be a list of up to {_MAX_VALUES // 10} filters.")
        parts = each(enumerate(given), lambda _, part: _condition(part, depth + 1)).values()
        return reduce(and_, parts, EVERY) if name == "_and" else reduce(or_, parts, NONE)
    if name not in _COLUMNS:
        raise Invalid(f"Media can be filtered on {', '.join(_COLUMNS)}.")
    tests = given if isinstance(given, dict) else {"_eq": given}
    return reduce(and_, each(tests.items(), lambda operator, value: _test(name, operator, value)).values(), EVERY)


def _condition(given: Any, depth: int = 0) -> Q:
    if not isinstance(given, dict) or depth > MAX_FILTER_DEPTH:
        raise Invalid(f"Must be an object of fields and their conditions, at most {MAX_FILTER_DEPTH} levels deep.")
    return reduce(and_, each(given.items(), lambda name, value: _part(name, value, depth)).values(), EVERY)


def check(permission: dict[str, Any]) -> None:
    if unknown := set(permission.get("fields") or ()) - set(FIELDS):
        raise Invalid(f"There is no field {min(unknown)}. Media has {', '.join(FIELDS)}.", "fields")
    each([("filter", permission.get("filter") or {})], lambda _, given: _condition(given))


def permitted(rights: Rights, action: str) -> Q:
    """The assets that the rights allow the action on. There is nothing to read of an asset without its `file`."""
    rule = rights.rule(MEDIA, action)
    if rule is None or (action == "read" and not rule.allows("file")):
        return NONE
    try:
        return _condition(rule.filter or {})
    except Invalid:
        return NONE
