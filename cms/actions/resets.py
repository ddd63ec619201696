"""Password resets by link. A link works once, and only while whoever asked for it still could."""

import threading
from contextlib import suppress
from datetime import timedelta

from django.core import signing
from django.utils.crypto import constant_time_compare, salted_hmac

from caching import changes
from caching.problems import Conflict, Forbidden, NotFound, Problem, RateLimited
from cms.access import links, throttle
from cms.access.actors import Actor
from cms.access.granting import require_may_become
from cms.access.throttle import Budget
from cms.actions import accounts, audit, members
from cms.models import Membership, User

LIFETIME = timedelta(hours=24)
_SALT = "lumibase.reset"


def _state(user: User) -> str:
    """Changes with the password, which is what makes a link work only once."""
    return salted_hmac(_SALT, repr((user.password, user.email)), algorithm="sha256").hexdigest()[:32]


def _link(user: User, **shown_to: str) -> str:
    return links.url(links.RESET_PATH, signing.dumps({"user": user.pk, "state": _state(user), **shown_to}, salt=_SALT))


def _mail(user: User) -> None:
    links.mail(
        user.email,
        "Choose a new LumiBase password",
        f"Choose a new password for {user.username} here:\n\n{_link(user)}\n\n"
        "The link works once, for a day. If you did not expect it, ignore it: your password stays as it is.\n",
    )


def _require_active(user: User) -> None:
    if not user.is_active:
        raise Conflict("This account is deactivated.")


def _require_may_see_link(actor: Actor, membership: Membership) -> None:
    """Seeing the link is as good as being that person."""
    user = membership.user
    if user.is_superuser or user.memberships.exclude(site=actor.site).exists():
        raise Forbidden("This account reaches beyond this site, so only a superuser can reset its password.")
    require_may_become(actor, membership.role, user.principal)


def _membership(actor: Actor, member_id: str) -> Membership:
    if not isinstance(row := members.changeable(actor, member_id), Membership):
        raise Conflict("This person has not joined yet. Invite them again.")
    return row


def for_member(actor: Actor, member_id: str) -> str:
    """Gives the link, unless it was mailed."""
    with changes.transaction():
        membership = _membership(actor, member_id)
        user = membership.user
        _require_active(user)
        if not links.can_mail(user.email):
            _require_may_see_link(actor, membership)
        audit.record(actor, "issue reset link", [(user.principal, user.username)])
    if not links.can_mail(user.email):
        return _link(user, site=actor.site, by=actor.id)
    _mail(user)
    return ""


def for_user(by: User, user_id: int) -> str:
    """For superusers. Gives the link, unless it was mailed."""
    accounts.require_superuser(by)
    with changes.transaction():
        user = accounts.locked(user_id)
        _require_active(user)
        audit.record_account(by, "issue reset link", user)
    if not links.can_mail(user.email):
        return _link(user, superuser=str(by.pk))
    _mail(user)
    return ""


def ask(name: str, address: str) -> None:
    """The public form. Neither its answer nor the time it takes says whether the account exists."""
    throttle.spend([Budget(("reset address", address), 10)])
    user = accounts.named(name)
    with suppress(RateLimited):
        throttle.spend([Budget(("reset account", user.principal if user else name), 3)])
        if user and user.is_active and links.can_mail(user.email):
            threading.Thread(target=_mail_quietly, args=[user], daemon=True).start()


def _mail_quietly(user: User) -> None:
    with suppress(Problem):
        _mail(user)


def opened(token: str) -> tuple[User, Actor | None]:
    """The account, and the site's manager who has seen this link, if one has."""
    with suppress(signing.BadSignature, Problem), changes.transaction():
        claims = signing.loads(token, salt=_SALT, max_age=LIFETIME)
        user = accounts.locked(claims["user"])
        _require_active(user)
        manager = Actor.of_principal(claims["site"], claims["by"], "link") if "site" in claims else None
        if manager:
            _require_may_see_link(manager, _membership(manager, user.principal))
        if "superuser" in claims:
            accounts.require_superuser(accounts.locked(int(claims["superuser"])))
        if constant_time_compare(claims["state"], _state(user)):
            return user, manager
    raise NotFound("This link has been used or has expired. Ask for a new one.")


def complete(token: str, password: str) -> User:
    with changes.transaction():
        user, manager = opened(token)
        accounts.set_password(user, password, shown_to=manager)
        audit.record_account(user, "reset password", user, "link")
        return user
