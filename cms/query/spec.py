"""What a query asks for, and how a query string spells it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import orjson

from caching.problems import Invalid

DEFAULT_LIMIT = 25
MAX_LIMIT = 200
MAX_OFFSET = 1_000_000
MAX_SORT_FIELDS = 4
MAX_RELATION_DEPTH = 4
MAX_FILTER_DEPTH = 16
MAX_SELECTED = 300
STATUSES = ("draft", "published", "changed", "scheduled")

# Field names, or `*`, each with what to choose inside it. An empty tree leaves a relation as an id.
Selection = Mapping[str, "Selection"]
EVERY_FIELD: Selection = {"*": {}}
_FILTER_KEY = re.compile(r"filter((?:\[[^\[\]]*\])+)")
_NUMBER = re.compile(r"[0-9]{1,9}")


@dataclass(slots=True)
class Query:
    filter: Any = None
    # Field names, with a leading `-` for descending order.
    sort: list[str] = field(default_factory=list)
    search: str = ""
    limit: int = DEFAULT_LIMIT
    offset: int = 0
    cursor: str = ""
    total: bool = False
    selection: Selection = field(default_factory=lambda: EVERY_FIELD)
    ids: list[str] | None = None
    # One of STATUSES, for readers of drafts.
    status: str = ""
    # Lets a search for a common word consider only this many of the latest matches of each rank.
    search_depth: int = 0


def names_in(written: Any, parameter: str) -> list[str]:
    parts = written.split(",") if isinstance(written, str) else written
    if not isinstance(parts, list) or not all(isinstance(part, str) for part in parts):
        raise Invalid("Must be field names, separated by commas.", parameter)
    return [part.strip() for part in parts if part.strip()]


@lru_cache(512)
def _selection(paths: tuple[str, ...]) -> Selection:
    tree: dict[str, Any] = {}
    for path in paths:
        if path.count(".") > MAX_RELATION_DEPTH:
            raise Invalid(f"{path} goes deeper than the limit of {MAX_RELATION_DEPTH} relations.", "fields")
        branch = tree
        for name in path.split("."):
            branch = branch.setdefault(name, {})
    return tree or EVERY_FIELD


def selection_of(written: Any) -> Selection:
    paths = names_in(written, "fields")
    if len(paths) > MAX_SELECTED:
        raise Invalid(f"Names more than the limit of {MAX_SELECTED} fields.", "fields")
    return _selection(tuple(paths))


def whole_number(written: Any, parameter: str, lowest: int, highest: int) -> int:
    if isinstance(written, bool) or not _NUMBER.fullmatch(str(written)) or not lowest <= int(written) <= highest:
        raise Invalid(f"Must be a whole number from {lowest} to {highest:,}.", parameter)
    return int(written)


def is_filter(parameter: str) -> bool:
    return parameter == "filter" or parameter.startswith("filter[")


def _filter(pairs: list[tuple[str, str]]) -> Any:
    """Every `filter={JSON}` and the tree of `filter[a][b]=c`, all of which must hold."""
    parts: list[Any] = []
    tree: dict[str, Any] = {}
    for key, value in pairs:
        if key == "filter":
            try:
                parts.append(orjson.loads(value or "{}"))
            except orjson.JSONDecodeError as error:
                raise Invalid(f"Is not valid JSON: {error}.", "filter") from None
            continue
        if not (match := _FILTER_KEY.fullmatch(key)):
            raise Invalid("Must be spelled like filter[views][_gte].", key)
        *path, last = match[1][1:-1].split("][")
        branch: Any = tree
        for step in path:
            branch = branch.setdefault(step, {}) if isinstance(branch, dict) else None
        if not isinstance(branch, dict) or last in branch:
            raise Invalid("Is given twice.", key)
        branch[last or str(len(branch))] = value
    parts += [tree] if tree else []
    return {"_and": parts} if len(parts) > 1 else parts[0] if parts else None


def from_parameters(pairs: Iterable[tuple[str, str]]) -> Query:
    pairs = list(pairs)
    given = dict(pairs)
    if given.get("total", "true") not in ("true", "false"):
        raise Invalid("Must be true or false.", "total")
    return Query(
        filter=_filter([pair for pair in pairs if is_filter(pair[0])]),
        sort=names_in(given.get("sort", ""), "sort"),
        search=given.get("search", "").strip(),
        limit=whole_number(given.get("limit", DEFAULT_LIMIT), "limit", 0, MAX_LIMIT),
        offset=whole_number(given.get("offset", 0), "offset", 0, MAX_OFFSET),
        cursor=given.get("cursor", ""),
        total=given.get("total") != "false",
        selection=selection_of(given.get("fields", "")),
    )


def from_source(source: dict[str, Any]) -> Query:
    """The query of a page section."""
    return Query(
        filter=source.get("filter"),
        sort=names_in(source.get("orderBy") or "", "orderBy"),
        limit=whole_number(DEFAULT_LIMIT if source.get("limit") is None else source["limit"], "limit", 0, MAX_LIMIT),
        selection=selection_of(source.get("fields") or ""),
    )
