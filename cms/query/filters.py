"""Filters and row rules as SQL conditions. Following a relation opens the target through the caller's own rights."""

import logging
from dataclasses import replace
from typing import Any

from caching import tags
from caching.problems import Invalid
from cms.access.rights import Rule
from cms.content import keys
from cms.query import operators, scopes
from cms.query.scopes import HasKey, Scope, Source, Statement, View
from cms.query.spec import MAX_FILTER_DEPTH, MAX_RELATION_DEPTH
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import Field
from cms.schema.values import each

logger = logging.getLogger(__name__)
MAX_CONDITIONS = 100


def all_of(conditions: list[str]) -> str:
    """Without brackets, which AND does not need beside OR, and of which SQLite's parser takes only so many."""
    telling = [condition for condition in conditions if condition != "TRUE"]
    # A single one is passed on as it is, since joining would make a plain string of a `HasKey`.
    return telling[0] if len(telling) == 1 else " AND ".join(telling) or "TRUE"


def _any_of(scope: Scope, conditions: list[str]) -> str:
    tests = [each.test for each in conditions if isinstance(each, HasKey)]
    if len(tests) == len(conditions) > 1:
        # As one look-up. Several, joined by OR, would be tried against every row.
        return scope.has_key(f"({' OR '.join(tests)})")
    # Empty filters count against no limit, so their `TRUE` must not pile up.
    return f"({' OR '.join(dict.fromkeys(conditions))})" if conditions else "FALSE"


def condition(scope: Scope, given: Any, depth: int = 0) -> str:
    if depth > MAX_FILTER_DEPTH:
        raise Invalid(f"Is nested deeper than the limit of {MAX_FILTER_DEPTH} levels.")
    if not isinstance(given, dict):
        raise Invalid("Must be an object of fields and their conditions.")
    return all_of(list(each(given.items(), lambda key, value: _part(scope, key, value, depth + 1)).values()))


def _part(scope: Scope, key: str, given: Any, depth: int) -> str:
    scope.statement.conditions += not scope.trusted
    if scope.statement.conditions == MAX_CONDITIONS + 1:
        raise Invalid(f"The filter has more than the limit of {MAX_CONDITIONS} conditions.")
    if key in ("_and", "_or"):
        parts = list(each(enumerate(operators.as_list(given)), lambda _, part: condition(scope, part, depth)).values())
        return all_of(parts) if key == "_and" else _any_of(scope, parts)
    name, _, rest = key.partition(".")
    field = scope.field(name)
    tests = {rest: given} if rest else given if isinstance(given, dict) else {"_eq": given}
    inner = {
        test: value
        for test, value in tests.items()
        if field.type == "relation" and (test in ("_and", "_or") or not test.startswith("_"))
    }
    direct = each(
        (pair for pair in tests.items() if pair[0] not in inner),
        lambda op, value: operators.condition(scope, field, op, value),
    )
    return all_of([*direct.values(), *([_across(scope, field, inner, depth)] if inner else [])])


def follow(scope: Scope, relation: Field) -> Source | None:
    """The rows that a relation can lead to, or `None` if the caller can see none of them."""
    view = scope.view
    if scope.hops >= MAX_RELATION_DEPTH:
        raise Invalid(f"Goes deeper than the limit of {MAX_RELATION_DEPTH} relations.")
    if not view.can_read(relation.collection) and not (
        scope.trusted and relation.collection in view.schema.collections
    ):
        return None
    collection = view.schema.collections[relation.collection]
    view.tags.add(tags.members(view.schema.site, collection.name))
    opened = scopes.live_rows if scope.trusted else visible_rows
    target, table, picked = opened(view, scope.statement, collection)
    return Source(replace(target, trusted=scope.trusted, hops=scope.hops + 1), table, picked)


def _targets(scope: Scope, relation: Field, given: dict[str, Any], depth: int, selected: str = "id") -> str:
    """A query over the items that a relation may lead to. Empty if the caller can see none."""
    if (followed := follow(scope, relation)) is None:
        return ""
    target, table, picked = followed
    return f"SELECT {selected} FROM {table} WHERE {picked} AND {condition(target, given, depth)}"


def _few_targets(scope: Scope, relation: Field, given: dict[str, Any], depth: int) -> list[str] | None:
    apart = Statement(conditions=scope.statement.conditions)
    targets = _targets(replace(scope, statement=apart), relation, given, depth)
    ids = scope.view.few_ids(apart, targets, operators.MAX_LISTED_VALUES) if targets else []
    if ids is not None:
        scope.statement.conditions = apart.conditions
    return ids


def _across(scope: Scope, relation: Field, given: dict[str, Any], depth: int) -> str:
    indexed = scope.indexed and not relation.localized
    # Only for ids that it is told can the database judge whether they lead to few items, or to most.
    named = indexed and not (scope.trusted or scope.hops) and scope.statement.conditions <= MAX_CONDITIONS
    if named and (ids := _few_targets(scope, relation, given, depth)) is not None:
        return operators.condition(scope, relation, "_in", ids)
    key = keys.reference(scope.collection, relation, "' || id || '")
    if not (targets := _targets(scope, relation, given, depth, f"'{key}'" if indexed else "id")):
        return "FALSE"
    if indexed:
        # The matching targets lead to their referrers through the index, without a look at every item.
        return scope.has_key(f"held.key IN ({targets})")
    return operators.for_any_value(scope, relation, lambda value: f"{value} IN ({targets})")


def rule_condition(scope: Scope, rule: Rule) -> str:
    if rule.filter is None:
        return "TRUE"
    used = len(scope.statement.params)
    try:
        return condition(scope.as_trusted(), rule.filter)
    except Invalid as problem:
        # A rule on every collection may name a field that only some of them have.
        logger.debug("A row rule matches nothing in %s: %s", scope.collection.name, problem)
        del scope.statement.params[used:]
        return "FALSE"


def visible_parts(view: View, statement: Statement, collection: CollectionSchema) -> list[Source]:
    """The rows that the caller may read: a source for each stage that they come from."""
    editing = [
        rule for action in ("update", "publish") if view.drafts and (rule := view.rights.rule(collection.name, action))
    ]
    parts = [(scopes.draft_rows if editing else scopes.live_rows)(view, statement, collection)]
    if editing:
        scope, table, picked = parts[0]
        limits = [] if view.only is None else [scopes.among(scope, view.only)]
        if all(rule.filter for rule in editing):
            limits.append(_any_of(scope, [rule_condition(scope, rule) for rule in editing]))
        if limits:
            parts = scopes.overlay(Source(scope, table, all_of([picked, *limits])))
    rule = view.rights.rule(collection.name, "read")
    return [
        Source(scope, table, all_of([picked, rule_condition(scope, rule) if rule else "FALSE"]))
        for scope, table, picked in parts
    ]


def visible_rows(view: View, statement: Statement, collection: CollectionSchema) -> Source:
    return scopes.united(visible_parts(view, statement, collection))
