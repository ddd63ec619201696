"""A role's row filter as a list of plain conditions, where it can be spelled as one."""

from typing import Any

from cms.schema import scalars

OPERATOR_LABELS = {
    "_eq": "is",
    "_neq": "is not",
    "_in": "is one of",
    "_nin": "is none of",
    "_lt": "is less than, or before",
    "_lte": "is at most",
    "_gt": "is more than, or after",
    "_gte": "is at least",
    "_contains": "contains",
    "_starts_with": "starts with",
    "_ends_with": "ends with",
    "_null": "is empty",
    "_nnull": "is not empty",
}
_LISTS = ("_in", "_nin")
VALUELESS = ("_null", "_nnull")
Condition = dict[str, str]


def _spelled(field: str, operator: str, value: Any) -> Condition | None:
    values = value if operator in _LISTS and isinstance(value, list) else [value]
    if field.startswith("_") or operator not in OPERATOR_LABELS or (operator in VALUELESS and value is not True):
        return None
    if any(each in (None, "") or isinstance(each, dict | list) for each in values):
        return None
    texts = [scalars.to_text(each) for each in values]
    if any(text != text.strip() or "\n" in text or (operator in _LISTS and "," in text) for text in texts):
        return None
    return {"field": field, "operator": operator, "value": "" if operator in VALUELESS else ", ".join(texts)}


def _of_part(part: Any) -> list[Condition | None]:
    if not isinstance(part, dict):
        return [None]
    return [
        _spelled(field, operator, value)
        for field, tests in part.items()
        for operator, value in (tests if isinstance(tests, dict) else {"_eq": tests}).items()
    ]


def of_filter(given: dict[str, Any]) -> tuple[str, list[Condition]] | None:
    """`_and` or `_or`, and the conditions that it joins."""
    joiner, parts = next(iter(given.items())) if list(given) in (["_and"], ["_or"]) else ("_and", [given])
    spelled = [_of_part(part) for part in parts] if isinstance(parts, list) else []
    if not spelled or any(None in part or not part or (joiner == "_or" and len(part) > 1) for part in spelled):
        return None
    return joiner, [condition for part in spelled for condition in part if condition]


def _operand(condition: Condition, kind: str) -> Any:
    def typed(text: str) -> Any:
        return scalars.from_text(kind, text) if kind in ("boolean", "integer") else text

    if condition["operator"] in _LISTS:
        return [typed(text.strip()) for text in condition["value"].split(",")]
    return True if condition["operator"] in VALUELESS else typed(condition["value"])


def as_filter(joiner: str, conditions: list[Condition], kinds: dict[str, str]) -> dict[str, Any]:
    """`kinds` has the type of each field."""
    parts = [{each["field"]: {each["operator"]: _operand(each, kinds.get(each["field"], ""))}} for each in conditions]
    return parts[0] if len(parts) == 1 else {joiner: parts}
