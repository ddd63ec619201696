"""Joining a site. An invitation never opens an account that exists: its owner has to sign in to accept."""

import secrets
from datetime import timedelta
from hashlib import sha256
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from caching import changes
from caching.problems import Conflict, Forbidden, Invalid, NotFound, Problem, Unauthenticated
from cms.access import links
from cms.access.actors import Actor
from cms.access.granting import grantable_role, require_grantable
from cms.actions import accounts, audit
from cms.models import Invitation, Membership, User
from cms.validation import Strict, validated

LIFETIME = timedelta(days=7)


class Invite(Strict):
    email = serializers.EmailField(max_length=150)
    role = serializers.CharField(max_length=63)


def _hashed(token: str) -> str:
    return sha256(token.encode()).hexdigest()


def invite(actor: Actor, given: Any) -> tuple[Invitation, str]:
    """Replaces any earlier invitation of the address. Gives the link, unless it was mailed."""
    actor.rights.require_manage("roles")
    asked = validated(Invite, given)
    email, token = accounts.normalised(asked["email"]), secrets.token_urlsafe(32)
    with changes.transaction():
        role = grantable_role(actor, asked["role"])
        if Membership.objects.filter(site=actor.site, user=accounts.named(email)).exists():
            raise Conflict(f"{email} is a member already.", "email")
        for earlier in Invitation.objects.filter(site=actor.site, email=email):
            require_grantable(actor, earlier.role)
            earlier.delete()
        invitation = Invitation.objects.create(
            site_id=actor.site,
            role=role,
            email=email,
            hashed=_hashed(token),
            invited_by=actor.id,
            mailed=links.can_mail(email),
            expires_at=timezone.now() + LIFETIME,
        )
        audit.record(actor, "invite member", [(invitation.pk, f"{email} ({role})")])
    link = links.url(links.INVITATION_PATH, token)
    if not invitation.mailed:
        return invitation, link
    try:
        links.mail(
            email,
            f"Join {invitation.site} on LumiBase",
            f"{actor.name} has invited you to {invitation.site} as {role}.\n\n{link}\n\n"
            f"The link works once, for {LIFETIME.days} days.\n",
        )
    except Problem:
        invitation.delete()
        raise
    return invitation, ""


def _sender(invitation: Invitation) -> Actor:
    return Actor.of_principal(invitation.site_id, invitation.invited_by, "link")


def opened(token: str) -> Invitation:
    """The invitation, for as long as its sender could still make it."""
    invitation = Invitation.objects.filter(hashed=_hashed(token), expires_at__gt=timezone.now()).first()
    try:
        if invitation:
            sender = _sender(invitation)
            sender.rights.require_manage("roles")
            require_grantable(sender, invitation.role)
            return invitation
    except (Unauthenticated, Forbidden):
        pass
    raise NotFound("This invitation has been used, withdrawn or has expired. Ask for a new one.")


def accept(token: str, owner: User | None, *, name: str = "", password: str = "") -> User:
    """`owner` is the address's account, whose password the caller has checked, or `None` to create it.

    `password` is needed for a new account, and for one whose password another site's manager may know.
    """
    with changes.transaction():
        invitation = opened(token)
        sender = _sender(invitation)
        user = (found := accounts.named(invitation.email)) and accounts.locked(found.pk)
        if user != owner or (user and owner and user.password != owner.password) or not invitation.delete()[0]:
            raise Conflict("The account has changed in the meantime. Open the link again.")
        needs_password = user is None or user.password_exposed
        if user and needs_password and user.check_password(password):
            raise Invalid("Choose one that differs from the current password.", "password")
        user = user or User.objects.create(username=invitation.email, email=invitation.email, first_name=name)
        Membership.objects.get_or_create(site=invitation.site, user=user, defaults={"role": invitation.role})
        if needs_password:
            accounts.set_password(user, password, shown_to=None if invitation.mailed else sender)
        actor = Actor.of_principal(invitation.site_id, user.principal, "link")
        audit.record(actor, "join site", [(user.principal, f"{user.username} ({invitation.role})")])
        return user
