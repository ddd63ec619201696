"""The release screens. `add_to_release` takes a collection, and the entries as `?id=…&id=…`."""

from collections.abc import Iterator

from django.urls import path

from cms.access.actors import Actor
from cms.admin.navigation import Link, site_url
from cms.admin.releases import assembling, overview, publishing
from cms.releases.members import sees_drafts
from cms.schema.catalog import Schema

urlpatterns = [
    path("releases/", overview.Releases.as_view(), name="releases"),
    path("releases/new/", assembling.New.as_view(), name="new_release"),
    path("releases/add/<collection>/", assembling.Add.as_view(), name="add_to_release"),
    path("releases/<id>/", overview.OneRelease.as_view(), name="release"),
    path("releases/<id>/preview/", overview.Preview.as_view(), name="preview_release"),
    path("releases/<id>/share/", overview.Share.as_view(), name="share_release"),
    path("releases/<id>/rename/", assembling.Rename.as_view(), name="rename_release"),
    path("releases/<id>/remove/", assembling.Remove.as_view(), name="remove_from_release"),
    path("releases/<id>/delete/", assembling.Delete.as_view(), name="delete_release"),
    path("releases/<id>/publish/", publishing.Publish.as_view(), name="publish_release"),
    path("releases/<id>/schedule/", publishing.Schedule.as_view(), name="schedule_release"),
    path("releases/<id>/unpublish/", publishing.Unpublish.as_view(), name="unpublish_release"),
    path("releases/<id>/rollback/", publishing.RollBack.as_view(), name="roll_back_release"),
]


def links(actor: Actor, schema: Schema) -> Iterator[Link]:
    if sees_drafts(actor):
        yield Link("", "Releases", "rocket_launch", site_url(actor.site, "releases"))
