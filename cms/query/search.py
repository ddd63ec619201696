"""Full-text search: every term must be in some readable field. The last may be the start of a word."""

from caching import sql
from caching.problems import Invalid
from cms.content import index, words
from cms.query import dialect
from cms.query.scopes import Scope
from cms.query.spec import Query
from cms.schema.fields import Field

MAX_LENGTH = 200
_MIN_PREFIX_LENGTH = 2
_WALKED_ROWS_PER_MATCH = 20


def _terms(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise Invalid(f"Is longer than the limit of {MAX_LENGTH} characters.", "search")
    return words.terms(text)


def _ids(scope: Scope, fields: list[Field], terms: list[str], depth: int, *, whole_words: bool = False) -> str:
    view = scope.view
    prefixes = [
        words.scope(scope.collection.id, field.name, view.locale if index.search_locales(view.schema, field)[0] else "")
        for field in fields
    ]
    open_ended = "" if whole_words or len(terms[-1]) < _MIN_PREFIX_LENGTH else terms[-1]
    groups = [[dialect.search_term(prefix + term, prefix=term == open_ended) for prefix in prefixes] for term in terms]
    alias = scope.statement.alias()
    match = dialect.search_match(alias, scope.statement.param(dialect.search_expression(groups)))
    found = f"FROM cms_searchtext {alias} WHERE {match} AND {scope.in_stage(alias)}"
    return _latest(found, depth) if depth else f"SELECT item_id {found}"


def _latest(found: str, depth: int) -> str:
    if not sql.POSTGRES:
        return f"SELECT item_id FROM (SELECT item_id {found} ORDER BY id DESC LIMIT {depth}) latest"
    # PostgreSQL may take a rare word for a common one, and walk the whole table to find enough of it. So only the
    # newest rows are walked, and if they do not suffice the index gives the rest. OFFSET keeps the planner to that.
    newest = f"(SELECT max(id) - {_WALKED_ROWS_PER_MATCH * depth} FROM cms_searchtext)"
    walked = f"SELECT item_id {found} AND id > {newest} ORDER BY id DESC"
    rest = f"SELECT item_id FROM (SELECT id, item_id {found} OFFSET 0) every WHERE id <= {newest} ORDER BY id DESC"
    return f"SELECT item_id FROM (({walked}) UNION ALL ({rest}) LIMIT {depth}) latest"


def _fields(scope: Scope) -> list[Field]:
    readable = scope.view.readable_fields(scope.collection)
    return [scope.field(field.name) for field in scope.collection.search_fields if field.name in readable]


def _depth(scope: Scope, query: Query) -> int:
    """Matches are cut off before any other condition applies, so only where there is none."""
    rule = scope.view.rights.rule(scope.collection.name, "read")
    narrowed = query.filter or query.status or query.sort or (rule and rule.filter) or scope.partial
    return 0 if narrowed else query.search_depth


def _title(scope: Scope) -> list[Field]:
    return [field for field in _fields(scope) if field is scope.collection.title_field]


def condition(scope: Scope, query: Query) -> str:
    fields, title, terms, depth = _fields(scope), _title(scope), _terms(query.search), _depth(scope, query)

    def matches(part: Scope) -> str:
        in_title = [_ids(part, title, terms, depth, whole_words=whole) for whole in (True, False) if depth and title]
        return " UNION ".join([_ids(part, fields, terms, depth), *in_title])

    return scope.is_among(matches) if fields and terms else "FALSE"


def rank(scope: Scope, query: Query) -> str:
    """2 where the title has every term as a whole word, 1 where it matches otherwise, and else 0."""
    title, terms = _title(scope), _terms(query.search)

    def in_title(whole: bool) -> str:
        return scope.is_among(lambda part: _ids(part, title, terms, _depth(scope, query), whole_words=whole))

    return f"CASE WHEN {in_title(True)} THEN 2 WHEN {in_title(False)} THEN 1 ELSE 0 END" if title and terms else ""
