"""Uploading, editing and deleting assets."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db import IntegrityError
from django.utils import timezone
from rest_framework import serializers

from caching import changes, shapes
from caching.problems import Conflict, Forbidden, Invalid, NotFound
from cms import assets
from cms.access.actors import Actor
from cms.actions import audit
from cms.content import usage
from cms.schema import catalog
from cms.schema.fields import MEDIA
from cms.validation import Strict, validated
from media import intake, keys
from media.models import Asset

MayReplace = Callable[[Asset], bool]


class Point(Strict):
    x = serializers.FloatField(min_value=0, max_value=1)
    y = serializers.FloatField(min_value=0, max_value=1)

    def validate(self, point: dict[str, float]) -> dict[str, float]:
        # NaN passes the limits above.
        if not all(0 <= value <= 1 for value in point.values()):
            raise serializers.ValidationError("Must be two numbers from 0 to 1.")
        return point


class Details(Strict):
    alt = serializers.CharField(max_length=1000, allow_blank=True, required=False)
    focus = Point(allow_null=True, required=False)
    private = serializers.BooleanField(required=False)


def _require(actor: Actor, action: str, asset: Asset | None, fields: Iterable[str] = ()) -> None:
    rule = actor.rights.require(MEDIA, action)
    for name in fields:
        if not rule.allows(name):
            raise Forbidden(f"Your role may not {action} the field {name} of media.", name)
    if asset and not assets.may(actor, action, asset):
        raise Forbidden(f"Your role may not {action} this file.")


def _locked(actor: Actor, action: str, asset_id: str) -> Asset:
    actor.rights.require(MEDIA, action)
    own = Asset.objects.select_for_update().filter(site=actor.site)
    asset = own.filter(pk=asset_id).first() if shapes.ID.fullmatch(asset_id) else None
    if asset is None or not (assets.may(actor, action, asset) or assets.may(actor, "read", asset)):
        raise NotFound("There is no such file.")
    _require(actor, action, asset)
    return asset


def _admit_upload(actor: Actor, existing: Asset | None, details: dict[str, Any], may_replace: MayReplace) -> str:
    if existing and not may_replace(existing):
        raise Conflict(f"The file {existing.key} exists already.", "key")
    action = "update" if existing else "create"
    changed = [name for name, value in details.items() if name != "private" or value != (existing or Asset()).private]
    _require(actor, action, existing, ["file", *changed])
    return action


def _save(actor: Actor, action: str, asset: Asset, columns: dict[str, Any], verb: str) -> Asset:
    before = dict(vars(asset))
    for name, value in columns.items():
        setattr(asset, name, value)
    if vars(asset) != before:
        asset.updated_at = timezone.now()
        asset.save(force_insert=action == "create")
        # Nobody may move a file outside the rows that their role allows.
        _require(actor, action, asset)
        audit.record(actor, verb, [(asset.pk, asset.key)], MEDIA)
    return asset


def put(
    actor: Actor, key: str, columns: dict[str, Any], details: dict[str, Any], may_replace: MayReplace, new_id: str = ""
) -> Asset:
    """Points a checked key at a file that is in storage already."""

    def attempt() -> Asset:
        with changes.transaction():
            catalog.for_writing(actor.site)
            existing = Asset.objects.select_for_update().filter(site=actor.site, key=key).first()
            action = _admit_upload(actor, existing, details, may_replace)
            asset = existing or Asset(
                site=actor.site, key=key, created_by=actor.id, **({"id": new_id} if new_id else {})
            )
            return _save(actor, action, asset, columns | details, "replace file" if existing else "upload file")

    try:
        return attempt()
    except IntegrityError:
        # Another upload created the key first, so this one overwrites it.
        return attempt()


def upload(
    actor: Actor,
    key: str,
    stream: Any,
    *,
    content_type: str = "",
    size: int | None = None,
    details: dict[str, Any] | None = None,
    overwrite: bool = True,
    new_id: str = "",
) -> Asset:
    """Stores or overwrites. `details` may set `alt`, `focus` and `private`; an overwrite keeps the others.

    `stream` needs only `read(size)`. It is read before the transaction begins, so do not call this inside one.
    """
    key, details = keys.checked(key), validated(Details, details or {})
    _admit_upload(actor, Asset.objects.filter(site=actor.site, key=key).first(), details, lambda _: overwrite)
    received = intake.receive(actor.site, key, stream, content_type, size)
    return put(actor, key, received.columns(), details, lambda _: overwrite, new_id)


def update(actor: Actor, asset_id: str, given: Any) -> Asset:
    details = validated(Details, given)
    with changes.transaction():
        asset = _locked(actor, "update", asset_id)
        _require(actor, "update", None, details)
        if details.get("focus") and not asset.content_type.startswith("image/"):
            raise Invalid("Only an image has a focal point.", "focus")
        return _save(actor, "update", asset, details, "update file")


def delete(actor: Actor, asset_id: str, *, confirm: bool = False) -> None:
    """An asset that content points at needs `confirm`; the pointers stay, and deliver as null."""
    with changes.transaction():
        schema = catalog.for_writing(actor.site)
        asset = _locked(actor, "delete", asset_id)
        if not confirm:
            usage.require_unused(actor, schema, [asset.pk])
        audit.record(actor, "delete file", [(asset.pk, asset.key)], MEDIA)
        asset.delete()
