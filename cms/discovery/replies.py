"""The objects in replies that are the same on every site."""

from cms.access.rights import ACTIONS, AREAS
from cms.discovery.shapes import (
    ANY,
    FLAG,
    INTEGER,
    NUMBER,
    TEXT,
    TIME,
    Shape,
    fields,
    list_of,
    map_of,
    maybe,
    noted,
    one_of,
    record,
    ref,
)
from cms.models import Delivery, Release
from cms.schema.fields import TYPES

_TEXTS = list_of(TEXT)
_ASSET = {
    "id": TEXT,
    "key": TEXT,
    "url": noted(TEXT, "Changes whenever the bytes do."),
    "version": maybe(TEXT),
    "contentType": TEXT,
    "size": INTEGER,
    "width": maybe(INTEGER),
    "height": maybe(INTEGER),
    "placeholder": maybe(TEXT),
    "private": FLAG,
}
_ASSET_DETAILS = {"alt": TEXT, "focus": maybe(fields(x=NUMBER, y=NUMBER))}
_RULE = {"fields": maybe(_TEXTS), "filter": maybe(map_of(ANY))}
_SECRET = noted(TEXT, "Given once, when it is made.")
_SIGNED = {"id": TEXT, "name": TEXT, "url": TEXT, "createdAt": TIME, "formerSecretExpiresAt": maybe(TIME)}
_SENT = {"mailed": FLAG, "link": noted(TEXT, "To pass on by hand, if no mail was sent.")}
_DEFINITION = {"name": TEXT, "label": TEXT, "fields": list_of(ref("Field"))}
_FIELD_FLAGS = dict.fromkeys(("required", "unique", "indexed", "searchable", "localized", "many"), FLAG)
_FIELD_TEXTS = dict.fromkeys(("label", "help", "collection", "pattern"), TEXT)

DELIVERED: dict[str, Shape] = {
    "Problem": record({"code": TEXT, "message": TEXT}, path=TEXT),
    "Errors": fields(errors=list_of(ref("Problem"))),
    "Asset": record(_ASSET, **_ASSET_DETAILS),
    "Change": record(
        {"type": TEXT, "timestamp": TIME, "site": TEXT, "version": INTEGER, "tags": _TEXTS},
        collection=TEXT,
        id=TEXT,
        slug=maybe(TEXT),
        formerSlug=maybe(TEXT),
    )
    | {"additionalProperties": ANY},
}

MANAGED: dict[str, Shape] = {
    "Site": fields(
        **dict.fromkeys(("id", "name", "frontendUrl", "previewUrl", "pageUrlPattern"), TEXT),
        corsOrigins=_TEXTS,
        locales=list_of(record({"code": TEXT}, fallback=TEXT)),
    ),
    "Field": record(
        {"name": TEXT, "type": one_of(TYPES)},
        **_FIELD_FLAGS | _FIELD_TEXTS | {"choices": _TEXTS, "components": _TEXTS},
        **dict.fromkeys(("default", "min", "max"), ANY),
    ),
    "Collection": record(_DEFINITION | {"public": FLAG, "singleton": FLAG, "urlPattern": TEXT}),
    "BlockType": record(_DEFINITION),
    "Effect": fields(field=TEXT, change=one_of(("lost", "converted", "renamed", "erased")), entries=INTEGER),
    "Use": fields(collection=TEXT, id=TEXT, title=TEXT, field=TEXT),
    "ManagedAsset": record(
        _ASSET | {"contentHash": maybe(TEXT), "createdBy": TEXT, "createdAt": TIME, "updatedAt": TIME}, **_ASSET_DETAILS
    ),
    "Release": record(
        {
            "id": TEXT,
            "name": TEXT,
            "status": one_of(Release.Status.values),
            "failure": noted(maybe(TEXT), "Why its schedule failed."),
            "items": list_of(fields(collection=TEXT, id=TEXT)),
            "pages": _TEXTS,
            "createdAt": TIME,
            **dict.fromkeys(("publishAt", "unpublishAt", "publishedAt"), maybe(TIME)),
        },
        entries=noted(
            list_of(fields(collection=TEXT, id=TEXT, title=TEXT, revision=INTEGER, movedOn=FLAG)), "Not in lists."
        ),
        problems=noted(list_of(ref("Problem")), "All that stops it from going live. Not in lists."),
    ),
    "PreviewLink": fields(token=TEXT, url=maybe(TEXT), expiresAt=TIME),
    "Role": fields(
        name=TEXT,
        permissions=list_of(record({"collection": TEXT, "action": one_of(ACTIONS)}, **_RULE)),
        manage=list_of(one_of(AREAS)),
    ),
    "Permissions": fields(
        **dict.fromkeys(("site", "principal", "name", "role"), TEXT),
        permissions=noted(map_of(map_of(record(**_RULE))), "By collection, then by action."),
        manage=list_of(one_of(AREAS)),
    ),
    "ApiKey": record(
        dict.fromkeys(("id", "name", "role", "prefix"), TEXT)
        | {"createdAt": TIME, "expiresAt": maybe(TIME), "revokedAt": maybe(TIME)},
        token=_SECRET,
    ),
    "Member": record(
        dict.fromkeys(("id", "email", "name", "role", "status"), TEXT) | {"expiresAt": maybe(TIME)}, **_SENT
    ),
    "PasswordReset": record(**_SENT),
    "AuditEntry": fields(
        at=TIME, **dict.fromkeys(("actor", "actorName", "via", "action", "collection", "target", "summary"), TEXT)
    ),
    "Webhook": record(
        _SIGNED
        | {"events": _TEXTS, "collections": _TEXTS, "mergeSeconds": INTEGER}
        | {"enabled": FLAG, "disabledBecause": maybe(TEXT)},
        secret=_SECRET,
    ),
    "WebhookDelivery": fields(
        id=TEXT,
        state=one_of(Delivery.State.values),
        event=fields(type=TEXT, timestamp=TIME, data=map_of(ANY)),
        nextAttemptAt=maybe(TIME),
        attempts=list_of(fields(at=TIME, status=maybe(INTEGER), outcome=TEXT, milliseconds=INTEGER, response=TEXT)),
    ),
    "PublishHook": record(
        _SIGNED | {"role": TEXT, "refusedAt": maybe(TIME), "refusedBecause": maybe(TEXT)}, secret=_SECRET
    ),
    "HookResult": record(
        {"action": TEXT, "version": INTEGER}, collection=TEXT, id=maybe(TEXT), created=FLAG, release=TEXT
    ),
    "HookReceipt": fields(
        id=TEXT, at=TIME, status=INTEGER, summary=TEXT, result=maybe(ref("HookResult")), repeats=INTEGER
    ),
}
