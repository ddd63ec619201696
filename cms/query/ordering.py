"""Sort order and cursors. Empty values sort lowest, and the id breaks ties, so the order is total."""

import base64
import binascii
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

import orjson

from caching.problems import Invalid
from cms.content import keys
from cms.query import dialect, filters, search
from cms.query.operators import read_operand
from cms.query.scopes import Scope
from cms.query.spec import MAX_SORT_FIELDS, Query
from cms.schema.fields import INDEXABLE_TYPES, SYSTEM_FIELDS, TEXT_TYPES, Field

_SORTED_TEXT_LENGTH = 200
_RANK = Field("rank", "integer")


@dataclass(slots=True)
class Term:
    field: Field
    descending: bool
    # What the rows are ordered by, and the value that a cursor keeps. They differ when the index gives the order.
    expression: str
    value: str
    nullable: bool
    # Turns a cursor's values into the parameter that compares with `expression`.
    bound: Callable[[list[Any]], Any]

    def direction(self, expression: str) -> str:
        nulls = (" NULLS LAST" if self.descending else " NULLS FIRST") if self.nullable else ""
        return f"{expression} {'DESC' if self.descending else 'ASC'}{nulls}"


class Ordering:
    def __init__(self, scope: Scope, query: Query) -> None:
        if len(query.sort) > MAX_SORT_FIELDS:
            raise Invalid(f"Names more than the limit of {MAX_SORT_FIELDS} fields.")
        self.scope = scope
        self.name = ",".join(query.sort)
        self.join = ""
        self.terms: list[Term] = []
        if query.search and not query.sort and (rank := search.rank(scope, query)):
            self._add(_RANK, True, rank, nullable=False)
        for written in query.sort or ["-createdAt"]:
            self._add_named(written.removeprefix("-"), written.startswith("-"))
        self._break_ties()
        self.is_indexed = bool(self.join) or dialect.is_column(self.terms[0].field)

    def _add(self, field: Field, descending: bool, expression: str, *, nullable: bool) -> None:
        n = len(self.terms)

        def bound(values: list[Any]) -> Any:
            return None if values[n] is None else dialect.operand(field, values[n])

        self.terms.append(Term(field, descending, expression, expression, nullable, bound))

    def _add_named(self, path: str, descending: bool) -> None:
        scope = self.scope
        field, expression = _sortable(scope, path)
        if field.keyed and scope.indexed and "." not in path and not self.terms:
            alias, prefix = scope.statement.alias(), keys.empty(scope.collection, field, scope.view.locale)
            scope.walk = (field.name, alias)
            self.join = (
                f" JOIN cms_indexkey {alias} ON {alias}.item_id = {scope.alias}.id AND {scope.in_stage(alias)}"
                f" AND {alias}.key >= '{prefix}' AND {alias}.key < '{keys.end(prefix)}'"
            )
            self.terms.append(
                Term(field, descending, f"{alias}.key", expression, False, lambda v: keys.value(prefix, field, v[0]))
            )
        else:
            unpublished = field.name == "publishedAt" and scope.view.drafts
            self._add(
                field, descending, expression, nullable="." in path or unpublished or not dialect.is_column(field)
            )

    def _break_ties(self) -> None:
        first, identity = self.terms[0], f"{self.scope.alias}.id"
        self._add(SYSTEM_FIELDS["id"], self.terms[-1].descending, identity, nullable=False)
        if self.join and len(self.terms) == 2:
            # The index holds ties in order too.
            self.terms[1].expression = f"{self.scope.walk[1]}.tie"
            self.terms[1].bound = lambda values: "" if first.field.unique and values[0] is not None else values[1]

    @property
    def columns(self) -> str:
        """Each term's value as `v{n}`, and as `o{n}` what orders it, if that is something else."""
        return ", ".join(
            f"{term.value} AS v{n}" + (f", {term.expression} AS o{n}" if term.expression != term.value else "")
            for n, term in enumerate(self.terms)
        )

    def by(self, table: str = "") -> str:
        return ", ".join(
            term.direction(f"{table}{'v' if term.expression == term.value else 'o'}{n}")
            for n, term in enumerate(self.terms)
        )

    def cursor_after(self, values: Sequence[Any]) -> str:
        plain = [_plain(term.field, value) for term, value in zip(self.terms, values, strict=True)]
        return base64.urlsafe_b64encode(orjson.dumps([self.name, *plain])).decode().rstrip("=")

    def _cursor_values(self, scope: Scope, cursor: str) -> list[Any]:
        try:
            name, *given = orjson.loads(base64.urlsafe_b64decode(cursor + "=="))
            values = [
                None
                if value is None and (term.nullable or term.field.keyed)
                else read_operand(scope, term.field, value)
                for term, value in zip(self.terms, given, strict=True)
            ]
            if name == self.name:
                return values
        except (binascii.Error, ValueError, TypeError, Invalid):
            pass
        raise Invalid("Must be the nextCursor of a query with the same sort.", "cursor")

    def after(self, scope: Scope, cursor: str) -> str:
        """The condition for rows that come after the cursor's."""
        values = self._cursor_values(scope, cursor)
        bounds = [
            None if (bound := term.bound(values)) is None else scope.statement.param(bound) for term in self.terms
        ]
        first = self.terms[0]
        if not any(term.nullable or term.descending != first.descending for term in self.terms):
            columns = ", ".join(term.expression for term in self.terms)
            return f"({columns}) {'<' if first.descending else '>'} ({', '.join(map(str, bounds))})"
        condition = "FALSE"
        for term, bound in reversed(list(zip(self.terms, bounds, strict=True))):
            equal = f"{term.expression} IS NULL" if bound is None else f"{term.expression} = {bound}"
            condition = f"({_beyond(term, bound)} OR ({equal} AND {condition}))"
        if first.nullable:
            return condition
        return f"{first.expression} {'<=' if first.descending else '>='} {bounds[0]} AND {condition}"


def _beyond(term: Term, bound: str | None) -> str:
    if bound is None:
        return "FALSE" if term.descending else f"{term.expression} IS NOT NULL"
    return f"({term.expression} >= {bound}) IS NOT TRUE" if term.descending else f"{term.expression} > {bound}"


def _sortable(scope: Scope, path: str) -> tuple[Field, str]:
    name, _, rest = path.partition(".")
    field = scope.field(name)
    if (
        field.many
        or field.type not in INDEXABLE_TYPES | TEXT_TYPES | {"relation"}
        or (rest and field.type != "relation")
    ):
        raise Invalid(f"Cannot sort by {path}.")
    value = dialect.value(scope.alias, field, scope.view.chain)
    if not rest:
        return field, f"substr({value}, 1, {_SORTED_TEXT_LENGTH})" if field.type in ("text", "richtext") else value
    if (followed := filters.follow(scope, field)) is None:
        raise Invalid(f"Cannot sort by {path}.")
    target, table, picked = followed
    inner, expression = _sortable(target, rest)
    return inner, dialect.keeping_order(
        f"(SELECT {expression} FROM {table} WHERE {picked} AND {target.alias}.id = {value})", inner
    )


def _plain(field: Field, value: Any) -> Any:
    if value is not None and field.type == "boolean":
        return bool(value)
    return value.isoformat() if isinstance(value, datetime) else f"{value:f}" if isinstance(value, Decimal) else value
