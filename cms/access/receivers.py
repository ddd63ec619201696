"""Any change of access moves the site's access version, which retires every cached bundle."""

from typing import Any

from django.contrib.auth.hashers import make_password
from django.dispatch import receiver

from caching import changes
from caching.tracking import Pairs, rows_changed
from cms.models import ApiKey, Membership, Role, Site, User


@receiver(rows_changed, sender=ApiKey)
@receiver(rows_changed, sender=Membership)
@receiver(rows_changed, sender=Role)
def access_changed(pairs: Pairs[Any], **_: Any) -> None:
    for site in {row.site_id for pair in pairs for row in pair if row}:
        changes.record(site, access=True)


def _standing(user: User | None) -> Any:
    return user and (user.is_active, user.is_superuser, str(user))


@receiver(rows_changed, sender=User)
def user_changed(pairs: Pairs[User], **_: Any) -> None:
    for before, after in pairs:
        if before and _standing(before) != _standing(after):
            everywhere = before.is_superuser or (after and after.is_superuser)
            sites = Site.objects.all() if everywhere else Site.objects.filter(memberships__user=before.pk)
            for site in sites.values_list("pk", flat=True):
                changes.record(site, access=True)


def _void_exposed_passwords(users: list[int]) -> None:
    """A password that one site's manager may know must open nothing more. This also ends the account's sessions."""
    # The lock waits for a reset that is under way.
    if exposed := [user.pk for user in User.objects.select_for_update().filter(pk__in=users) if user.password_exposed]:
        User.objects.filter(pk__in=exposed).update(password=make_password(None))


@receiver(rows_changed, sender=Membership)
def site_joined(pairs: Pairs[Membership], **_: Any) -> None:
    _void_exposed_passwords(
        [
            new.user_id
            for old, new in pairs
            if new and not (old and (old.user_id, old.site_id) == (new.user_id, new.site_id))
        ]
    )


@receiver(rows_changed, sender=User)
def made_superuser(pairs: Pairs[User], **_: Any) -> None:
    _void_exposed_passwords([new.pk for old, new in pairs if old and new and new.is_superuser and not old.is_superuser])
