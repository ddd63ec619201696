"""Works out which mirrored pages KV may hold an old copy of."""

import time

from django.db import transaction
from more_itertools import chunked

from caching import sql
from caching import tags as vocabulary
from caching.edge import backlog, kv
from caching.models import MirroredPage, MirroredSite, MirroredTag, new_token
from caching.origin import origin

_RENEW_AFTER_SECONDS = kv.TTL_SECONDS - 2 * 86400


def catch_up(mirrored: MirroredSite, version: int) -> None:
    """Marks the pages that the log up to `version`, a new release, or their age has outdated."""
    site, first = mirrored.site, mirrored.read + 1
    fired = backlog.merged(site, mirrored.read, version, with_edge_tags=False).tags
    # The site's own tag also stands for a restored backup, after which KV holds what no row here knows of.
    afresh = vocabulary.site(site) in fired or not mirrored.epoch
    new_release = mirrored.fingerprint != origin().fingerprint()
    addresses = set(origin().published_pages(site)) if afresh or new_release or _may_move_pages(fired) else None
    current = mirrored.pages.filter(outdated_by=None)
    with transaction.atomic():
        if afresh:
            mirrored.epoch = new_token()
            MirroredTag.objects.filter(page__site=mirrored).delete()
            sql.run("DELETE FROM caching_mirroredpage WHERE site_id = $1", [site])
        if addresses is not None:
            _list(mirrored, addresses, first)
        if new_release:
            current.update(outdated_by=first)
        for batch in chunked(fired, 500):
            current.filter(pk__in=MirroredTag.objects.filter(tag__in=batch).values("page")).update(outdated_by=first)
        if mirrored.check_at <= time.time():
            current.filter(written_at__lt=time.time() - _RENEW_AFTER_SECONDS).update(outdated_by=first, digest="")
        mirrored.read, mirrored.fingerprint, mirrored.check_at = version, origin().fingerprint(), 0
        mirrored.save()


def _may_move_pages(fired: set[str]) -> bool:
    return any(
        vocabulary.collection_of(tag) == vocabulary.PAGES and tag.startswith(("members:", "value:", "items:"))
        for tag in fired
    )


def _list(mirrored: MirroredSite, addresses: set[tuple[str, str]], first: int) -> None:
    rows = mirrored.pages.values_list("slug", "locale", "pk", "listed")
    known = {(slug, locale): (pk, listed) for slug, locale, pk, listed in rows}
    MirroredPage.objects.bulk_create(
        (
            MirroredPage(site=mirrored, slug=slug, locale=locale, outdated_by=first)
            for slug, locale in addresses - set(known)
        ),
        batch_size=1000,
    )
    flipped = [pk for address, (pk, listed) in known.items() if listed != (address in addresses)]
    sql.run(
        "UPDATE caching_mirroredpage SET listed = NOT listed, outdated_by = coalesce(outdated_by, $2)"
        f" WHERE id {sql.among('$1')}",
        [flipped, first],
    )
