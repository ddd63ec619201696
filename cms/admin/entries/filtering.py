"""The filters that a list offers, read from its query string."""

from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from caching.problems import Problem
from cms.admin.entries import wire
from cms.query.reading import Reader
from cms.schema import scalars
from cms.schema.fields import Field, Fields

_RANGES = {"date": "date", "datetime": "datetime-local", "integer": "number", "decimal": "number"}
_MAX_OFFERED = 12


@dataclass(frozen=True)
class Filter:
    field: Field
    # The parameter's name and what was given, by operator.
    inputs: dict[str, tuple[str, str]]

    @property
    def input_type(self) -> str:
        return _RANGES.get(self.field.type, "")

    @property
    def options(self) -> list[tuple[str, str]]:
        return (
            [("true", "Yes"), ("false", "No")] if self.field.type == "boolean" else [(c, c) for c in self.field.choices]
        )

    @property
    def exact(self) -> tuple[str, str]:
        return self.inputs.get("_eq", ("", ""))

    @property
    def ends(self) -> list[tuple[str, tuple[str, str]]]:
        return list(zip(("from", "to"), self.inputs.values(), strict=True))

    @property
    def condition(self) -> dict[str, Any]:
        tests = {operator: self._operand(given) for operator, (_, given) in self.inputs.items() if given}
        # To an editor, a box that was never ticked means No.
        return {"_neq": "true"} if self.field.type == "boolean" and tests == {"_eq": "false"} else tests

    def _operand(self, given: str) -> str:
        try:
            return scalars.moment(wire.typed_time(given)) if self.field.type == "datetime" else given
        except Problem as problem:
            raise problem.under(self.field.title) from None


def offered(reader: Reader, fields: Fields, given: QueryDict) -> list[Filter]:
    filters = []
    for name, field in fields.items():
        if field.type in _RANGES:
            names = {"_gte": f"from.{name}", "_lte": f"to.{name}"}
        elif field.type in ("choice", "boolean") or (field.type == "relation" and reader.can_read(field.collection)):
            names = {"_eq": f"is.{name}"}
        else:
            continue
        filters.append(Filter(field, {operator: (key, given.get(key, "")) for operator, key in names.items()}))
    return sorted(filters, key=lambda each: bool(each.input_type))[:_MAX_OFFERED]
