"""Writes one moment of a site to an archive, a row at a time."""

import time
from shutil import copyfileobj
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import orjson
from django.utils import timezone

from caching import sql
from caching.problems import Conflict
from cms.actions import roles, sites
from cms.models import Role, User
from cms.transfer import schema_file
from cms.transfer.archive import layout
from cms.transfer.archive.layout import Part
from media.models import Asset
from media.storage import store

# Few, since an entry may have megabytes.
_ROWS_HELD = 40
_SETTINGS = ("name", "frontendUrl", "previewUrl", "corsOrigins")


def _write_part(archive: ZipFile, site: str, part: Part, principals: set[str]) -> int:
    rows = part.model._base_manager.filter(**{part.site_path: site}).order_by(*part.order)
    count, named = 0, [key for key in layout.PRINCIPALS if key in part.keys]
    with archive.open(part.file, "w", force_zip64=True) as file:
        for values in rows.values_list(*part.keys.values()).iterator(_ROWS_HELD):
            line = dict(zip(part.keys, values, strict=True))
            principals.update(line[key] for key in named)
            file.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z | orjson.OPT_SORT_KEYS))
            count += 1
    return count


def _write_files(archive: ZipFile, site: str) -> None:
    """Not compressed, as most media is already."""
    for asset_id, key, name in (
        Asset.objects.filter(site=site).order_by("id").values_list("id", "key", "file").iterator()
    ):
        member = ZipInfo(layout.file_of(asset_id), time.gmtime()[:6])
        try:
            with (
                store().local(name) as path,
                path.open("rb") as source,
                archive.open(member, "w", force_zip64=True) as file,
            ):
                copyfileobj(source, file)
        except FileNotFoundError:
            raise Conflict(
                f"The file of the asset {key} is missing from storage. Upload it again, or delete it."
            ) from None


def _manifest(site: str) -> dict[str, Any]:
    schema, settings = schema_file.export(site), sites.settings_of(site)
    return {
        "format": layout.FORMAT,
        "version": layout.VERSION,
        "site": site,
        "createdAt": timezone.now(),
        "settings": {key: settings[key] for key in _SETTINGS},
        "schema": schema,
        "roles": [roles.definition_of(role) for role in Role.objects.filter(site=site).order_by("name")],
    }


def dump(site: str, file: IO[bytes]) -> dict[str, int]:
    """Gives the number of lines in each part."""
    principals: set[str] = set()
    with sql.snapshot(), ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        manifest = _manifest(site)
        counts = {part.name: _write_part(archive, site, part, principals) for part in layout.PARTS}
        _write_files(archive, site)
        people = {user.principal: user.username for user in User.objects.iterator() if user.principal in principals}
        manifest |= {"people": people, "counts": counts}
        archive.writestr(layout.MANIFEST, orjson.dumps(manifest, option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z))
    return counts
