"""Full-text search: every term must be in some readable field. The last may be the start of a word."""

from caching.problems import Invalid
from cms.content import index, words
from cms.query import dialect
from cms.query.scopes import Scope
from cms.schema.fields import Field

MAX_LENGTH = 200
_MIN_PREFIX_LENGTH = 2


def _terms(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise Invalid(f"Is longer than the limit of {MAX_LENGTH} characters.", "search")
    return words.terms(text)


def _matching(scope: Scope, fields: list[Field], terms: list[str], *, whole_words: bool = False) -> str:
    view = scope.view
    prefixes = [
        words.scope(scope.collection.id, field.name, view.locale if index.search_locales(view.schema, field)[0] else "")
        for field in fields
    ]
    open_ended = "" if whole_words or len(terms[-1]) < _MIN_PREFIX_LENGTH else terms[-1]
    groups = [[dialect.search_term(prefix + term, prefix=term == open_ended) for prefix in prefixes] for term in terms]
    alias = scope.statement.alias()
    match = dialect.search_match(alias, scope.statement.param(dialect.search_expression(groups)))
    return f"{scope.alias}.id IN (SELECT item_id FROM cms_searchtext {alias} WHERE {match} AND {scope.in_stage(alias)})"


def _fields(scope: Scope) -> list[Field]:
    readable = scope.view.readable_fields(scope.collection)
    return [scope.field(field.name) for field in scope.collection.search_fields if field.name in readable]


def condition(scope: Scope, text: str) -> str:
    fields, terms = _fields(scope), _terms(text)
    return _matching(scope, fields, terms) if fields and terms else "FALSE"


def rank(scope: Scope, text: str) -> str:
    """2 where the title has every term as a whole word, 1 where it matches otherwise, and else 0."""
    title, terms = scope.collection.title_field, _terms(text)
    if not terms or title is None or title not in _fields(scope):
        return ""
    exact, partial = (_matching(scope, [title], terms, whole_words=whole) for whole in (True, False))
    return f"CASE WHEN {exact} THEN 2 WHEN {partial} THEN 1 ELSE 0 END"
