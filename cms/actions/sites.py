from dataclasses import replace
from typing import Any

from django.db import IntegrityError

from caching import changes, shapes
from caching.problems import Conflict, Invalid
from cms.access.actors import Actor
from cms.access.rights import BUILT_IN_ROLES
from cms.actions import audit
from cms.actions.reshaping import Effect, reshape
from cms.models import Collection, Role, Site
from cms.schema import catalog, definitions
from cms.schema.fields import PAGE_FIELDS, PAGES
from cms.validation import validated

_ATTRIBUTES = {
    "name": "name",
    "frontendUrl": "frontend_url",
    "previewUrl": "preview_url",
    "corsOrigins": "cors_origins",
    "locales": "locales",
}


def create_site(actor: Actor, name: str = "") -> Site:
    """Creates `actor.site`. Sites belong to the installation, so the entry point decides who may: no role does."""
    if not shapes.SITE_ID.fullmatch(actor.site):
        raise Invalid("A site id is up to 64 lower-case letters, digits, dashes and underscores.", "id")
    with changes.transaction():
        try:
            site = Site.objects.create(id=actor.site, name=name or actor.site)
        except IntegrityError:
            raise Conflict(f"The site {actor.site} exists already.", "id") from None
        Collection.objects.create(site=site, name=PAGES, label="Pages", public=True, url_pattern="/{slug}")
        Role.objects.bulk_create(
            Role(site=site, name=role, permissions=permissions, manage=manage)
            for role, (permissions, manage) in BUILT_IN_ROLES.items()
        )
        audit.record(actor, "create site", [(site.pk, site.name)])
    return site


def settings_of(site: str) -> dict[str, Any]:
    """In the shape that `update_site` takes."""
    pages = Collection.objects.select_related("site").get(site=site, name=PAGES)
    return {
        "id": site,
        **{key: getattr(pages.site, name) for key, name in _ATTRIBUTES.items()},
        "pageUrlPattern": pages.url_pattern,
    }


def update_site(actor: Actor, given: Any, *, confirm: bool = False, dry_run: bool = False) -> list[Effect]:
    """Removing a locale that holds translations needs `confirm`."""
    actor.rights.require_manage("site")
    settings = validated(definitions.SiteSettings, given)
    if "locales" in settings:
        settings["locales"] = definitions.stored_locales(settings["locales"])
    if "frontendUrl" in settings:
        settings["frontendUrl"] = settings["frontendUrl"].rstrip("/")
    definitions.check_url_pattern(settings.get("pageUrlPattern", ""), set(PAGE_FIELDS), "pageUrlPattern")
    with changes.transaction():
        before = catalog.for_changing(actor.site)
        site = Site.objects.get(pk=actor.site)
        for key in settings.keys() & _ATTRIBUTES:
            setattr(site, _ATTRIBUTES[key], settings[key])

        def commit() -> None:
            site.save()
            if "pageUrlPattern" in settings:
                Collection.objects.filter(site=site, name=PAGES).update(url_pattern=settings["pageUrlPattern"])
            audit.record(actor, "update site", [(site.pk, ", ".join(settings))])

        _keep_a_way_back(site, before.default_locale)
        after = replace(before, locales=catalog.fallback_chains(site.locales))
        return reshape(before, after, {}, commit, confirm=confirm, dry_run=dry_run)


def _keep_a_way_back(site: Site, former_default: str) -> None:
    """Content written so far is in the former default locale, and would otherwise deliver as empty."""
    default = site.locales[0]
    if "fallback" not in default and any(locale["code"] == former_default for locale in site.locales[1:]):
        default["fallback"] = former_default
