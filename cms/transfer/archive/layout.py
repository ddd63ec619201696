"""What a dump holds. Changing anything here changes the format, and so needs a new version."""

from dataclasses import dataclass

from django.db import models
from django.utils.text import camel_case_to_spaces

from cms.models import FormerSlug, Item, Release, ReleaseEntry, Revision
from media.models import Asset

FORMAT, VERSION = "lumibase-dump", 1
MANIFEST = "site.json"


@dataclass(frozen=True)
class Part:
    """A JSON Lines file in the archive, with a line for each row of a model."""

    name: str
    model: type[models.Model]
    site_path: str
    order: tuple[str, ...]
    # Each key of a line, with the path of its column from the model.
    keys: dict[str, str]

    @property
    def file(self) -> str:
        return f"{self.name}.jsonl"


def _keys(names: str, **renamed: str) -> dict[str, str]:
    return {name: camel_case_to_spaces(name).replace(" ", "_") for name in names.split()} | renamed


ASSETS = Part(
    "assets",
    Asset,
    "site",
    ("id",),
    _keys("id key private contentType alt focusX focusY createdBy createdAt updatedAt"),
)
ENTRIES = Part(
    "entries",
    Item,
    "collection__site",
    ("id",),
    _keys(
        "id data revision createdBy createdAt updatedAt publishAt scheduledData unpublishAt deletedAt",
        collection="collection__name",
        liveData="live__data",
        liveUpdatedAt="live__updated_at",
        publishedAt="live__published_at",
    ),
)
REVISIONS = Part(
    "revisions",
    Revision,
    "item__collection__site",
    ("item_id", "number"),
    _keys("number kind data author authorName createdAt publishedAt", entry="item_id"),
)
REDIRECTS = Part("redirects", FormerSlug, "collection__site", ("id",), _keys("locale slug", entry="item_id"))
RELEASES = Part(
    "releases", Release, "site", ("id",), _keys("id name status failure createdAt publishAt unpublishAt publishedAt")
)
RELEASE_ENTRIES = Part(
    "release-entries",
    ReleaseEntry,
    "item__collection__site",
    ("id",),
    _keys("data revision previous failure", release="release_id", entry="item_id"),
)
PARTS = (ASSETS, ENTRIES, REVISIONS, REDIRECTS, RELEASES, RELEASE_ENTRIES)
# The keys that name a person or an API key.
PRINCIPALS = ("createdBy", "author")


def file_of(asset_id: str) -> str:
    return f"files/{asset_id}"


def described(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{part.name} {counts[part.name]:,}" for part in PARTS if part is not RELEASE_ENTRIES)
    return f"It holds: {listed}."
