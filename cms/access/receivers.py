"""Any change of access moves the site's access version, which retires every cached bundle."""

from typing import Any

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
