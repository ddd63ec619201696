"""Names for the ids that data holds, so that an editor never sees an id."""

from collections.abc import Iterable
from typing import Any

from cms import assets
from cms.admin import media_json
from cms.admin.entries.entry import Entry, look_up
from cms.query.reading import Reader
from cms.schema import walking
from cms.schema.fields import MEDIA, Field
from cms.schema.richtext import Reference
from media.models import Asset

Labels = dict[str, dict[str, Any]]


def of_entry(entry: Entry) -> dict[str, Any]:
    return {"id": entry.id, "title": entry.title, "url": entry.url, "badge": entry.badges[-1]}


def _of_asset(site: str, asset: Asset) -> dict[str, Any]:
    tile = media_json.tile(site, asset)
    return tile | {"title": tile["name"], "url": tile["editUrl"]}


def of_references(reader: Reader, references: set[Reference]) -> Labels:
    site, files = reader.schema.site, [key for name, key in references if name == MEDIA]
    found = assets.visible(site, reader.rights, files)
    return {entry.id: of_entry(entry) for entry in look_up(reader, references)} | {
        asset.pk: _of_asset(site, asset) for asset in found
    }


def within(reader: Reader, fields: Iterable[Field], versions: list[dict[str, Any]]) -> Labels:
    held = (walking.references(reader.schema, field, data) for field in fields for data in versions)
    return of_references(reader, set().union(*held))
