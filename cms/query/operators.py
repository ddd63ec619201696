"""One operator on one field, as SQL. A many-valued field matches when any of its values does."""

from collections.abc import Callable
from typing import Any

from django.utils import timezone

from caching.problems import Invalid
from cms.access.rights import NOW
from cms.content import keys
from cms.query import dialect
from cms.query.scopes import Scope
from cms.schema import scalars
from cms.schema.fields import INDEXABLE_TYPES, REFERENCE_TYPES, TEXT_TYPES, Field

MAX_LISTED_VALUES = 200
_NEGATIONS = {"_neq": "_eq", "_nin": "_in"}
_COMPARISONS = {"_eq": "=", "_lt": "<", "_lte": "<=", "_gt": ">", "_gte": ">="}
_ON_TEXT = ("_contains", "_icontains", "_starts_with", "_ends_with")
OPERATORS = (*_COMPARISONS, *_NEGATIONS, "_in", "_between", "_null", "_nnull", *_ON_TEXT)
_ORDERED_TYPES = (INDEXABLE_TYPES | TEXT_TYPES) - {"boolean"}
_LAST_CHARACTER = "\U0010ffff"


def as_list(given: Any) -> list[Any]:
    """A query string spells a list with commas, or as `[0]`, `[1]`…"""
    if isinstance(given, dict) and all(key.isdecimal() for key in given):
        return list(given.values())
    if isinstance(given, str):
        return given.split(",") if given else []
    if not isinstance(given, list):
        raise Invalid("Must be a list.")
    return given


def read_operand(scope: Scope, field: Field, given: Any) -> Any:
    if given == NOW and field.type in ("date", "datetime"):
        scope.view.depends_on_time = True
        given = timezone.now() if field.type == "datetime" else timezone.now().date()
    # Text and ids are compared as they are: one that could not be stored just matches nothing.
    if field.type in TEXT_TYPES | REFERENCE_TYPES | {"choice"}:
        return scalars.text(given)
    return scalars.from_text(field.type, given) if isinstance(given, str) else scalars.CLEANERS[field.type](given)


def condition(scope: Scope, field: Field, operator: str, given: Any) -> str:
    if operator not in OPERATORS:
        raise Invalid(f"There is no operator {operator}. The operators are {', '.join(OPERATORS)}.")
    if operator in _NEGATIONS:
        return f"({condition(scope, field, _NEGATIONS[operator], given)}) IS NOT TRUE"
    if operator == "_eq" and given is None:
        operator, given = "_null", True
    if operator in ("_null", "_nnull"):
        wants_empty = read_operand(scope, Field(operator, "boolean"), given) == (operator == "_null")
        if wants_empty and field.keyed and not field.many and scope.indexed:
            return _through_index(scope, field, "_eq", [None])
        return f"{dialect.presence(scope.alias, field, scope.view.chain)} IS {'' if wants_empty else 'NOT '}NULL"
    if operator == "_contains" and field.many and field.type not in TEXT_TYPES:
        operator = "_eq"
    _require_applies(field, operator)
    operands = as_list(given) if operator in ("_in", "_between") else [given]
    if len(operands) > MAX_LISTED_VALUES:
        raise Invalid(f"Lists more than the limit of {MAX_LISTED_VALUES} values.")
    if operator == "_between" and len(operands) != 2:
        raise Invalid("Must be two values: the lowest and the highest.")
    values = [read_operand(scope, field, each) for each in operands]
    if not values:
        return "FALSE"
    return _through_index(scope, field, operator, values) or _through_data(scope, field, operator, values)


def _require_applies(field: Field, operator: str) -> None:
    if operator in _ON_TEXT:
        kinds = TEXT_TYPES | {"choice"}
    else:
        kinds = _ORDERED_TYPES | REFERENCE_TYPES | {"boolean"} if operator in ("_eq", "_in") else _ORDERED_TYPES
    if field.type not in kinds:
        raise Invalid(f"{operator} does not apply to {field.name}, which is of type {field.type}.")


def _compare(expression: str, operator: str, placeholders: list[str]) -> str:
    if operator == "_in":
        return f"{expression} IN ({', '.join(placeholders)})"
    if operator == "_between":
        return f"{expression} BETWEEN {placeholders[0]} AND {placeholders[1]}"
    return f"{expression} {_COMPARISONS[operator]} {placeholders[0]}"


def _through_index(scope: Scope, field: Field, operator: str, values: list[Any]) -> str:
    param = scope.statement.param
    if not scope.indexed or (operator in _ON_TEXT and operator != "_starts_with"):
        return ""
    alias = scope.walk[1] if scope.walk[0] == field.name else "held"
    if field.keyed:
        prefix = keys.empty(scope.collection, field, scope.view.locale)
        spelled = [keys.value(prefix, field, value) for value in values]
        if operator == "_starts_with":
            operator, spelled = "_between", [spelled[0], spelled[0] + _LAST_CHARACTER]
        test = _compare(f"{alias}.key", operator, [param(key) for key in spelled])
        if operator in ("_lt", "_lte"):
            test += f" AND {alias}.key > '{prefix}'"
        elif operator in ("_gt", "_gte"):
            test += f" AND {alias}.key < '{keys.end(prefix)}'"
    elif field.type in REFERENCE_TYPES and not field.localized:
        test = _compare(f"{alias}.key", operator, [param(keys.reference(scope.collection, field, v)) for v in values])
    else:
        return ""
    if scope.walk[0] == field.name:
        return f"({test})"
    return scope.has_key(test, few=field.unique and operator in ("_eq", "_in") and None not in values)


def for_any_value(scope: Scope, field: Field, test: Callable[[str], str]) -> str:
    if not field.many:
        return test(dialect.value(scope.alias, field, scope.view.chain))
    table, element = dialect.elements(scope.alias, field, scope.view.chain, scope.statement.alias())
    return f"EXISTS (SELECT 1 FROM {table} WHERE {test(element)})"


def _through_data(scope: Scope, field: Field, operator: str, values: list[Any]) -> str:
    param, first = scope.statement.param, values[0]

    def test(expression: str) -> str:
        if operator == "_contains":
            return dialect.contains(expression, param(first))
        if operator == "_icontains":
            return dialect.matches(expression, param(dialect.any_case(scalars.string(first))))
        if operator == "_starts_with":
            return f"substr({expression}, 1, {len(first)}) = {param(first)}"
        if operator == "_ends_with":
            return f"{dialect.ending(expression, len(first))} = {param(first)}"
        return _compare(expression, operator, [param(dialect.operand(field, value)) for value in values])

    return for_any_value(scope, field, test)
