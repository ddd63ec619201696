"""Managing publish hooks. A hook's secret is worth its role, so only those who hold all of that role may touch it."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from rest_framework import serializers

from caching.problems import Forbidden, NotFound
from cms.access.actors import Actor
from cms.access.granting import grantable_role, is_grantable, require_grantable, require_may_become
from cms.actions import audit
from cms.actions.keys import within_own_life
from cms.actions.webhooks import grace_in
from cms.models import PublishHook, Receipt
from cms.validation import Strict, validated


class HookDefinition(Strict):
    name = serializers.CharField(max_length=200)
    role = serializers.CharField(max_length=63)


def _require_lasting(actor: Actor) -> None:
    if within_own_life(actor, None):
        raise Forbidden("A key that expires cannot get the secret of a publish hook, which would outlive it.")


def hooks_of(actor: Actor) -> list[PublishHook]:
    actor.rights.require_manage("webhooks")
    every = PublishHook.objects.filter(site=actor.site).select_related("role").order_by("created_at")
    return [hook for hook in every if is_grantable(actor, hook.role)]


def stored_hook(actor: Actor, hook_id: str, *, lock: bool = False) -> PublishHook:
    actor.rights.require_manage("webhooks")
    found = PublishHook.objects.filter(site=actor.site, pk=hook_id)
    if (hook := (found.select_for_update() if lock else found).first()) is None:
        raise NotFound(f"There is no publish hook {hook_id}.")
    require_grantable(actor, hook.role)
    return hook


def receipts_of(actor: Actor, hook: PublishHook) -> QuerySet[Receipt]:
    """Newest first. They name the hook's own rows, which a role that sees only its own cannot read."""
    require_may_become(actor, hook.role, hook.principal)
    return hook.receipts.order_by("-pk")


def create_hook(actor: Actor, given: Any) -> PublishHook:
    """The role never changes, so that receipts stay with those who could read what they name."""
    actor.rights.require_manage("webhooks")
    _require_lasting(actor)
    definition = validated(HookDefinition, given)
    with transaction.atomic():
        role = grantable_role(actor, definition["role"])
        hook = PublishHook.objects.create(site_id=actor.site, name=definition["name"], role=role)
        audit.record(actor, "create publish hook", [(hook.pk, f"{hook.name} ({role.name})")])
        return hook


def delete_hook(actor: Actor, hook_id: str) -> None:
    with transaction.atomic():
        hook = stored_hook(actor, hook_id, lock=True)
        audit.record(actor, "delete publish hook", [(hook.pk, hook.name)])
        hook.delete()


def rotate_secret(actor: Actor, hook_id: str, given: Any) -> PublishHook:
    """For `graceSeconds`, the former secret is accepted too."""
    with transaction.atomic():
        hook = stored_hook(actor, hook_id, lock=True)
        require_may_become(actor, hook.role, hook.principal)
        _require_lasting(actor)
        hook.rotate(grace_in(given))
        audit.record(actor, "rotate publish hook secret", [(hook.pk, hook.name)])
        return hook
