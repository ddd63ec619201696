from cms.models.access import ApiKey, Attempts, AuditEntry, Invitation, Membership, Role, User
from cms.models.content import FormerSlug, Item, LiveItem, Revision
from cms.models.index import IndexKey, SearchText
from cms.models.releases import Release, ReleaseEntry
from cms.models.sites import BlockType, Collection, Site
from cms.models.webhooks import Delivery, DeliveryAttempt, PublishHook, Receipt, Webhook

__all__ = [
    "ApiKey",
    "Attempts",
    "AuditEntry",
    "BlockType",
    "Collection",
    "Delivery",
    "DeliveryAttempt",
    "FormerSlug",
    "IndexKey",
    "Invitation",
    "Item",
    "LiveItem",
    "Membership",
    "PublishHook",
    "Receipt",
    "Release",
    "ReleaseEntry",
    "Revision",
    "Role",
    "SearchText",
    "Site",
    "User",
    "Webhook",
]
