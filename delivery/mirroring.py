"""What the KV mirror needs to know about pages."""

from urllib.parse import urlencode

from caching.origin import Route
from caching.problems import NotFound
from cms.query import reading
from cms.query.reading import Reader
from cms.schema.addresses import DELIVERY_PREFIX
from cms.schema.fields import PAGES
from delivery import routes


def published_pages(site: str) -> list[tuple[str, str]]:
    """The slug and locale of each URL at which a visitor gets a page. The empty locale is the URL without one."""

    def work(reader: Reader) -> list[tuple[str, str]]:
        schema, pages = reader.schema, reader.collection(PAGES)
        locales = ["", *schema.locales] if len(schema.locales) > 1 else [""]
        return [
            (slug, locale)
            for rows in reader.every(pages)
            for row in rows
            for locale in locales
            if (slug := schema.slug(pages, row.data, locale))
        ]

    try:
        return reading.read(site, None, work)
    except NotFound:
        return []


def page_route(site: str, slug: str, locale: str) -> Route:
    return routes.route(f"{DELIVERY_PREFIX}page/{site}/{slug}", urlencode({"locale": locale} if locale else {}))
