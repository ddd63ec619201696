"""Makes each rendition once, however many ask for it at a time, and keeps each asset within its quota."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from django.conf import settings
from django.utils import timezone

from caching import consumers, limits
from media import cleanup
from media.images import engine
from media.images.transform import Plan
from media.models import Asset, Rendition
from media.storage import OWN, spool, store

# A maker that has not renewed its lease for this long is taken for dead, and another starts.
_LEASE_SECONDS = 10
_POLL_SECONDS = 0.03
_SLOW_FORMATS = ("avif", "gif", "png")


def _name(asset: Asset, plan: Plan) -> str:
    return f"{OWN}{asset.site}/renditions/{asset.pk}-{asset.content_hash}-{plan.name}"


def stored(asset: Asset, plan: Plan) -> Rendition | None:
    return Rendition.objects.filter(pk=_name(asset, plan), size__isnull=False).first()


def charge(address: str, asset: Asset, plan: Plan) -> None:
    """Counts a new rendition against a visitor's budget, by the work that it takes."""
    if address:
        read = (asset.width or 0) * (asset.height or 0) / 20
        written = plan.width * plan.height * (4 if plan.format in _SLOW_FORMATS else 1)
        limit = settings.RENDITION_RATE_LIMIT
        limits.spend(f"rendition:{address}", limit, min(1 + int((read + written) * plan.frames) // 10**6, limit))


def make(asset: Asset, plan: Plan) -> Rendition:
    while not (found := stored(asset, plan)):
        with consumers.lease(_name(asset, plan), _LEASE_SECONDS) as renew:
            if renew:
                return stored(asset, plan) or _keep(asset, plan, _render_holding(renew, asset, plan))
        time.sleep(_POLL_SECONDS)
    return found


def _render_holding(renew: Callable[[], bool], asset: Asset, plan: Plan) -> bytes:
    def render() -> bytes:
        with store().local(asset.file) as original:
            return engine.render(original, plan)

    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(render)
        while wait([work], _LEASE_SECONDS / 3).not_done:
            renew()
        return work.result()


def _keep(asset: Asset, plan: Plan, image: bytes) -> Rendition:
    # The row comes first, so that no file is ever left without one.
    rendition = Rendition(_name(asset, plan), asset.pk, asset.content_hash, None, timezone.now())
    rendition.save()
    with spool.scratch_file() as path:
        path.write_bytes(image)
        store().put(rendition.file, path, plan.content_type)
    rendition.size = len(image)
    rendition.save()
    _keep_within_quota(rendition)
    return rendition


def _keep_within_quota(newest: Rendition) -> None:
    """The oldest give way. Refusing new ones would let a visitor use up an asset's quota for good."""
    others = Rendition.objects.filter(asset_id=newest.asset_id, size__isnull=False).exclude(pk=newest.pk)
    total = newest.size or 0
    for count, rendition in enumerate(others.order_by("-created_at"), 2):
        total += rendition.size or 0
        if count > settings.RENDITIONS_PER_ASSET or total > settings.RENDITION_BYTES_PER_ASSET:
            cleanup.discard([rendition])
