"""Roles, API keys, the audit log and the caller's own rights."""

from functools import partial
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from caching.origin import Bundle
from cms.actions import audit, keys, roles
from cms.api.base import ManagementView, listing, reply
from cms.api.paging import paged, query_in
from cms.models import ApiKey, AuditEntry, Role


class Roles(ManagementView):
    def get(self, request: Request) -> Response:
        self.actor.rights.require_manage("roles")
        return listing(
            [roles.definition_of(role) for role in Role.objects.filter(site=self.actor.site).order_by("name")]
        )

    def post(self, request: Request) -> Response:
        return reply(roles.definition_of(roles.save_role(self.actor, self.body)), 201)


class OneRole(ManagementView):
    def get(self, request: Request, name: str) -> Response:
        self.actor.rights.require_manage("roles")
        return reply(roles.definition_of(roles.stored_role(self.actor.site, name)))

    def patch(self, request: Request, name: str) -> Response:
        return reply(roles.definition_of(roles.save_role(self.actor, self.body, name)))

    def delete(self, request: Request, name: str) -> Response:
        roles.delete_role(self.actor, name)
        return Response(status=204)


def _key(key: ApiKey, token: str = "") -> dict[str, Any]:
    times = {"createdAt": key.created_at, "expiresAt": key.expires_at, "revokedAt": key.revoked_at}
    return {"id": key.pk, "name": key.name, "role": key.role.name, "prefix": key.prefix, **times} | (
        {"token": token} if token else {}
    )


class Keys(ManagementView):
    def get(self, request: Request) -> Response:
        self.actor.rights.require_manage("keys")
        return listing(
            [_key(key) for key in ApiKey.objects.filter(site=self.actor.site).select_related("role").order_by("pk")]
        )

    def post(self, request: Request) -> Response:
        return reply(_key(*keys.create_key(self.actor, self.body)), 201)


class RevokeKey(ManagementView):
    def post(self, request: Request, id: str) -> Response:
        return reply(_key(keys.revoke_key(self.actor, id)))


class RotateKey(ManagementView):
    def post(self, request: Request, id: str) -> Response:
        return reply(_key(*keys.rotate_key(self.actor, id, self.body)))


class OwnPermissions(ManagementView):
    def get(self, request: Request) -> Response:
        bundle: Bundle = request.auth  # type: ignore[assignment]
        return reply({"site": self.actor.site, "principal": bundle.principal, **bundle.rules})


def _audit_line(line: AuditEntry) -> dict[str, Any]:
    who = {"at": line.at, "actor": line.actor, "actorName": line.actor_name, "via": line.via}
    return who | {"action": line.action, "collection": line.collection, "target": line.target, "summary": line.summary}


class AuditLog(ManagementView):
    def get(self, request: Request) -> Response:
        return paged(request, audit.visible(self.actor, query_in(request).search), partial(map, _audit_line))
