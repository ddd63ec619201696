"""Says in lines how two schema documents differ."""

from collections.abc import Iterator
from typing import Any

import orjson

_LISTS = {"blockTypes": "block type", "collections": "collection", "fields": "field"}


def _shown(value: Any) -> str:
    return "unset" if value is None else orjson.dumps(value).decode()


def differences(before: dict[str, Any], after: dict[str, Any], owner: str = "site") -> Iterator[str]:
    for key in before | after:
        if key in _LISTS:
            prefix = f"{_LISTS[key]} {owner.partition(' ')[2]}." if key == "fields" else f"{_LISTS[key]} "
            old, new = ({each["name"]: each for each in side.get(key, ())} for side in (before, after))
            yield from _members(old, new, prefix)
            if [name for name in old if name in new] != [name for name in new if name in old]:
                yield f"~ {owner}: its fields change order"
        elif before.get(key) != after.get(key):
            yield f"~ {owner}: {key} {_shown(before.get(key))} -> {_shown(after.get(key))}"


def _members(old: dict[str, Any], new: dict[str, Any], prefix: str) -> Iterator[str]:
    for name in old | new:
        if name not in new:
            yield f"- {prefix}{name}"
        elif name in old:
            yield from differences(old[name], new[name], prefix + name)
        elif "type" in new[name]:
            yield f"+ {prefix}{name}: {new[name]['type']}"
        else:
            yield f"+ {prefix}{name}{' (public)' if new[name].get('public') else ''}"
            yield from differences(new[name] | {"fields": []}, new[name], prefix + name)
