"""Publish hooks, and the endpoint that they are called at."""

from functools import partial
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from caching import proxies
from caching.front import admission
from caching.front.runtime import BLOCKING, finish
from cms.actions import publish_hooks
from cms.api import json
from cms.api.base import ManagementView, body_stream, listing, reply
from cms.api.paging import paged
from cms.api.webhooks import signed_end
from cms.models import PublishHook, Receipt
from cms.webhooks import inbound


def _hook(hook: PublishHook, with_secret: bool = False) -> dict[str, Any]:
    refusal = {"refusedAt": hook.refused_at, "refusedBecause": hook.refused_because or None}
    return signed_end(hook, with_secret) | {"name": hook.name, "role": hook.role.name, "url": hook.url} | refusal


def _receipt(receipt: Receipt) -> dict[str, Any]:
    return {"id": receipt.message_id} | {
        name: getattr(receipt, name) for name in ("at", "status", "summary", "result", "repeats")
    }


class PublishHooks(ManagementView):
    def get(self, request: Request) -> Response:
        return listing([_hook(hook) for hook in publish_hooks.hooks_of(self.actor)])

    def post(self, request: Request) -> Response:
        return reply(_hook(publish_hooks.create_hook(self.actor, self.body), with_secret=True), 201)


class OnePublishHook(ManagementView):
    def get(self, request: Request, id: str) -> Response:
        return reply(_hook(publish_hooks.stored_hook(self.actor, id)))

    def delete(self, request: Request, id: str) -> Response:
        publish_hooks.delete_hook(self.actor, id)
        return Response(status=204)


class RotatePublishHook(ManagementView):
    def post(self, request: Request, id: str) -> Response:
        return reply(_hook(publish_hooks.rotate_secret(self.actor, id, self.body), with_secret=True))


class Receipts(ManagementView):
    def get(self, request: Request, id: str) -> Response:
        hook = publish_hooks.stored_hook(self.actor, id)
        return paged(request, publish_hooks.receipts_of(self.actor, hook), partial(map, _receipt))


class Inbound(APIView):
    """The signature is the only credential."""

    authentication_classes = []
    permission_classes = []

    def post(self, request: Request, id: str) -> Response:
        hook, body = inbound.authenticate(
            id,
            request.headers,
            read_body=lambda: json.read_limited(body_stream(request)),
            count_stranger=lambda: finish(admission.count_visitor(BLOCKING, proxies.budget_owner_of(request))),
        )
        result, repeated = inbound.apply_once(hook, request.headers["webhook-id"], lambda: json.loads(body))
        return reply(result, repeated=repeated)
