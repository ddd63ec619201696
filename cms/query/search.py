"""Full-text search: every term must be in some readable field. The last may be the start of a word."""

from caching.problems import Invalid
from cms.content import index, words
from cms.query import dialect
from cms.query.scopes import Scope
from cms.query.spec import Query
from cms.schema.fields import Field

MAX_LENGTH = 200
_MIN_PREFIX_LENGTH = 2


def _terms(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise Invalid(f"Is longer than the limit of {MAX_LENGTH} characters.", "search")
    return words.terms(text)


def _ids(
    scope: Scope, fields: list[Field], terms: list[str], depth: int, *, whole_words: bool = False, walks: bool = False
) -> str:
    """A query for the ids of the items that match. With a depth, only so many of the latest."""
    view = scope.view
    prefixes = [
        words.scope(scope.collection.id, field.name, view.locale if index.search_locales(view.schema, field)[0] else "")
        for field in fields
    ]
    open_ended = "" if whole_words or len(terms[-1]) < _MIN_PREFIX_LENGTH else terms[-1]
    groups = [[dialect.search_term(prefix + term, prefix=term == open_ended) for prefix in prefixes] for term in terms]
    alias = scope.statement.alias()
    match = dialect.search_match(alias, scope.statement.param(dialect.search_expression(groups)))
    # PostgreSQL takes even a word that it has never seen to be in one row of 200, and would walk a whole index to find
    # enough of it. It takes the first spelling to pass as few rows, and so walks only for a word that is common.
    in_stage = f"({alias}.stages & {scope.stage}) = {scope.stage}" if walks or depth else scope.in_stage(alias)
    found = f"SELECT item_id FROM cms_searchtext {alias} WHERE {match} AND {in_stage}"
    return f"SELECT item_id FROM ({found} ORDER BY id DESC LIMIT {depth}) latest" if depth else found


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


def condition(scope: Scope, query: Query, *, walks: bool) -> str:
    """`walks` says that an index gives the order, so that the statement could stop after the first matches."""
    fields, title, terms, depth = _fields(scope), _title(scope), _terms(query.search), _depth(scope, query)
    if not (fields and terms):
        return "FALSE"
    in_title = [_ids(scope, title, terms, depth, whole_words=whole) for whole in (True, False) if depth and title]
    return scope.is_among(lambda _: " UNION ".join([_ids(scope, fields, terms, depth, walks=walks), *in_title]))


def rank(scope: Scope, query: Query) -> str:
    """2 where the title has every term as a whole word, 1 where it matches otherwise, and else 0."""
    title, terms = _title(scope), _terms(query.search)

    def in_title(whole: bool) -> str:
        return scope.is_among(lambda _: _ids(scope, title, terms, _depth(scope, query), whole_words=whole))

    return f"CASE WHEN {in_title(True)} THEN 2 WHEN {in_title(False)} THEN 1 ELSE 0 END" if title and terms else ""
