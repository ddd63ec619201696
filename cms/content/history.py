"""An item's revisions, for those who may see its draft."""

from typing import Any

from django.db.models import QuerySet

from caching import sql
from caching.problems import Forbidden, NotFound
from cms.models import Revision
from cms.query.reading import Reader
from cms.schema import refit
from cms.schema.catalog import CollectionSchema


def revisions(reader: Reader, collection: CollectionSchema, item_id: str) -> QuerySet[Revision]:
    """Newest first. `reader` must be one of drafts."""
    if (row := reader.by_id(collection, item_id)) is None:
        raise NotFound(f"There is no entry {item_id}.")
    if not row.is_draft:
        raise Forbidden("Only those who may update or publish an entry see its history.")
    return Revision.objects.filter(item=item_id).order_by("-number")


def readable_data(reader: Reader, collection: CollectionSchema, revision: Revision) -> dict[str, Any]:
    return reader.readable_data(collection, refit.fitted(reader.schema, collection.name, revision.data))


def keep_current(ids: list[str]) -> None:
    """Keeps the next autosave from replacing the items' newest revisions."""
    newest = "number = (SELECT revision FROM cms_item WHERE id = cms_revision.item_id)"
    sql.run(
        f"UPDATE cms_revision SET kind = $2 WHERE item_id {sql.among('$1')} AND kind = $3 AND {newest}",
        [ids, Revision.Kind.SAVED.value, Revision.Kind.AUTOSAVED.value],
    )
