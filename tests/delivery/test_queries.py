"""Random queries, checked against plain Python. Both databases must agree with it, and so with each other."""

import json
import operator
import random
from datetime import datetime
from decimal import Decimal
from functools import cmp_to_key
from urllib.parse import urlencode

import pytest

from cms.query import deadline, operators
from tests.support.api import data, error

POOLS = {
    "string": ["", "a", "A", "ab", "a b", "b%", "b_", "É", "é", "éa", "z", "ß", "日本", "\\", "it's", "😀", "[a]"],
    "integer": [-(2**63), -10, -1, 0, 2, 9, 10, 2**53 + 1, 2**53 + 2],
    "decimal": ["-10.5", "-1", "0", "0.00", "0.1", "0.10", "0.100000000000000001", "9.99", "10", "1" + "0" * 25],
    "boolean": [True, False],
    "date": ["0999-01-01", "2026-12-31", "2027-01-01", "2027-10-09"],
    "datetime": ["2027-01-01T00:00:00Z", "2027-01-01T00:00:00.500000Z", "2027-01-01T00:00:01Z", "1999-12-31T23:59:59Z"],
}
FORMS = {"plain": {}, "indexed": {"indexed": True}, "many": {"many": True}, "both": {"many": True, "indexed": True}}
FORMS |= {"translated": {"localized": True}, "keyed": {"localized": True, "indexed": True}}
FIELDS = {
    f"{kind}_{form}": {"type": kind, **options}
    for kind in POOLS
    for form, options in FORMS.items()
    if not (kind == "boolean" and "many" in options)
}
RELATIONS = {
    "one": {"type": "relation", "collection": "things"},
    "some": {"type": "relation", "collection": "things", "many": True},
}
TESTS = {
    "_eq": operator.eq,
    "_lt": operator.lt,
    "_lte": operator.le,
    "_gt": operator.gt,
    "_gte": operator.ge,
    "_in": lambda value, given: value in given,
    "_between": lambda value, given: given[0] <= value <= given[1],
    "_contains": operator.contains,
    "_icontains": lambda value, given: given.lower() in value.lower(),
    "_starts_with": str.startswith,
    "_ends_with": str.endswith,
}
ON_TEXT = list(TESTS)[7:]


def typed(name, value):
    if isinstance(value, list):
        return [typed(name, each) for each in value]
    read = {"decimal": Decimal, "datetime": datetime.fromisoformat}.get(name.partition("_")[0])
    return read(value) if read and value is not None else value


class Model:
    def __init__(self, live, locale):
        self.live = live
        self.locale = locale

    def value(self, item, name):
        value = item.get(name)
        return typed(name, value.get(self.locale, value.get("en")) if isinstance(value, dict) else value)

    def values(self, item, name):
        value = self.value(item, name)
        return value if isinstance(value, list) else [] if value is None else [value]

    def matches(self, item, condition):
        [(name, test)] = condition.items()
        if name in ("_and", "_or"):
            return (all if name == "_and" else any)(self.matches(item, part) for part in test)
        [(op, given)] = test.items()
        values = self.values(item, name)
        if name in RELATIONS and op in (*FIELDS, *RELATIONS, "_and", "_or"):
            return any(self.matches(self.live[each], test) for each in values if each in self.live)
        if op in ("_null", "_nnull"):
            return (not values) == (given == (op == "_null"))
        if op in ("_neq", "_nin"):
            return not self.matches(item, {name: {"_eq" if op == "_neq" else "_in": given}})
        return any(TESTS[op](value, typed(name, given)) for value in values)

    def sort_value(self, item, path):
        name, _, rest = path.partition(".")
        return self.sort_value(self.live.get(item.get(name), {}), rest) if rest else self.value(item, name)

    def answer(self, condition, sort):
        order = [*sort, "-id" if sort[-1].startswith("-") else "id"]

        def compare(first, second):
            for written in order:
                a, b = (
                    (value is not None, value)
                    for value in (self.sort_value(each, written.lstrip("-")) for each in (first, second))
                )
                if a != b:
                    return (-1 if a < b else 1) * (-1 if written.startswith("-") else 1)
            return 0

        return [
            item["id"] for item in sorted(self.live.values(), key=cmp_to_key(compare)) if self.matches(item, condition)
        ]


def random_item(chance, ids):
    item = {}
    for name, field in (FIELDS | RELATIONS).items():
        pool = POOLS.get(field["type"], ids)
        if pool and chance.random() < 0.75:
            locales = chance.sample(["en", "fr"], chance.randint(1, 2))
            single = {code: chance.choice(pool) for code in locales} if field.get("localized") else chance.choice(pool)
            item[name] = chance.choices(pool, k=chance.randint(1, 3)) if field.get("many") else single
    return item


def random_filter(chance, ids, depth=0, name=None):
    roll = chance.random() if depth < 3 and not name else 1
    if roll < 0.25:
        return {chance.choice(["_and", "_or"]): [random_filter(chance, ids, depth + 1) for _ in range(2)]}
    if roll < 0.4:
        return {chance.choice(list(RELATIONS)): random_filter(chance, ids, depth + 1)}
    name = name or chance.choice([*FIELDS, *RELATIONS, *RELATIONS])
    kind = (FIELDS | RELATIONS)[name]["type"]
    ops = ["_eq", "_neq", "_in", "_nin", "_null", "_nnull"]
    if kind not in ("boolean", "relation"):
        ops += ["_lt", "_lte", "_gt", "_gte", "_between", *(ON_TEXT * 2 if kind == "string" else [])]
    op, pool = chance.choice(ops), POOLS.get(kind, ids)
    if op in ("_null", "_nnull"):
        return {name: {op: chance.random() < 0.5}}
    return {name: {op: chance.choices(pool, k=2) if op in ("_in", "_nin", "_between") else chance.choice(pool)}}


def random_things(api, chance):
    """Every id, and the data of those that are live. Half of those have another draft."""
    live, ids = {}, []
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "fr"}]}))
    api.collection("things", **FIELDS, **RELATIONS)
    for n in range(30):
        item = random_item(chance, ids)
        ids.append((api.publish if n % 6 else api.draft)("things", **item))
        if n % 6:
            live[ids[-1]] = item | {"id": ids[-1]}
            data(api.patch(f"items/things/{ids[-1]}", {"data": random_item(chance, ids) if n % 2 else {}}))
    return ids, live


def check_random_queries(chance, ids, visible, get, count):
    sortable = [name for name, field in FIELDS.items() if not field.get("many")]
    matched = 0
    for _ in range(count):
        paths = [
            chance.choice(["", "", "", "one."]) + name for name in chance.sample(sortable, chance.choice([1, 1, 2, 3]))
        ]
        sort, locale = [chance.choice(["", "-"]) + path for path in paths], chance.choice(["en", "fr"])
        condition = random_filter(chance, ids, name=paths[0] if paths[0] in FIELDS and chance.random() < 0.3 else None)
        expected = Model(visible, locale).answer(condition, sort)
        query = urlencode(
            {"filter": json.dumps(condition), "sort": ",".join(sort), "locale": locale, "fields": "id", "limit": 7}
        )
        found, cursor = [], ""
        while cursor is not None and len(found) <= len(visible):
            page = get(f"{query}&cursor={cursor}")
            found += [item["id"] for item in data(page)]
            cursor, total = page.json()["meta"]["nextCursor"], page.json()["meta"]["total"]
        assert (found, total) == (expected, len(expected)), (condition, sort, locale)
        assert [item["id"] for item in data(get(f"{query}&offset=9"))] == expected[9:16], (condition, sort, locale)
        matched += bool(expected)
    assert matched > count * 0.6


@pytest.mark.parametrize(("seed", "few_targets"), [(1, operators.MAX_LISTED_VALUES), (2, 2)])
def test_random_queries_agree_with_python(api, settings, monkeypatch, seed, few_targets):
    settings.DELIVER_RATE_LIMIT = 0
    monkeypatch.setattr(operators, "MAX_LISTED_VALUES", few_targets)
    chance = random.Random(seed)
    ids, live = random_things(api, chance)
    check_random_queries(chance, ids, live, lambda query: api.visitor.deliver("items", f"things?{query}"), 250)


def test_random_queries_agree_for_a_role_that_sees_only_some_drafts(api):
    chance, own = random.Random(3), {"boolean_plain": {"_neq": False}}
    ids, live = random_things(api, chance)
    drafts = {entry["id"]: entry["data"] | {"id": entry["id"]} for entry in data(api.get("items/things?limit=50"))}
    shown = {key: draft for key, draft in drafts.items() if Model(drafts, "en").matches(draft, own)}
    assert shown.keys() - live.keys() and live.keys() - shown.keys()
    rules = [{"collection": "things", "action": "read"}, {"collection": "things", "action": "update", "filter": own}]
    client = api.as_role("some", rules)
    check_random_queries(chance, ids, live | shown, lambda query: client.get(f"items/things?{query}"), 150)


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("filter[views][_gte]=10", ["B", "C"]),
        ("filter[views][_between]=9,10", ["A", "B"]),
        ("filter[title][_in][]=A&filter[title][_in][]=C", ["A", "C"]),
        ("filter[_or][0][title][_eq]=A&filter[_or][1][views][_gt]=10", ["A", "C"]),
        ("filter[author][name][_starts_with]=Ad", ["B"]),
        ("filter[author.name]=Ada", ["B"]),
        ('filter[author][_null]=true&filter={"views":9}', ["A"]),
        ("filter[createdAt][_lte]=$NOW&filter[publishedAt][_gt]=2001-01-01", ["A", "B", "C"]),
    ],
)
def test_the_spellings_of_a_filter(blog, query, titles):
    author = blog.publish("authors", name="Ada")
    for title, views, by in [("A", 9, None), ("B", 10, author), ("C", 100, None)]:
        blog.publish("articles", title=title, views=views, author=by)
    assert [item["title"] for item in data(blog.visitor.deliver("items", f"articles?sort=title&{query}"))] == titles


def test_a_query_past_the_time_limit_is_stopped_and_says_so(blog, monkeypatch):
    endless = (
        "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000000000) SELECT max(i) FROM n)"
    )
    monkeypatch.setattr(deadline, "MAX_SECONDS", 0.1)
    monkeypatch.setattr("cms.query.selecting._total", lambda *_: endless)
    assert "limit of 0.1 s" in error(blog.visitor.deliver("items", "articles"), 400)["message"]
    monkeypatch.undo()
    assert data(blog.visitor.deliver("items", "articles")) == []
