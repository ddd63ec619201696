"""Checks the shape of an action's input with a DRF serializer, whichever entry point it came through."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from rest_framework import serializers

from caching.problems import MAX_ERRORS, Invalid, Problem, merged


class Strict(serializers.Serializer):
    """Refuses unknown keys. Declare a key such as `data` or `fields`, which DRF uses, with a trailing `_`."""

    # Keys of the reply, so that it can be sent back.
    ignored: tuple[str, ...] = ()

    def get_fields(self) -> dict[str, serializers.Field]:
        return {name.removesuffix("_"): field for name, field in super().get_fields().items()}

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (
            unknown := [key for key in data if key not in self.fields and key not in self.ignored]
        ):
            known = ", ".join(name for name, field in self.fields.items() if not field.read_only)
            message = f"Unknown key. The known ones are {known}."
            raise serializers.ValidationError({key: [message] for key in unknown[:MAX_ERRORS]})
        return super().to_internal_value(data)


def named(pattern: Any, shape: str, **options: Any) -> serializers.RegexField:
    return serializers.RegexField(f"^(?:{pattern.pattern})$", error_messages={"invalid": f"Use {shape}."}, **options)


def problems_in(detail: Any, path: str = "") -> Iterator[Problem]:
    if isinstance(detail, str):
        yield Invalid(str(detail), path)
        return
    for key, inner in detail.items() if isinstance(detail, dict) else enumerate(detail):
        own = isinstance(inner, str) or key == "non_field_errors"
        yield from problems_in(inner, path if own else f"{path}.{key}".lstrip("."))


@cache
def _instance(serializer: type[serializers.Serializer]) -> serializers.Serializer:
    """Building the fields costs more than using them, and `run_validation` keeps no state."""
    return serializer()


def validated(serializer: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    try:
        return _instance(serializer).run_validation(data)
    except serializers.ValidationError as error:
        raise merged(list(problems_in(error.detail if data is not None else "No data provided."))) from None
