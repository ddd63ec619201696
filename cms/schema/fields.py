from dataclasses import dataclass
from typing import Any

from django.utils.text import camel_case_to_spaces, capfirst

from caching import tags

PAGES, MEDIA = tags.PAGES, tags.MEDIA

TYPES = (
    "string", "text", "richtext", "slug", "integer", "decimal", "boolean",
    "date", "datetime", "choice", "json", "relation", "media", "blocks",
)  # fmt: skip
TEXT_TYPES = frozenset({"string", "text", "richtext", "slug"})
REFERENCE_TYPES = frozenset({"relation", "media"})
# `sections` is the type of a page's layout, and of nothing else.
NESTED_TYPES = frozenset({"blocks", "sections"})
INDEXABLE_TYPES = frozenset({"string", "slug", "integer", "decimal", "boolean", "date", "datetime", "choice"})


def label_for(name: str) -> str:
    return capfirst(camel_case_to_spaces(name).replace("_", " ").strip())


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    type: str
    label: str = ""
    help: str = ""
    required: bool = False
    unique: bool = False
    indexed: bool = False
    searchable: bool = False
    localized: bool = False
    many: bool = False
    collection: str = ""
    choices: tuple[str, ...] = ()
    components: tuple[str, ...] = ()
    default: Any = None
    min: Any = None
    max: Any = None
    pattern: str = ""

    @classmethod
    def of(cls, definition: dict[str, Any]) -> "Field":
        lists: dict[str, Any] = {name: tuple(definition.get(name, ())) for name in ("choices", "components")}
        return cls(**definition | lists)

    @property
    def title(self) -> str:
        return self.label or label_for(self.name)

    @property
    def keyed(self) -> bool:
        """Whether the field's values are in the index, in order."""
        return (self.indexed or self.unique) and self.type in INDEXABLE_TYPES

    @property
    def target(self) -> str:
        """The collection that the field's ids point into."""
        return MEDIA if self.type == "media" else self.collection


Fields = dict[str, Field]

PAGE_FIELDS: Fields = {
    "title": Field("title", "string", required=True, localized=True),
    "slug": Field("slug", "slug", required=True, unique=True),
    "layoutConfig": Field("layoutConfig", "sections", label="Sections"),
}

# What every item has besides its fields, with the column of each.
SYSTEM_COLUMNS = {
    "id": "id",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "publishedAt": "published_at",
    "createdBy": "created_by",
}
SYSTEM_FIELDS: Fields = {name: Field(name, "datetime" if name.endswith("At") else "string") for name in SYSTEM_COLUMNS}
