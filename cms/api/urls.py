"""Routes below /api/v1/."""

from django.urls import path, register_converter
from django.urls.converters import IntConverter, StringConverter

from caching import shapes
from cms.api import (
    access,
    assets,
    discovery,
    items,
    members,
    previews,
    publish_hooks,
    purge,
    releases,
    schema,
    webhooks,
)
from cms.schema.fields import PAGES


class CollectionName(StringConverter):
    regex = shapes.COLLECTION_NAME.pattern


class RevisionNumber(IntConverter):
    regex = "[0-9]{1,9}"


register_converter(CollectionName, "collection")
register_converter(RevisionNumber, "revision")

# What can be done with items and with pages, by the end of the path.
ENTRY_VIEWS = {
    "": items.Items,
    "/<id>": items.Item,
    "/<id>/publish": items.Publish,
    "/<id>/unpublish": items.Unpublish,
    "/<id>/restore": items.Restore,
    "/<id>/usage": items.Usage,
    "/<id>/revisions": items.Revisions,
    "/<id>/revert/<revision:revision>": items.Revert,
}

urlpatterns = [
    path("items/<collection:collection>/bulk", items.Bulk.as_view()),
    *(path(f"items/<collection:collection>{end}", view.as_view()) for end, view in ENTRY_VIEWS.items()),
    *(path(f"pages{end}", view.as_view(), {"collection": PAGES}) for end, view in ENTRY_VIEWS.items()),
    path("media", assets.Library.as_view()),
    path("media/<path:key>", assets.File.as_view()),
    path("files/upload/<path:key>", assets.Upload.as_view()),
    path("assets/<id>", assets.OneAsset.as_view()),
    path("assets/<id>/usage", assets.Usage.as_view()),
    path("assets/<id>/signed-url", assets.SignedUrl.as_view()),
    path("releases", releases.Releases.as_view()),
    path("releases/<id>", releases.OneRelease.as_view()),
    path("releases/<id>/publish", releases.Publish.as_view()),
    path("releases/<id>/unpublish", releases.Unpublish.as_view()),
    path("releases/<id>/rollback", releases.RollBack.as_view()),
    path("preview-links", previews.PreviewLinks.as_view()),
    path("webhooks", webhooks.Webhooks.as_view()),
    path("webhooks/<id>", webhooks.OneWebhook.as_view()),
    path("webhooks/<id>/rotate", webhooks.RotateWebhook.as_view()),
    path("webhooks/<id>/test", webhooks.SendTest.as_view()),
    path("webhooks/<id>/resend", webhooks.Resend.as_view()),
    path("webhooks/<id>/deliveries", webhooks.Deliveries.as_view()),
    path("webhooks/<id>/deliveries/<event>/resend", webhooks.Resend.as_view()),
    path("publish-hooks", publish_hooks.PublishHooks.as_view()),
    path("publish-hooks/<id>", publish_hooks.OnePublishHook.as_view()),
    path("publish-hooks/<id>/rotate", publish_hooks.RotatePublishHook.as_view()),
    path("publish-hooks/<id>/receipts", publish_hooks.Receipts.as_view()),
    path("hooks/<id>", publish_hooks.Inbound.as_view()),
    path("openapi.json", discovery.OpenApi.as_view()),
    path("types.ts", discovery.Types.as_view()),
    path("site", schema.Site.as_view()),
    path("collections", schema.Collections.as_view()),
    path("collections/<collection:name>", schema.OneCollection.as_view()),
    path("block-types", schema.BlockTypes.as_view()),
    path("block-types/<name>", schema.OneBlockType.as_view()),
    path("roles", access.Roles.as_view()),
    path("roles/<name>", access.OneRole.as_view()),
    path("members", members.Members.as_view()),
    path("members/<id>", members.OneMember.as_view()),
    path("members/<id>/reset-password", members.ResetPassword.as_view()),
    path("audit", access.AuditLog.as_view()),
    path("api-keys", access.Keys.as_view()),
    path("api-keys/<id>/revoke", access.RevokeKey.as_view()),
    path("api-keys/<id>/rotate", access.RotateKey.as_view()),
    path("permissions/me", access.OwnPermissions.as_view()),
    path("utils/cache/purge", purge.Purge.as_view()),
]
