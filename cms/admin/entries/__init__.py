"""What an editor does with items and pages. Pages are the collection `_pages`."""

from collections.abc import Iterator

from django.urls import path

from cms.access.actors import Actor
from cms.admin.entries import bulk, form, listing, live, picker, preview, revisions, submitting, trash
from cms.admin.entries.base import icon_of, readable_collections
from cms.admin.navigation import Link, site_url
from cms.schema.catalog import Schema

urlpatterns = [
    path("content/<collection>/", listing.Entries.as_view(), name="entries"),
    path("content/<collection>/new/", form.EntryForm.as_view(), name="new_entry"),
    path("content/<collection>/save/", submitting.Save.as_view(), name="save_entry"),
    path("content/<collection>/pick/", picker.Picker.as_view(), name="pick_entries"),
    path("content/<collection>/publish/", bulk.Publish.as_view(), name="publish_entries"),
    path("content/<collection>/unpublish/", bulk.Unpublish.as_view(), name="unpublish_entries"),
    path("content/<collection>/delete/", bulk.Delete.as_view(), name="delete_entries"),
    path("content/<collection>/bin/", trash.Bin.as_view(), name="bin"),
    path("content/<collection>/bin/erase/", trash.Erase.as_view(), name="erase_entries"),
    path("content/<collection>/<id>/", form.EntryForm.as_view(), name="entry"),
    path("content/<collection>/<id>/preview/", preview.Preview.as_view(), name="preview_entry"),
    path("content/<collection>/<id>/history/", revisions.History.as_view(), name="history"),
    path("live/", live.Progress.as_view(), name="live"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    for collection in readable_collections(actor, schema):
        yield Link("Content", collection.label, icon_of(collection), site_url(actor.site, "entries", collection.name))
