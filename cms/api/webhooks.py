"""Outgoing webhooks, publish hooks, and the endpoint that publish hooks are called at."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from caching import proxies
from caching.front import admission
from caching.front.runtime import BLOCKING, finish
from cms.actions import publish_hooks, webhooks
from cms.api import json
from cms.api.base import ManagementView, body_stream, listing, reply
from cms.models import Delivery, PublishHook, Receipt, Webhook
from cms.models.webhooks import Signed
from cms.query import spec
from cms.webhooks import inbound


def _common(end: Signed, with_secret: bool) -> dict[str, Any]:
    return {
        "id": end.pk,
        "createdAt": end.created_at,
        "formerSecretExpiresAt": end.former_expires_at if end.in_grace else None,
        **({"secret": end.secret} if with_secret else {}),
    }


def _webhook(webhook: Webhook, with_secret: bool = False) -> dict[str, Any]:
    own = webhooks.definition_of(webhook) | {"disabledBecause": webhook.disabled_because or None}
    return _common(webhook, with_secret) | own


def _delivery(delivery: Delivery) -> dict[str, Any]:
    attempts = [
        {name: getattr(attempt, name) for name in ("at", "status", "outcome", "milliseconds", "response")}
        for attempt in delivery.attempts.all()
    ]
    return {
        "id": delivery.event_id,
        "state": delivery.state,
        "event": delivery.event,
        "nextAttemptAt": delivery.next_attempt_at,
        "attempts": attempts,
    }


def _hook(hook: PublishHook, with_secret: bool = False) -> dict[str, Any]:
    refusal = {"refusedAt": hook.refused_at, "refusedBecause": hook.refused_because or None}
    return _common(hook, with_secret) | {"name": hook.name, "role": hook.role.name, "url": hook.url} | refusal


def _receipt(receipt: Receipt) -> dict[str, Any]:
    return {"id": receipt.message_id} | {
        name: getattr(receipt, name) for name in ("at", "status", "summary", "result", "repeats")
    }


def _paged(request: Request, log: QuerySet[Any], spell: Callable[[Any], dict[str, Any]]) -> Response:
    query = spec.from_parameters(request.query_params.items())  # type: ignore[arg-type]
    return reply([spell(each) for each in log[query.offset : query.offset + query.limit]], total=log.count())


class Webhooks(ManagementView):
    def get(self, request: Request) -> Response:
        return listing([_webhook(webhook) for webhook in webhooks.webhooks_of(self.actor)])

    def post(self, request: Request) -> Response:
        return reply(_webhook(webhooks.save_webhook(self.actor, self.body), with_secret=True), 201)


class OneWebhook(ManagementView):
    def get(self, request: Request, id: str) -> Response:
        return reply(_webhook(webhooks.stored_webhook(self.actor, id)))

    def patch(self, request: Request, id: str) -> Response:
        return reply(_webhook(webhooks.save_webhook(self.actor, self.body, id)))

    def delete(self, request: Request, id: str) -> Response:
        webhooks.delete_webhook(self.actor, id)
        return Response(status=204)


class RotateWebhook(ManagementView):
    def post(self, request: Request, id: str) -> Response:
        return reply(_webhook(webhooks.rotate_secret(self.actor, id, self.body), with_secret=True))


class SendTest(ManagementView):
    def post(self, request: Request, id: str) -> Response:
        return reply(_delivery(webhooks.send_test(self.actor, id)))


class Deliveries(ManagementView):
    def get(self, request: Request, id: str) -> Response:
        return _paged(request, webhooks.deliveries_of(webhooks.stored_webhook(self.actor, id)), _delivery)


class Resend(ManagementView):
    def post(self, request: Request, id: str, event: str = "") -> Response:
        return reply({"queued": webhooks.resend(self.actor, id, event)})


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
        return _paged(request, publish_hooks.receipts_of(self.actor, hook), _receipt)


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


urlpatterns = [
    path("webhooks", Webhooks.as_view()),
    path("webhooks/<id>", OneWebhook.as_view()),
    path("webhooks/<id>/rotate", RotateWebhook.as_view()),
    path("webhooks/<id>/test", SendTest.as_view()),
    path("webhooks/<id>/resend", Resend.as_view()),
    path("webhooks/<id>/deliveries", Deliveries.as_view()),
    path("webhooks/<id>/deliveries/<event>/resend", Resend.as_view()),
    path("publish-hooks", PublishHooks.as_view()),
    path("publish-hooks/<id>", OnePublishHook.as_view()),
    path("publish-hooks/<id>/rotate", RotatePublishHook.as_view()),
    path("publish-hooks/<id>/receipts", Receipts.as_view()),
    path("hooks/<id>", Inbound.as_view()),
]
