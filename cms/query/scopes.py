"""The rows of one collection that a caller may see, as a table inside a statement."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import orjson

from caching import sql, tags
from caching.problems import Invalid
from cms.access.rights import Rights
from cms.models.index import DRAFT, LIVE
from cms.schema.catalog import CollectionSchema, Schema
from cms.schema.fields import SYSTEM_FIELDS, Field, Fields

_COLUMNS = "id, collection_id, data, created_by, created_at, updated_at, published_at"
ROW_COLUMNS = ("id", "data", "created_at", "updated_at", "published_at")


def columns(alias: str) -> str:
    return ", ".join(f"{alias}.{column}" for column in ROW_COLUMNS)


@dataclass
class View:
    """Whose eyes a read uses, and what it has depended on so far."""

    schema: Schema
    rights: Rights
    locale: str = ""
    # Shows the drafts that the caller may update or publish in place of their live versions; with `only`, just those.
    drafts: bool = False
    only: list[str] | None = None
    # With `only`: data to show in place of some of those drafts, by collection and id.
    earlier: dict[str, dict[str, Any]] = field(default_factory=dict)
    tags: set[str] = field(default_factory=set)
    depends_on_time: bool = False

    def __post_init__(self) -> None:
        self.locale = self.locale or self.schema.default_locale
        if self.locale not in self.schema.locales:
            raise Invalid(f"The site has no locale {self.locale}. It has {', '.join(self.schema.locales)}.", "locale")
        self.chain = self.schema.locales[self.locale]
        self.tags.add(tags.site(self.schema.site))

    def can_read(self, name: str) -> bool:
        self.tags.add(tags.collection(self.schema.site, name))
        return name in self.schema.collections and self.rights.rule(name, "read") is not None

    def few_ids(self, statement: "Statement", select: str, most: int) -> list[str] | None:
        """The ids that a query gives, unless they are more than `most`. Only a reader can say."""
        return None

    def readable_fields(self, collection: CollectionSchema) -> Fields:
        rule = self.rights.rule(collection.name, "read")
        if rule and rule.fields is None:
            return collection.fields
        return {name: each for name, each in collection.fields.items() if rule and rule.allows(name)}


@dataclass(slots=True)
class Statement:
    params: list[Any] = field(default_factory=list)
    conditions: int = 0
    # Set once a condition may match few rows or most, depending on its values.
    replan: bool = False
    _aliases: int = 0

    def copy(self) -> "Statement":
        return Statement(self.params.copy(), self.conditions, self.replan, self._aliases)

    def param(self, value: Any) -> str:
        self.params.append(value)
        return f"${len(self.params)}"

    def alias(self) -> str:
        self._aliases += 1
        return f"t{self._aliases}"


class HasKey(str):
    """A condition which says that one of the row's keys in the index passes `test`."""

    test: str


@dataclass(slots=True)
class Scope:
    view: View
    statement: Statement
    collection: CollectionSchema
    alias: str
    # SQL for the stage that the row is in. Empty keeps the index out of it, as it has no keys for items in the bin.
    stage: str
    # Set for a role's own row rule, which may read what the role may not.
    trusted: bool = False
    hops: int = 0
    # The indexed field by which the statement walks the index, and the alias of that walk.
    walk: tuple[str, str] = ("", "")
    # Set where only some of the stage's rows are picked.
    partial: bool = False

    def reopened(self, view: View, statement: Statement) -> "Scope":
        return Scope(view, statement, self.collection, self.alias, self.stage, walk=self.walk, partial=self.partial)

    def field(self, name: str) -> Field:
        """A field that the caller may query. A hidden one gets the same answer as one that does not exist."""
        fields = self.collection.fields if self.trusted else self.view.readable_fields(self.collection)
        found = fields.get(name) or SYSTEM_FIELDS.get(name)
        if found is None or (name == "createdBy" and not (self.trusted or self.view.drafts)):
            raise Invalid(f"There is no field {name} in {self.collection.name.lstrip('_')}.")
        self.view.tags.add(tags.field(self.view.schema.site, self.collection.name, name))
        return found

    @property
    def indexed(self) -> bool:
        """Whether the index holds the values of these rows."""
        return bool(self.stage) and self.collection.name not in self.view.earlier

    def in_stage(self, alias: str) -> str:
        return f"({alias}.stages & {self.stage}) <> 0"

    def is_among(self, ids_in: Callable[["Scope"], str], *, few: bool = False) -> str:
        """`ids_in` gives a subquery of ids for a scope in a single stage. One for each stage need run only once."""
        self.statement.replan |= not few
        if self.stage.isdecimal():
            return f"{self.alias}.id IN ({ids_in(self)})"
        draft, live = (replace(self, stage=str(stage)).is_among(ids_in, few=few) for stage in (DRAFT, LIVE))
        return f"({self.stage} = {DRAFT} AND {draft} OR {self.stage} = {LIVE} AND {live})"

    def has_key(self, test: str, *, few: bool = False) -> HasKey:
        """`test` reads `held.key`."""
        keyed = f"SELECT item_id FROM cms_indexkey held WHERE {test}"
        condition = HasKey(self.is_among(lambda part: f"{keyed} AND {part.in_stage('held')}", few=few))
        condition.test = test
        return condition

    def without_walk(self) -> "Scope":
        return replace(self, walk=("", ""))

    def as_trusted(self) -> "Scope":
        return replace(self, trusted=True, hops=0)


class Source(NamedTuple):
    """A scope, its table, and the condition that picks its rows."""

    scope: Scope
    table: str
    picked: str


def live_rows(view: View, statement: Statement, collection: CollectionSchema) -> Source:
    alias = statement.alias()
    scope = Scope(view, statement, collection, alias, str(LIVE))
    return Source(scope, f"cms_liveitem {alias}", f"{alias}.collection_id = {collection.id}")


def draft_rows(view: View, statement: Statement, collection: CollectionSchema) -> Source:
    alias = statement.alias()
    scope = Scope(view, statement, collection, alias, str(DRAFT))
    picked = f"{alias}.collection_id = {collection.id} AND {alias}.deleted_at IS NULL"
    return Source(scope, f"cms_item {alias}", picked)


def _with_earlier_data(drafts: Source) -> Source:
    scope, cast = drafts.scope, "::jsonb" if sql.POSTGRES else ""
    if not (earlier := scope.view.earlier.get(scope.collection.name)):
        return drafts
    param = scope.statement.param
    cases = "".join(f" WHEN {param(key)} THEN {param(orjson.dumps(earlier[key]).decode())}{cast}" for key in earlier)
    selected = _COLUMNS.replace("data", f"CASE id{cases} ELSE data END AS data")
    return Source(scope, f"(SELECT {selected} FROM {drafts.table} WHERE {drafts.picked}) {scope.alias}", "TRUE")


def overlay(drafts: Source) -> list[Source]:
    """Some drafts, and the live versions of all other items."""
    scope, chosen = drafts.scope, f"FROM {drafts.table} WHERE {drafts.picked}"
    # The drafts may be none of the items or most of them.
    scope.partial = scope.statement.replan = True
    live = live_rows(scope.view, scope.statement, scope.collection)
    key = f"{live.scope.alias}.id"
    # Each is the form that its database runs once, and not for every row.
    other = f"NOT EXISTS (SELECT 1 {chosen} AND id = {key})" if sql.POSTGRES else f"{key} NOT IN (SELECT id {chosen})"
    return [_with_earlier_data(drafts), live._replace(picked=f"{live.picked} AND {other}")]


def united(parts: list[Source]) -> Source:
    first = parts[0].scope
    if len(parts) == 1:
        return parts[0]
    alias = first.statement.alias()
    selects = (
        f"SELECT {_COLUMNS}, {scope.stage} AS stage FROM {table} WHERE {picked}" for scope, table, picked in parts
    )
    return Source(
        replace(first, alias=alias, stage=f"{alias}.stage"), f"({' UNION ALL '.join(selects)}) {alias}", "TRUE"
    )


def among(scope: Scope, ids: list[str]) -> str:
    if len(ids) == 1:
        return f"{scope.alias}.id = {scope.statement.param(ids[0])}"
    return f"{scope.alias}.id {sql.among(scope.statement.param(ids))}"
