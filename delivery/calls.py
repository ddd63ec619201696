"""What every delivery endpoint shares: whose eyes it reads with, and how its result becomes a response."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from caching import tags, tombstones
from caching.origin import Absent, Bundle, Rendered
from cms.access import bundles, preview
from cms.api import json
from cms.content.announcing import tombstone_name
from cms.query import reading
from cms.query.reading import Reader
from cms.schema.catalog import CollectionSchema, NoSuchSite


@dataclass(frozen=True, slots=True)
class Call:
    site: str
    collection: str
    slug: str
    # The path up to the slug.
    base: str
    pairs: list[tuple[str, str]]
    parameters: dict[str, str]

    @property
    def tombstone(self) -> str:
        return tombstone_name(self.site, self.collection, self.slug, self.parameters.get("locale", ""))


Renderer = Callable[[Reader, Call], Rendered]


def as_json(body: Any) -> Rendered:
    return Rendered(json.dumps(body))


def open_collection(reader: Reader, call: Call) -> CollectionSchema:
    """A private collection is absent in just the way that an unknown one is."""
    if not reader.can_read(call.collection):
        raise Absent(tombstones.name(call.site, "collection", call.collection), reader.tags)
    return reader.schema.collections[call.collection]


def render(renderer: Renderer, call: Call, bundle: Bundle | None, *, public_only: bool = False) -> Rendered:
    rights, view = bundles.rights_in(bundle) if bundle and not public_only else None, {}
    if "preview" in call.parameters:
        shown = preview.open_token(call.site, call.parameters["preview"], rights)
        rights, view = shown.rights, shown.view

    def work(reader: Reader) -> Rendered:
        rendered = renderer(reader, call)
        rendered.tags = () if reader.depends_on_time else reader.tags
        return rendered

    try:
        return reading.read(call.site, rights, work, locale=call.parameters.get("locale", ""), **view)
    except NoSuchSite:
        raise Absent(tombstones.name(call.site, "site", call.site), [tags.site(call.site)]) from None
