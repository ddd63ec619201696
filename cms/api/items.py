"""Items, and pages, which are the same views with `collection` fixed."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from caching.problems import Invalid, NotFound
from cms.actions import removing, saving
from cms.api import entries, paging
from cms.api.base import ManagementView, listing, reply
from cms.content import history, usage
from cms.content.rows import Stored
from cms.models import Revision
from cms.query import reading, shaping, spec
from cms.query.reading import Reader
from cms.query.selecting import Row
from cms.schema import catalog
from cms.schema.catalog import CollectionSchema
from cms.schema.fields import PAGES
from cms.validation import validated


class EntryView(ManagementView):
    def read(self, name: str, work: Any) -> Any:
        """Calls `work` with a reader of drafts and the collection."""
        self.actor.rights.require(name, "read")
        locale = self.request.query_params.get("locale", "")
        return reading.read(
            self.actor.site, self.actor.rights, lambda r: work(r, r.collection(name)), drafts=True, locale=locale
        )

    def described(self, reader: Reader, collection: CollectionSchema, rows: list[Row]) -> list[dict[str, Any]]:
        """With `fields`, `data` is shaped as delivery would: in one locale, with relations expanded."""
        described = entries.of_rows(reader, collection, rows)
        if chosen := self.request.query_params.get("fields"):
            for entry, data in zip(
                described, shaping.delivered(reader, collection, rows, spec.selection_of(chosen)), strict=True
            ):
                entry.update(data if collection.name == PAGES else {"data": data})
        return described

    def written(self, name: str, results: list[Stored], *, by_editor: bool = True) -> list[dict[str, Any]]:
        schema = catalog.last_seen(self.actor.site) or catalog.current(self.actor.site)
        return entries.of_written(
            Reader(schema, self.actor.rights), schema.collection(name), [each.item for each in results], by_editor
        )

    def one(self, entry: dict[str, Any], status: int = 200) -> Response:
        response = reply(entry, status)
        if entry["revision"] is not None:
            response["ETag"] = f'"{entry["revision"]}"'
        return response

    def save(self, name: str, edit: saving.Edit) -> Response:
        edit.if_revision = entries.revision_in(self.request.headers.get("If-Match")) if edit.id else None
        return self.one(self.written(name, saving.save(self.actor, name, [edit]))[0], 200 if edit.id else 201)

    def edit(self, name: str, item_id: str | None) -> saving.Edit:
        return entries.edit_of(
            name, item_id, validated(entries.PageWrite if name == PAGES else entries.ItemWrite, self.body)
        )


def visible(reader: Reader, collection: CollectionSchema, item_id: str) -> Row:
    if (row := reader.by_id(collection, item_id)) is None:
        raise NotFound(f"There is no entry {item_id}.")
    return row


class Items(EntryView):
    def get(self, request: Request, collection: str) -> Response:
        query = spec.from_parameters((key, value) for key, values in request.query_params.lists() for value in values)
        query.status = request.query_params.get("status", "")

        def work(reader: Reader, schema: CollectionSchema) -> Response:
            found = reader.find(schema, query)
            return reply(self.described(reader, schema, found.rows), **found.meta)

        return self.read(collection, work)

    def post(self, request: Request, collection: str) -> Response:
        self.actor.rights.require(collection, "create")
        return self.save(collection, self.edit(collection, None))


class Item(EntryView):
    def get(self, request: Request, collection: str, id: str) -> Response:
        return self.one(self.read(collection, lambda r, schema: self.described(r, schema, [visible(r, schema, id)]))[0])

    def patch(self, request: Request, collection: str, id: str) -> Response:
        return self.save(collection, self.edit(collection, id))

    def delete(self, request: Request, collection: str, id: str) -> Response:
        expected = entries.revision_in(request.headers.get("If-Match"))
        removing.delete(self.actor, collection, [id], confirm=self.flag("confirm"), if_revision=expected)
        return Response(status=204)


class Bulk(EntryView):
    def post(self, request: Request, collection: str) -> Response:
        asked = validated(entries.Bulk, self.body)
        op, given = asked["op"], asked["items"]
        self.actor.rights.require(collection, "publish" if op == "unpublish" else op)
        for n, entry in enumerate(given):
            if ("id" in entry) == (op == "create"):
                raise Invalid(
                    "Ids are given out by the server." if "id" in entry else "This field is required.", f"items.{n}.id"
                )
        ids = [entry.get("id", "") for entry in given]
        if op in ("create", "update"):
            edits = [
                entries.edit_of(collection, entry.get("id"), entry, f"items.{n}.") for n, entry in enumerate(given)
            ]
            results = saving.save(self.actor, collection, edits)
        elif op == "delete":
            removing.delete(self.actor, collection, ids, confirm=self.flag("confirm"))
            return listing([{"id": each} for each in ids])
        else:
            results = (saving.publish if op == "publish" else removing.unpublish)(self.actor, collection, ids)
        return reply(self.written(collection, results), 201 if op == "create" else 200, total=len(results))


class Publish(EntryView):
    def post(self, request: Request, collection: str, id: str) -> Response:
        given = {"publishAt": None} | validated(entries.Schedule, self.body) | {"status": "published"}
        return self.save(collection, entries.edit_of(collection, id, given))


class Unpublish(EntryView):
    def post(self, request: Request, collection: str, id: str) -> Response:
        return self.one(self.written(collection, removing.unpublish(self.actor, collection, [id]))[0])


class Restore(EntryView):
    def post(self, request: Request, collection: str, id: str) -> Response:
        restored = removing.restore(self.actor, collection, [id])
        return self.one(self.written(collection, restored, by_editor=False)[0])


class Revert(EntryView):
    def post(self, request: Request, collection: str, id: str, revision: int) -> Response:
        return self.save(collection, saving.Edit(id, revert_to=revision))


class Revisions(EntryView):
    def get(self, request: Request, collection: str, id: str) -> Response:
        def work(reader: Reader, schema: CollectionSchema) -> Response:
            def spell(each: Revision) -> dict[str, Any]:
                return (
                    {"id": str(each.number), "revision": each.number, "kind": each.kind, "author": each.author_name}
                    | {"createdAt": each.created_at, "publishedAt": each.published_at}
                    | entries.spelled(reader, schema, history.readable_data(reader, schema, each))
                )

            return paging.paged(request, history.revisions(reader, schema, id), lambda page: map(spell, page))

        return self.read(collection, work)


def uses(found: usage.Usage) -> Response:
    listed = [
        {"collection": use.collection.name, "id": use.item_id, "title": use.title, "field": use.field}
        for use in found.listed
    ]
    return reply(listed, more=found.more)


class Usage(EntryView):
    def get(self, request: Request, collection: str, id: str) -> Response:
        return uses(self.read(collection, lambda r, schema: usage.of(self.actor, r.schema, visible(r, schema, id).id)))
