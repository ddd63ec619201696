"""Hands `caching` what it needs from the apps above it."""

from functools import cache
from hashlib import blake2s
from pathlib import Path

from django.apps import apps
from django.conf import settings

from caching.edge import url_index
from caching.origin import Origin
from cms.access.bundles import compile_bundle
from cms.actions.schedules import run_due
from delivery import mirroring, routes

# Settings that show in cached responses.
OUTPUT_SETTINGS = ["PUBLIC_URL"]


@cache
def fingerprint() -> str:
    """Keeps one release, or one configuration, from reading another's cache entries."""
    digest = blake2s(repr([getattr(settings, name) for name in OUTPUT_SETTINGS]).encode(), digest_size=6)
    sources = [
        path
        for app in ("caching", "media", "cms", "delivery")
        for path in Path(apps.get_app_config(app).path).rglob("*.py")
    ]
    templates = Path(settings.TEMPLATE_DIR, "delivery").iterdir()
    for path in sorted([*sources, *templates]):
        digest.update(path.read_bytes())
    return digest.hexdigest()


ORIGIN = Origin(
    routes.PREFIXES,
    routes.route,
    compile_bundle,
    run_due,
    fingerprint,
    mirroring.published_pages,
    mirroring.page_route,
    on_public_render=url_index.remember,
)
