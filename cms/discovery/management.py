"""The management endpoints that are the same on every site, by their heading in the reference."""

from dataclasses import replace

from rest_framework.serializers import Serializer

from cms.actions import assets, invitations, keys, members, publish_hooks, purging, releases, roles, webhooks
from cms.api.assets import Signing
from cms.api.entries import Schedule
from cms.api.previews import PreviewWanted
from cms.api.releases import Rollback
from cms.discovery.operations import CONFIRM, PAGING, SEARCH, Operation, parameter
from cms.discovery.shapes import (
    ANY,
    BYTES,
    FLAG,
    INTEGER,
    TEXT,
    TIME,
    Shape,
    between,
    counted,
    enveloped,
    fields,
    list_of,
    map_of,
    paged,
    ref,
)
from cms.schema import definitions
from cms.webhooks.orders import Order

_CONSENT = (CONFIRM, parameter("dryRun", FLAG, "Only reports the effects on existing content."))
USES = enveloped(list_of(ref("Use")), more=FLAG)


def _one(name: str) -> Shape:
    return enveloped(ref(name))


def _with_effects(name: str) -> Shape:
    return enveloped(ref(name), effects=list_of(ref("Effect")))


def _managing(area: str, *operations: Operation) -> list[Operation]:
    return [replace(operation, area=area) for operation in operations]


def _resource(path: str, key: str, name: str, noun: str, request: type[Serializer]) -> dict[str, Operation]:
    """The five usual operations, by verb."""
    one, reply = f"{path}/{{{key}}}", _one(name)
    return {
        "list": Operation(f"GET {path}", f"list{name}s", f"List {noun}s", counted(ref(name))),
        "create": Operation(f"POST {path}", f"create{name}", f"Create a {noun}", reply, request, status=201),
        "get": Operation(f"GET {one}", f"get{name}", f"Read a {noun}", reply),
        "update": Operation(f"PATCH {one}", f"update{name}", f"Change a {noun}", reply, request),
        "delete": Operation(f"DELETE {one}", f"delete{name}", f"Delete a {noun}", None),
    }


def _but(operations: dict[str, Operation], *verbs: str) -> list[Operation]:
    return [operation for verb, operation in operations.items() if verb not in verbs]


def _model(path: str, name: str, noun: str, request: type[Serializer]) -> list[Operation]:
    usual = _resource(path, "name", name, noun, request)
    saves = [replace(usual[verb], reply=_with_effects(name), parameters=_CONSENT) for verb in ("create", "update")]
    return [usual["list"], usual["get"], *_managing("schema", *saves, replace(usual["delete"], parameters=[CONFIRM]))]


def _site() -> list[Operation]:
    purged = enveloped(fields(tags=list_of(TEXT), urls=list_of(TEXT), everything=FLAG))
    settings = definitions.SiteSettings
    return [
        Operation("GET /site", "getSite", "Read the site's settings", _one("Site")),
        *_managing(
            "site",
            Operation("PATCH /site", "updateSite", "Change the settings", _with_effects("Site"), settings, _CONSENT),
            Operation("POST /utils/cache/purge", "purgeCache", "Purge every cache layer", purged, purging.Purge),
        ),
        Operation("GET /audit", "listAudit", "Read the audit log", counted(ref("AuditEntry")), None, [SEARCH, *PAGING]),
        Operation("GET /openapi.json", "getOpenApi", "This description", map_of(ANY)),
        Operation("GET /types.ts", "getTypes", "TypeScript types of delivered content", TEXT, reply_type="text/plain"),
    ]


def _releases() -> list[Operation]:
    usual, release = _resource("/releases", "id", "Release", "release", releases.ReleaseDefinition), _one("Release")
    return [
        replace(usual["list"], parameters=PAGING),
        *_but(usual, "list"),
        Operation("POST /releases/{id}/publish", "publishRelease", "Publish or schedule a release", release, Schedule),
        Operation("POST /releases/{id}/unpublish", "unpublishRelease", "Take it down, or cancel its schedule", release),
        Operation("POST /releases/{id}/rollback", "rollBackRelease", "Restore what was live before", release, Rollback),
        Operation(
            "POST /preview-links", "createPreviewLink", "Link to drafts", _one("PreviewLink"), PreviewWanted, status=201
        ),
    ]


def _media() -> list[Operation]:
    asset, signed = _one("ManagedAsset"), enveloped(fields(url=TEXT, expiresAt=TIME))
    filters = {"prefix": "The start of the key.", "type": "The start of the content type.", "ids": "Joined by commas."}
    search = [SEARCH, *(parameter(name, TEXT, about) for name, about in filters.items())]
    search += [parameter("cursor", TEXT), parameter("limit", between(1, 200))]
    only_new = parameter("If-None-Match", TEXT, "`*` refuses to overwrite.", "header")
    details = [parameter("private", FLAG), parameter("alt", TEXT), only_new]
    return [
        Operation("GET /media", "listMedia", "List files", paged(ref("ManagedAsset")), parameters=search),
        Operation("POST /media/{key}", "storeMedia", "Store or overwrite a file", asset, BYTES, details, 201),
        Operation("PUT /media/{key}", "putMedia", "Store or overwrite a file", asset, BYTES, details, 201),
        Operation("PUT /files/upload/{key}", "uploadMedia", "Store a large file", asset, BYTES, details, 201),
        Operation("PATCH /media/{key}", "updateMedia", "Change a file's details", asset, assets.Details),
        Operation("DELETE /media/{key}", "deleteMedia", "Delete a file", None, parameters=[CONFIRM]),
        Operation("GET /assets/{id}", "getAsset", "Read a file's details, by id", asset),
        Operation("PATCH /assets/{id}", "updateAsset", "Change a file's details, by id", asset, assets.Details),
        Operation("DELETE /assets/{id}", "deleteAsset", "Delete a file, by id", None, parameters=[CONFIRM]),
        Operation("GET /assets/{id}/usage", "getAssetUsage", "Where a file is used", USES),
        Operation("POST /assets/{id}/signed-url", "signAssetUrl", "Link to a private file", signed, Signing),
    ]


def _access() -> list[Operation]:
    member, key = _one("Member"), _one("ApiKey")
    return [
        Operation("GET /permissions/me", "getOwnPermissions", "What this key may do", _one("Permissions")),
        *_managing(
            "roles",
            *_but(_resource("/roles", "name", "Role", "role", roles.RoleDefinition)),
            Operation("GET /members", "listMembers", "List members and invitations", counted(ref("Member"))),
            Operation("POST /members", "inviteMember", "Invite someone", member, invitations.Invite, status=201),
            Operation("PATCH /members/{id}", "updateMember", "Change a member's role", member, members.RoleChange),
            Operation("DELETE /members/{id}", "removeMember", "Remove a member or an invitation", None),
            Operation("POST /members/{id}/reset-password", "resetPassword", "Send a reset link", _one("PasswordReset")),
        ),
        *_managing(
            "keys",
            *_but(_resource("/api-keys", "id", "ApiKey", "key", keys.KeyDefinition), "get", "update", "delete"),
            Operation("POST /api-keys/{id}/revoke", "revokeApiKey", "Revoke a key", key),
            Operation("POST /api-keys/{id}/rotate", "rotateApiKey", "Give a key a new token", key, keys.Rotation),
        ),
    ]


def _webhooks() -> list[Operation]:
    one, delivery, queued = "/webhooks/{id}", ref("WebhookDelivery"), enveloped(fields(queued=INTEGER))
    return _managing(
        "webhooks",
        *_but(_resource("/webhooks", "id", "Webhook", "webhook", webhooks.WebhookDefinition)),
        Operation(f"POST {one}/rotate", "rotateWebhook", "Renew the secret", _one("Webhook"), webhooks.SecretRotation),
        Operation(f"POST {one}/test", "testWebhook", "Send a test event", enveloped(delivery)),
        Operation(f"GET {one}/deliveries", "listDeliveries", "Read the log", counted(delivery), None, PAGING),
        Operation(f"POST {one}/resend", "resendFailed", "Resend the failed events", queued),
        Operation(f"POST {one}/deliveries/{{event}}/resend", "resendEvent", "Resend one event", queued),
    )


def _publish_hooks() -> list[Operation]:
    one, hook, result = "/publish-hooks/{id}", _one("PublishHook"), enveloped(ref("HookResult"), repeated=FLAG)
    signature = [parameter(f"webhook-{name}", TEXT, "", "header", True) for name in ("id", "timestamp", "signature")]
    summary = "Publish or unpublish, signed as Standard Webhooks"
    return _managing(
        "webhooks",
        *_but(_resource("/publish-hooks", "id", "PublishHook", "publish hook", publish_hooks.HookDefinition), "update"),
        Operation(f"POST {one}/rotate", "rotatePublishHook", "Renew the secret", hook, webhooks.SecretRotation),
        Operation(f"GET {one}/receipts", "listReceipts", "Read the log", counted(ref("HookReceipt")), None, PAGING),
        Operation("POST /hooks/{id}", "callPublishHook", summary, result, Order, signature, credentials="none"),
    )


OPERATIONS: dict[str, list[Operation]] = {
    "Releases and preview": _releases(),
    "Media": _media(),
    "Content model": [
        *_model("/collections", "Collection", "collection", definitions.CollectionDefinition),
        *_model("/block-types", "BlockType", "block type", definitions.BlockTypeDefinition),
    ],
    "Site": _site(),
    "Access": _access(),
    "Webhooks": _webhooks(),
    "Publish hooks": _publish_hooks(),
}
