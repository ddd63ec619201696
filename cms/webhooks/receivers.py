from typing import Any

from django.dispatch import receiver

from caching.tracking import Pairs, rows_changed
from cms.models import Collection, Webhook


@receiver(rows_changed, sender=Collection)
def collection_created(pairs: Pairs[Collection], **_: Any) -> None:
    """The right to read a deleted collection is no right to hear of a new one with the same name."""
    for created in (after for before, after in pairs if after and not before):
        narrow = Webhook.objects.filter(site=created.site_id, enabled=True, saved_with_full_rights=False)
        if naming_it := [webhook.pk for webhook in narrow if created.name in webhook.collections]:
            because = f"The collection {created.name} was deleted and created anew."
            narrow.filter(pk__in=naming_it).update(enabled=False, disabled_because=because)
