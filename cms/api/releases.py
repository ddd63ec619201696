from collections.abc import Sequence
from functools import partial
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cms.access.actors import Actor
from cms.actions import releases, releasing
from cms.actions.saving import KEEP
from cms.api.base import ManagementView, reply
from cms.api.entries import Schedule
from cms.api.paging import paged
from cms.models import Release
from cms.releases import members, review
from cms.schema.fields import PAGES
from cms.validation import Strict, validated


class Rollback(Strict):
    onConflict = serializers.ChoiceField(releasing.ON_CONFLICT, default="refuse")


def _listed(actor: Actor, found: Sequence[Release]) -> list[dict[str, Any]]:
    targets = members.targets_of(actor, found)
    return [
        {
            "id": release.pk,
            "name": release.name,
            "status": release.status,
            "failure": release.failure or None,
            "items": [{"collection": name, "id": key} for name, key in targets[release.pk] if name != PAGES],
            "pages": [key for name, key in targets[release.pk] if name == PAGES],
            "publishAt": release.publish_at,
            "unpublishAt": release.unpublish_at,
            "createdAt": release.created_at,
            "publishedAt": release.published_at,
        }
        for release in found
    ]


class ReleaseView(ManagementView):
    def one(self, release: Release, status: int = 200) -> Response:
        lines = review.of(self.actor, release)
        entries = [
            {"collection": line.collection.name, "id": line.id, "title": line.title}
            | {"revision": line.revision, "movedOn": line.moved_on}
            for line in lines
        ]
        problems = [
            error | {"path": f"{line.collection.name}.{line.id}.{error.get('path', '')}".rstrip(".")}
            for line in lines
            for error in line.errors
        ]
        return reply(_listed(self.actor, [release])[0] | {"entries": entries, "problems": problems}, status)


class Releases(ReleaseView):
    def get(self, request: Request) -> Response:
        return paged(request, members.releases_of(self.actor), partial(_listed, self.actor))

    def post(self, request: Request) -> Response:
        return self.one(releases.save_release(self.actor, self.body), 201)


class OneRelease(ReleaseView):
    def get(self, request: Request, id: str) -> Response:
        return self.one(members.stored_release(self.actor, id))

    def patch(self, request: Request, id: str) -> Response:
        return self.one(releases.save_release(self.actor, self.body, id))

    def delete(self, request: Request, id: str) -> Response:
        releases.delete_release(self.actor, id)
        return Response(status=204)


class Publish(ReleaseView):
    def post(self, request: Request, id: str) -> Response:
        times = validated(Schedule, self.body)
        return self.one(releasing.publish(self.actor, id, times.get("publishAt"), times.get("unpublishAt", KEEP)))


class Unpublish(ReleaseView):
    def post(self, request: Request, id: str) -> Response:
        return self.one(releasing.unpublish(self.actor, id))


class RollBack(ReleaseView):
    def post(self, request: Request, id: str) -> Response:
        return self.one(releasing.roll_back(self.actor, id, validated(Rollback, self.body)["onConflict"]))
