"""The modules that make up the admin. Their sidebar links appear in this order, within each group."""

from functools import cache
from importlib import import_module
from typing import Any

MODULES = [
    "cms.admin.home",
    "cms.admin.entries",
    "cms.admin.profile",
    "cms.admin.releases",
    "cms.admin.modelling.types",
    "cms.admin.transfer",
    "cms.admin.modelling.sites",
    "cms.admin.access.signing_in",
    "cms.admin.access.members",
    "cms.admin.access.roles",
    "cms.admin.access.keys",
    "cms.admin.access.users",
    "cms.admin.access.audit",
    "cms.admin.media_json",
    "cms.admin.media_library",
    "cms.admin.webhooks.outgoing",
    "cms.admin.webhooks.publish_hooks",
    "cms.admin.edge",
    "cms.admin.api_reference",
]


@cache
def offered(name: str) -> list[Any]:
    """The attribute `name` of each module that has one."""
    return [getattr(module, name) for module in map(import_module, MODULES) if hasattr(module, name)]
