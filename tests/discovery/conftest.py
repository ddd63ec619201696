"""A site with every type of field, and one of everything that the API manages."""

from ipaddress import ip_network

import pytest

from tests.support import media
from tests.support.api import data
from tests.support.webhooks import Hook, Receiver

FIELDS = {
    "title": {"type": "string", "required": True, "localized": True, "help": "Ends */ early"},
    "slug": "slug",
    "summary": "text",
    "body": "richtext",
    "views": {"type": "integer", "indexed": True},
    "price": "decimal",
    "featured": "boolean",
    "day": "date",
    "at": "datetime",
    "tone": {"type": "choice", "choices": ["calm", 'say "hi"']},
    "tags": {"type": "string", "many": True},
    "extra": "json",
    "author": {"type": "relation", "collection": "authors"},
    "reviewers": {"type": "relation", "collection": "authors", "many": True},
    "landing": {"type": "relation", "collection": "_pages"},
    "cover": "media",
    "gallery": {"type": "media", "many": True},
    "blocks": "blocks",
}


@pytest.fixture
def site(api):
    """`ids` has the id of each thing, by the start of the paths that take it."""
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "pt-BR"}]}))
    api.collection("authors", name="string", slug="slug")
    api.collection("settings", options={"singleton": True}, motto="string")
    quote = [{"name": "text", "type": "text"}, {"name": "by", "type": "relation", "collection": "authors"}]
    data(api.post("block-types", {"name": "pull-quote", "fields": quote}))
    data(api.post("block-types", {"name": "PullQuote", "fields": [{"name": "items", "type": "integer"}]}))
    api.collection("articles", options={"urlPattern": "/blog/{slug}"}, **FIELDS)
    author, asset = api.publish("authors", name="Ada", slug="ada"), media.upload(api, "a.png", media.png())["id"]
    block = {"component": "pull-quote", "data": {"text": "Hello", "by": author}}
    source = {"collection": "articles", "fields": "*,author.*"}
    page = api.publish_page(
        "home",
        block | {"source": source},
        {"component": "PullQuote", "data": {"items": 3}},
        {"component": "Free", "data": {"anything": [1]}, "source": source},
    )
    scalars = {"summary": "S", "body": "<p>B</p>", "views": 3, "price": "1.50", "featured": True, "tone": 'say "hi"'}
    scalars |= {"day": "2027-01-31", "at": "2027-01-31T09:30:00Z", "tags": ["a"], "extra": {"a": [None]}}
    links = {"author": author, "reviewers": [author, api.draft("authors")], "cover": asset, "gallery": [asset]}
    title = {"en": "Rye", "pt-BR": "Centeio"}
    article = api.publish("articles", title=title, slug="rye", blocks=[block], landing=page, **scalars, **links)
    api.publish("articles", title="Nearly empty")
    api.ids = {"items/authors": author, "items": article, "pages": page, "assets": asset}
    return api


@pytest.fixture
def furnished(site, settings):
    """The site with a release, a member and the rest. Its webhook goes to `receiver`."""
    settings.WEBHOOK_ALLOWED_NETWORKS = [ip_network("127.0.0.1/32")]
    with Receiver() as site.receiver:
        site.collection("spare", text="string")
        data(site.post("block-types", {"name": "spare"}))
        data(site.post("roles", {"name": "spare", "permissions": [{"collection": "*", "action": "read"}]}))
        media.upload(site, "spare.png", media.png())
        site.hook = Hook(site)
        created = {
            "releases": {"name": "Launch", "pages": [site.ids["pages"]]},
            "api-keys": {"name": "Spare", "role": "reader"},
            "members": {"email": "ada@example.com", "role": "reader"},
            "webhooks": {"name": "Spare", "url": site.receiver.url},
        }
        site.ids |= {path: data(site.post(path, body))["id"] for path, body in created.items()}
        site.ids |= dict.fromkeys(("hooks", "publish-hooks"), data(site.get("publish-hooks"))[0]["id"])
        site.ids["items/settings"] = site.publish("settings", motto="Bake")
        site.ids["items/spare"] = site.publish("spare", text="Spare")
        site.event = data(site.post(f"webhooks/{site.ids['webhooks']}/test"))["id"]
        yield site


def real_values(site, path):
    """For each placeholder in a path of the document, a value that names something."""
    rest = path.removeprefix("/api/v1/").replace("deliver/items/demo", "items")
    starts = sorted((start for start in site.ids if rest.startswith(start)), key=len)
    known = site.ids[starts[-1]] if starts else "home"
    fixed = {"collection": "articles", "name": "spare", "key": "spare.png", "revision": 1, "event": site.event}
    return {name: value for name, value in (fixed | {"id": known, "slug": known}).items() if f"{{{name}}}" in path}


def closed(shape):
    """The document, with every object refusing keys that it does not describe."""
    if isinstance(shape, list):
        return [closed(each) for each in shape]
    if not isinstance(shape, dict):
        return shape
    sealed = {"additionalProperties": False} if shape.get("type") == "object" and "properties" in shape else {}
    return sealed | {key: closed(value) for key, value in shape.items()}
