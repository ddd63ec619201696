"""People's accounts. They belong to the installation, so only their owners and superusers change them."""

import unicodedata
from collections.abc import Collection
from typing import Any

from django.contrib.auth import authenticate, password_validation
from django.core.exceptions import ValidationError
from django.utils.crypto import salted_hmac
from rest_framework import serializers

from caching import changes
from caching.problems import Conflict, Forbidden, Invalid, NotFound, Unauthenticated
from cms.access import throttle
from cms.access.actors import Actor
from cms.access.rights import EVERYTHING
from cms.actions import audit
from cms.models import User
from cms.validation import Strict, validated


class Standing(Strict):
    email = serializers.EmailField(max_length=150, allow_blank=True)
    active = serializers.BooleanField()
    superuser = serializers.BooleanField()


def normalised(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def named(name: str) -> User | None:
    """By username or by address."""
    users = User.objects.order_by("pk")
    for lookup in ({"username": name}, {"username": normalised(name)}, {"email__iexact": normalised(name)}):
        if normalised(name) and (user := users.filter(**lookup).first()):
            return user
    return None


def require_superuser(user: User) -> None:
    if not (user.is_active and user.is_superuser):
        raise Forbidden("Only a superuser may do this.")


def locked(user_id: int) -> User:
    if (user := User.objects.select_for_update().filter(pk=user_id).first()) is None:
        raise NotFound("There is no such user.")
    return user


def browser_mark(user: User) -> str:
    """Shows that a browser has signed in with the present password. It opens nothing."""
    return salted_hmac("lumibase.browser", repr((user.pk, user.password)), algorithm="sha256").hexdigest()[:32]


def check_password(name: str, password: str, address: str, marks: Collection[str]) -> User:
    """Throttled. `marks` are what earlier sign-ins left in the caller's browser."""
    user = named(name)
    account = user.principal if user else normalised(name)
    budgets = throttle.for_signing_in(account, address, known=bool(user and browser_mark(user) in marks))
    throttle.spend(budgets)
    if authenticate(username=user.username if user else name, password=password) is None or user is None:
        if user:
            audit.record_account(user, "fail to sign in", user)
        raise Unauthenticated("That name and password do not match.")
    throttle.refund(budgets)
    # Checking may have stored the password under a newer hash.
    user.refresh_from_db()
    return user


def _store_password(user: User, password: str) -> None:
    """Ends the account's other sessions, and its reset links."""
    try:
        password_validation.validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), "password") from None
    user.set_password(password)
    user.save(update_fields=["password", "password_exposed", "password_exposed_to"])


def set_password(user: User, password: str, *, shown_to: Actor | None) -> None:
    """Through a link. `shown_to` is the site's manager who has seen it, and so may have used it."""
    user.password_exposed = shown_to is not None
    user.password_exposed_to = shown_to.id if shown_to and shown_to.rights != EVERYTHING else ""
    _store_password(user, password)


def change_password(owner: User, password: str) -> User:
    """The caller has checked the old one. It proves no more than that one did, so the account stays as exposed."""
    with changes.transaction():
        user = locked(owner.pk)
        if user.password != owner.password:
            raise Conflict("The account has changed in the meantime. Sign in again.")
        _store_password(user, password)
        audit.record_account(user, "change password", user)
        return user


def update_user(by: User, user_id: int, given: Any) -> User:
    require_superuser(by)
    standing = validated(Standing, given)
    email = normalised(standing["email"])
    with changes.transaction():
        user = locked(user_id)
        if user == by and not (standing["active"] and standing["superuser"]):
            raise Forbidden("Ask another superuser, so that the installation always keeps one.")
        if named(email) not in (None, user):
            raise Conflict("Another account has this address.", "email")
        before = {"email": user.email, "active": user.is_active, "superuser": user.is_superuser}
        if user.username == user.email and email:
            user.username = email
        user.email, user.is_active, user.is_superuser = email, standing["active"], standing["superuser"]
        user.save()
        for action in _changes_between(before, standing | {"email": email}):
            audit.record_account(by, action, user)
        return locked(user_id)


def _changes_between(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    wording = {
        "email": "change address",
        "active": "activate user" if after["active"] else "deactivate user",
        "superuser": "make superuser" if after["superuser"] else "demote superuser",
    }
    return [action for key, action in wording.items() if before[key] != after[key]]
