"""The people of a site. Nobody changes a member who holds more than they do."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from caching import changes
from caching.problems import Conflict, Forbidden, NotFound, Unauthenticated
from cms.access.actors import Actor
from cms.access.granting import grantable_role, is_grantable, require_grantable
from cms.actions import accounts, audit
from cms.models import Invitation, Membership, Role
from cms.validation import Strict, validated


class RoleChange(Strict):
    role = serializers.CharField(max_length=63)
    ignored = ("id", "email", "name", "status", "expiresAt")


@dataclass(frozen=True)
class Member:
    # A person's principal, which is what `$CURRENT_USER` stands for, or else an invitation's id.
    id: str
    email: str
    name: str
    role: str
    status: str
    expires_at: datetime | None = None

    @classmethod
    def of(cls, row: Membership | Invitation) -> "Member":
        if isinstance(row, Invitation):
            status = "invited" if row.expires_at > timezone.now() else "expired"
            return cls(row.pk, row.email, row.email, row.role.name, status, row.expires_at)
        user = row.user
        return cls(user.principal, user.email, str(user), row.role.name, "active" if user.is_active else "deactivated")


def members_of(actor: Actor) -> list[Member]:
    actor.rights.require_manage("roles")
    joined = Membership.objects.filter(site=actor.site).select_related("user", "role").order_by("user__username")
    invited = Invitation.objects.filter(site=actor.site).select_related("role").order_by("email")
    return [*map(Member.of, joined), *map(Member.of, invited)]


def changeable(actor: Actor, member_id: str) -> Membership | Invitation:
    """Locks the row until the transaction ends."""
    actor.rights.require_manage("roles")
    number = member_id.removeprefix("user-")
    row: Membership | Invitation | None
    if number != member_id and number.isascii() and number.isdecimal():
        row = Membership.objects.select_for_update().filter(site=actor.site, user=int(number[:18])).first()
    else:
        row = Invitation.objects.select_for_update().filter(site=actor.site, pk=member_id).first()
    if row is None:
        raise NotFound(f"There is no member {member_id}.")
    require_grantable(actor, row.role)
    return row


def _require_own_password(membership: Membership, role: Role) -> None:
    """A manager who may know the member's password must not gain by the member's new role."""
    # The lock waits for a reset that is under way.
    user = accounts.locked(membership.user_id)
    if not user.password_exposed_to:
        return
    for principal in (user.principal, user.password_exposed_to):
        with suppress(Unauthenticated, Forbidden):
            if is_grantable(Actor.of_principal(membership.site_id, principal, "link"), role):
                return
    message = f"Someone who holds less than this role was shown the link that set the password of {user}."
    raise Conflict(f"{message} Reset the password, and change the role once they have chosen a new one.", "role")


def change_role(actor: Actor, member_id: str, given: Any) -> Member:
    with changes.transaction():
        row = changeable(actor, member_id)
        if isinstance(row, Invitation):
            # Whoever was shown its link may hold less than the new role.
            raise Conflict("An invitation keeps its role. Invite the address again with the new one.")
        role = grantable_role(actor, validated(RoleChange, given)["role"])
        _require_own_password(row, role)
        row.role = role
        row.save()
        audit.record(actor, "change member", [(member_id, f"{row} ({row.role})")])
        return Member.of(row)


def remove_member(actor: Actor, member_id: str) -> None:
    """Also withdraws an invitation. The account stays, and so does what its person wrote."""
    with changes.transaction():
        row = changeable(actor, member_id)
        audit.record(actor, "remove member", [(member_id, str(row))])
        row.delete()
