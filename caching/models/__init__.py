from caching.models.edge import EdgeAttempt, EdgeHealth, EdgeUrl, MirroredPage, MirroredSite, MirroredTag, SecondPurge
from caching.models.log import Change, Cursor, Installation, Lease, PointerHome, SiteVersion, new_token

__all__ = [
    "Change",
    "Cursor",
    "EdgeAttempt",
    "EdgeHealth",
    "EdgeUrl",
    "Installation",
    "Lease",
    "MirroredPage",
    "MirroredSite",
    "MirroredTag",
    "PointerHome",
    "SecondPurge",
    "SiteVersion",
    "new_token",
]
