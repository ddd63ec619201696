"""Receives a request to a publish hook: checks its signature, and applies it once."""

from collections.abc import Callable, Mapping
from typing import Any

import standardwebhooks
from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from caching import changes, limits, pointer, shapes
from caching.problems import Invalid, NotFound, Problem, Unauthenticated
from cms.access.actors import Actor
from cms.access.bundles import rights_of
from cms.models import PublishHook, Receipt
from cms.schema import catalog
from cms.validation import validated
from cms.webhooks import orders

HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")
_MAX_ID_LENGTH = 255
_MAX_SUMMARY_LENGTH = 500


def _refusal(hook: PublishHook, headers: Mapping[str, str], body: bytes) -> str:
    """Why the request cannot be trusted, or nothing if it can."""
    if missing := [name for name in HEADERS if not headers.get(name)]:
        return f"The header {missing[0]} is missing."
    reason = ""
    for secret in hook.valid_secrets:
        try:
            standardwebhooks.Webhook(secret).verify(body, {name: headers[name] for name in HEADERS}, json_parse=False)
        except standardwebhooks.WebhookVerificationError as error:
            reason = f"The signature was refused: {str(error).lower()}."
        else:
            return ""
    return reason


def authenticate(
    hook_id: str, headers: Mapping[str, str], read_body: Callable[[], bytes], count_stranger: Callable[[], None]
) -> tuple[PublishHook, bytes]:
    hook = PublishHook.objects.filter(pk=hook_id).first() if shapes.ID.fullmatch(hook_id) else None
    if hook is None:
        count_stranger()
        raise NotFound("There is no such publish hook.")
    if reason := _refusal(hook, headers, body := read_body()):
        count_stranger()
        # Written at most once a second, so that a flood of bad requests cannot keep the database busy.
        now = timezone.now()
        if reason != hook.refused_because or not hook.refused_at or (now - hook.refused_at).total_seconds() > 1:
            PublishHook.objects.filter(pk=hook.pk).update(refused_at=now, refused_because=reason)
        raise Unauthenticated(reason)
    limits.spend(hook.principal, settings.API_RATE_LIMIT)
    return hook, body


def apply_once(hook: PublishHook, message_id: str, parse_body: Callable[[], Any]) -> tuple[dict[str, Any], bool]:
    """Gives the result once it is live, and whether the id was a repeat. A refused request does not use up its id."""
    if len(message_id) > _MAX_ID_LENGTH or not message_id.isprintable():
        raise Invalid(f"Must be at most {_MAX_ID_LENGTH} printable characters.", "webhook-id")
    receipt = Receipt(hook=hook, message_id=message_id)
    try:
        with transaction.atomic():
            applied = _apply_unless_repeated(receipt, parse_body)
    except Problem as problem:
        receipt.status = problem.status
        receipt.summary = f"{receipt.summary}: {problem}".removeprefix(": ").replace("\0", "")[:_MAX_SUMMARY_LENGTH]
        receipt.save()
        raise
    # Whoever made the change may have died before every server knew of it.
    pointer.settle(hook.site_id)
    return applied.result or {}, applied is not receipt


def _apply_unless_repeated(receipt: Receipt, parse_body: Callable[[], Any]) -> Receipt:
    site = receipt.hook.site_id
    schema = catalog.for_writing(site)
    # A hook's requests take turns, so that two with one id, or with one new slug, cannot both go ahead.
    if (hook := PublishHook.objects.select_for_update().filter(pk=receipt.hook_id).first()) is None:
        raise NotFound("There is no such publish hook.")
    applied = hook.receipts.filter(message_id=receipt.message_id, result__isnull=False)
    if earlier := applied.first():
        applied.update(repeats=F("repeats") + 1)
        return earlier
    order = validated(orders.Order, parse_body())
    receipt.summary = orders.summary(order)
    actor = Actor(site, hook.principal, hook.name, "hook", rights_of(hook.role, hook.principal))
    with changes.transaction():
        target = orders.carry_out(actor, schema, order)
    receipt.result = {"action": order["action"], **target, "version": pointer.read_stored([site])[site].position[0]}
    receipt.save()
    return receipt
