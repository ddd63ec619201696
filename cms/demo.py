"""The sample site that `serve --demo` adds."""

from typing import Any

from django.utils.text import slugify

from caching import changes
from cms.access.actors import Actor
from cms.actions import modelling, saving, sites
from cms.models import Site
from cms.schema.fields import PAGES

SITE = "demo"
_NAME = {"name": "name", "type": "string", "required": True}
_SLUG = {"name": "slug", "type": "slug", "required": True}
_COLLECTIONS: list[dict[str, Any]] = [
    {"name": "authors", "fields": [_NAME, _SLUG, {"name": "bio", "type": "text"}]},
    {"name": "topics", "fields": [_NAME, _SLUG]},
    {
        "name": "articles",
        "urlPattern": "/articles/{slug}",
        "fields": [
            {"name": "title", "type": "string", "required": True},
            _SLUG,
            {"name": "date", "type": "date", "indexed": True},
            {"name": "summary", "type": "text"},
            {"name": "body", "type": "richtext"},
            {"name": "cover", "type": "media"},
            {"name": "author", "type": "relation", "collection": "authors"},
            {"name": "topics", "type": "relation", "collection": "topics", "many": True},
        ],
    },
]
_HEADING = {"name": "heading", "type": "string"}
_BLOCK_TYPES = [
    {"name": "hero", "fields": [_HEADING, {"name": "text", "type": "text"}, {"name": "image", "type": "media"}]},
    {"name": "prose", "fields": [_HEADING, {"name": "body", "type": "richtext"}]},
    {"name": "listing", "fields": [_HEADING]},
]
_AUTHORS = {
    "The test kitchen": "Bakes everything twice before it is written down.",
    "The mill": "Knows where the flour comes from.",
}
_TOPICS = ["Bread", "Flour", "Technique"]
# A title, a summary, a body, an author and topics.
_ARTICLES = [
    (
        "Keeping a starter alive",
        "Flour, water and a little patience.",
        "Feed it equal weights of flour and water, once a day.",
        0,
        [0, 2],
    ),
    (
        "What rye does to a loaf",
        "Less rise, more flavour.",
        "Rye forms little gluten, so start with a fifth of the flour.",
        1,
        [0, 1],
    ),
    (
        "Steam and the crust",
        "Why the first ten minutes matter.",
        "Steam keeps the surface soft while the loaf is still growing.",
        0,
        [2],
    ),
    (
        "Reading a bag of flour",
        "Protein, ash and what they tell you.",
        "More protein takes more water, and gives a chewier crumb.",
        1,
        [1],
    ),
]


def _publish(actor: Actor, collection: str, entries: list[dict[str, Any]]) -> list[str]:
    return [
        stored.item.pk
        for stored in saving.save(actor, collection, [saving.Edit(data=data, publish=True) for data in entries])
    ]


def _page(slug: str, title: str, *sections: dict[str, Any]) -> dict[str, Any]:
    return {"slug": slug, "title": title, "layoutConfig": {"sections": list(sections)}}


def load() -> None:
    if Site.objects.filter(pk=SITE).exists():
        return
    actor = Actor.system(SITE)
    with changes.transaction():
        sites.create_site(actor, "Demo bakery")
        for definition in _COLLECTIONS:
            modelling.save_collection(actor, definition | {"public": True})
        for block_type in _BLOCK_TYPES:
            modelling.save_block_type(actor, block_type)
        authors = _publish(
            actor, "authors", [{"name": name, "slug": slugify(name), "bio": bio} for name, bio in _AUTHORS.items()]
        )
        topics = _publish(actor, "topics", [{"name": name, "slug": slugify(name)} for name in _TOPICS])
        articles = [
            {
                "title": title,
                "slug": slugify(title),
                "date": f"2026-12-{7 * n + 1:02}",
                "summary": summary,
                "body": f"<p>{body}</p>",
            }
            | {"author": authors[author], "topics": [topics[topic] for topic in about]}
            for n, (title, summary, body, author, about) in enumerate(_ARTICLES)
        ]
        _publish(actor, "articles", articles)
        latest = {"collection": "articles", "limit": 6, "orderBy": "-date", "fields": "*,author.name"}
        home = _page(
            "home",
            "Notes from the bakery",
            {
                "component": "hero",
                "data": {"heading": "Always fresh", "text": "Edit an article, publish it, and reload this page."},
            },
            {"component": "listing", "data": {"heading": "Latest articles"}, "source": latest},
        )
        about = _page(
            "about",
            "About",
            {"component": "prose", "data": {"body": "<p>This is a sample site. Change anything you like.</p>"}},
            {
                "component": "listing",
                "data": {"heading": "Who writes here"},
                "source": {"collection": "authors", "orderBy": "name"},
            },
        )
        _publish(actor, PAGES, [home, about])
