"""Outgoing webhooks, and the log of what was sent to each."""

from functools import partial
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from cms.actions import webhooks
from cms.api.base import ManagementView, listing, reply
from cms.api.paging import paged
from cms.models import Delivery, Webhook
from cms.models.webhooks import Signed


def signed_end(end: Signed, with_secret: bool) -> dict[str, Any]:
    """What a webhook and a publish hook have in common."""
    return {
        "id": end.pk,
        "createdAt": end.created_at,
        "formerSecretExpiresAt": end.former_expires_at if end.in_grace else None,
        **({"secret": end.secret} if with_secret else {}),
    }


def _webhook(webhook: Webhook, with_secret: bool = False) -> dict[str, Any]:
    own = webhooks.definition_of(webhook) | {"disabledBecause": webhook.disabled_because or None}
    return signed_end(webhook, with_secret) | own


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
        return paged(request, webhooks.deliveries_of(webhooks.stored_webhook(self.actor, id)), partial(map, _delivery))


class Resend(ManagementView):
    def post(self, request: Request, id: str, event: str = "") -> Response:
        return reply({"queued": webhooks.resend(self.actor, id, event)})
