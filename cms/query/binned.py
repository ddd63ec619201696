"""The bin, which no other query sees."""

from caching import sql
from cms.content import rows
from cms.models import Item
from cms.query import filters, scopes
from cms.query.scopes import Scope, Statement, View
from cms.schema.catalog import CollectionSchema


def find(
    view: View, collection: CollectionSchema, limit: int, offset: int = 0, ids: list[str] | None = None
) -> list[Item]:
    """The deleted items that the caller may restore and whose drafts they may see, the latest first."""
    scope = Scope(view, Statement(), collection, "item", stage="")

    def may(action: str) -> str:
        rule = view.rights.rule(collection.name, action)
        return filters.rule_condition(scope, rule) if rule else "FALSE"

    conditions = [may("read"), may("delete"), f"({may('update')} OR {may('publish')})"]
    conditions += [] if ids is None else [scopes.among(scope, ids)]
    order = "ORDER BY deleted_at DESC, id"
    page = sql.run(
        f"SELECT id FROM cms_item item WHERE collection_id = {collection.id} AND deleted_at IS NOT NULL"
        f" AND {filters.all_of(conditions)} {order} LIMIT {limit} OFFSET {offset}",
        scope.statement.params,
    )
    return rows.select(Item, f"id {sql.among('$1')} {order}", [[key for (key,) in page]])
