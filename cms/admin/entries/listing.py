"""A collection's list: its own columns, search, filters, sorting and status."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from caching.problems import Invalid
from cms.admin.entries import filtering, labels
from cms.admin.entries.base import PAGE_SIZE, CollectionScreen
from cms.admin.entries.entry import STATUSES, Entry, entries_of
from cms.admin.entries.wording import Wording
from cms.query.reading import Found
from cms.query.spec import Query
from cms.schema import addresses, walking
from cms.schema.fields import INDEXABLE_TYPES, PAGES, REFERENCE_TYPES, Field, Fields

_COLUMN_TYPES = INDEXABLE_TYPES | REFERENCE_TYPES | {"text"}
_DEFAULT_COLUMNS = 4
SEARCH_DEPTH = 500
_LATEST_FIRST = "-updatedAt"


class Entries(CollectionScreen):
    template_name = "admin/entries/list.html"

    def get_title(self) -> str:
        return self.collection.label

    def get_crumbs(self) -> list[tuple[str, str]]:
        return []

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.collection.singleton and (rows := self.reader.find(self.collection, Query(limit=1)).rows):
            return redirect(self.own_url("entry", rows[0].id))
        return super().get(request)

    @cached_property
    def fields(self) -> Fields:
        return self.reader.readable_fields(self.collection)

    @cached_property
    def possible_columns(self) -> list[Field]:
        return [f for f in self.fields.values() if f.type in _COLUMN_TYPES and f.name != self.title_field.name]

    @cached_property
    def title_field(self) -> Field:
        field = self.collection.title_field
        return field if field and field.name in self.fields else Field("", "json", "Entry")

    @cached_property
    def columns(self) -> list[Field]:
        """The person's own choice, which their session remembers."""
        key = f"columns:{self.collection.id}"
        if "column" in self.request.GET:
            self.request.session[key] = [name for name in self.request.GET.getlist("column") if name in self.fields]
        if (chosen := self.request.session.get(key)) is not None:
            return [field for field in self.possible_columns if field.name in chosen]
        dull = () if self.collection.name == PAGES else ("text", "slug")
        return [field for field in self.possible_columns if field.type not in dull][:_DEFAULT_COLUMNS]

    @cached_property
    def filters(self) -> list[filtering.Filter]:
        return filtering.offered(self.reader, self.fields, self.request.GET)

    def _query(self) -> Query:
        given = self.request.GET
        search = given.get("q", "").strip()
        sort = given.get("sort") or ("" if search else _LATEST_FIRST)
        return Query(
            filter={each.field.name: condition for each in self.filters if (condition := each.condition)} or None,
            sort=[sort] if sort else [],
            search=search,
            status=given.get("status", ""),
            limit=PAGE_SIZE,
            offset=(self.page_number - 1) * PAGE_SIZE,
            # Counting would run the search a second time.
            total=not search,
            search_depth=SEARCH_DEPTH,
        )

    def _heading(self, field: Field, sort: str) -> dict[str, Any]:
        order = {field.name: "ascending", f"-{field.name}": "descending"}.get(sort)
        following = f"-{field.name}" if order == "ascending" else field.name
        sortable = field.type in INDEXABLE_TYPES and not field.many
        return {"label": field.title, "order": order, "sort": following if sortable else ""}

    def _labels(self, entries: list[Entry]) -> labels.Labels:
        held = (walking.references(self.schema, field, entry.row.data) for field in self.columns for entry in entries)
        chosen = {(each.field.target, each.exact[1]) for each in self.filters if each.field.target and each.exact[1]}
        return labels.of_references(self.reader, chosen.union(*held))

    def _cell(self, wording: Wording, field: Field, entry: Entry) -> dict[str, Any]:
        value = self.schema.value(field, entry.row.data)
        first = wording.labels.get(value[0] if field.many else value, {}) if value and field.type == "media" else {}
        return {"text": Truncator(wording.text(field, value)[:200]).chars(70), "thumbnail": first.get("thumbnail")}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        query, found, problem = Query(), Found([], 0, None), None
        try:
            query = self._query()
            found = self.read(lambda reader, collection: reader.find(collection, query))
        except Invalid as refused:
            problem = refused
        entries = entries_of(self.reader, [(self.collection, row) for row in found.rows])
        wording, sort = Wording(self.schema, self._labels(entries)), "".join(query.sort)
        uncounted = found.total is None and found.next_cursor is not None
        total = query.offset + len(entries) + uncounted if found.total is None else found.total
        return super().get_context_data(
            rows=[(entry, [self._cell(wording, field, entry) for field in self.columns]) for entry in entries],
            headings=[self._heading(field, sort) for field in (self.title_field, *self.columns)],
            updated=self._heading(Field("updatedAt", "datetime", "Updated"), sort),
            page_obj=Paginator(range(total), PAGE_SIZE).get_page(self.page_number),
            filters=[(each, wording.labels.get(each.exact[1])) for each in self.filters],
            statuses=STATUSES,
            query=query,
            problem=problem,
            uncounted=uncounted,
            broad=query.search and not (query.sort or query.filter or query.status) and total >= SEARCH_DEPTH,
            may=self.allowed(),
            delivery=addresses.list_url(self.actor.site, self.collection.name),
        )
