"""Who gets through on each route. A new route or method needs a line here, or test_every_route.py fails.

    allow(who, "GET POST", route, body, query=..., <part>=...)

A route is spelled as in the URL patterns, without converters. Each `<part>` is filled from the `world` fixture: with
the entry that a keyword names, or else with the one named like the part, or like the step before it. Bodies and
queries may name entries too, as `{item}`. A POST to the admin that has a body counts as let through only if it
changes something, since a form shows its refusals with status 200. `status=` names the sign of getting through instead.
"""

from dataclasses import dataclass
from typing import Any

NOBODY = frozenset()
SUPERUSERS = frozenset({"superuser"})
ADMINS = SUPERUSERS | {"admin"}
EDITORS = ADMINS | {"editor"}
WRITERS = EDITORS | {"author"}
MEMBERS = WRITERS | {"reader"}
SIGNED_IN = MEMBERS | {"revoked", "outsider"}
# Delivery and media refuse a bad key, even for what is public. They pay no heed to a session.
PUBLIC = MEMBERS | {"anonymous", "misplaced"}
EVERYONE = SIGNED_IN | PUBLIC

API, ADMIN, SITE = "api/v1/", "admin/", "admin/sites/<site>/"


@dataclass(frozen=True)
class Rule:
    who: frozenset
    method: str
    route: str
    body: Any
    query: str
    status: int
    parts: dict


RULES = []


def allow(who, methods, route, body=None, query="", status=0, **parts):
    RULES.extend(Rule(who, method, route, body, query, status, parts) for method in methods.split())


# Delivery
for route in ("page/<site>/<slug>", "pages/<site>", "changes/<site>", "llms.txt/<site>", "sitemap.xml/<site>"):
    allow(PUBLIC, "GET", f"{API}deliver/{route}")
for route in (f"{API}deliver/items/<site>/<collection>", f"{API}deliver/items/<site>/<collection>/<slug>"):
    allow(PUBLIC, "GET", route)
    allow(MEMBERS, "GET", route, collection="private")
allow(PUBLIC, "GET", "view/<site>/<slug>")
allow(PUBLIC, "GET", "view/<site>/~<collection>/<slug>")
allow(MEMBERS, "GET", "view/<site>/~<collection>/<slug>", collection="private")

# Items and pages
for base, entry, binned, body in (
    (f"{API}items/<collection>", "item", "binned", {"data": {"title": "New"}}),
    (f"{API}pages", "page", "binned_page", {"title": "New", "slug": "new"}),
):
    allow(MEMBERS, "GET", base)
    allow(WRITERS, "POST", base, body)
    allow(MEMBERS, "GET", f"{base}/<id>", id=entry)
    allow(EDITORS, "PATCH DELETE", f"{base}/<id>", body, id=entry)
    allow(EDITORS, "POST", f"{base}/<id>/publish", id=entry)
    allow(EDITORS, "POST", f"{base}/<id>/unpublish", id=entry)
    allow(EDITORS, "POST", f"{base}/<id>/restore", id=binned)
    allow(MEMBERS, "GET", f"{base}/<id>/usage", id=entry)
    allow(EDITORS, "GET", f"{base}/<id>/revisions", id=entry)
    allow(EDITORS, "POST", f"{base}/<id>/revert/<revision>", id=entry)
allow(WRITERS, "POST", f"{API}items/<collection>/bulk", {"op": "create", "items": [{"data": {"title": "New"}}]})
allow(EDITORS, "POST", f"{API}items/<collection>/bulk", {"op": "delete", "items": [{"id": "{item}"}]})
allow(WRITERS, "POST", f"{API}preview-links", {})
allow(EDITORS, "POST", f"{API}preview-links", {"collection": "articles", "id": "{item}"})

# Media
allow(MEMBERS, "GET", f"{API}media")
allow(PUBLIC, "GET", f"{API}media/<key>", query="site=demo", key="file")
allow(MEMBERS, "GET", f"{API}media/<key>", query="site=demo", key="private_file")
allow(WRITERS, "POST PUT", f"{API}media/<key>", b"New", key="new_file")
allow(EDITORS, "POST PUT DELETE", f"{API}media/<key>", b"New", key="file")
allow(EDITORS, "PATCH", f"{API}media/<key>", {"alt": "New"}, key="file")
allow(WRITERS, "PUT", f"{API}files/upload/<key>", b"New", key="new_file")
allow(MEMBERS, "GET", f"{API}assets/<id>")
allow(EDITORS, "PATCH DELETE", f"{API}assets/<id>", {"alt": "New"})
allow(MEMBERS, "GET", f"{API}assets/<id>/usage")
allow(MEMBERS, "POST", f"{API}assets/<id>/signed-url")

# Releases. An author may open one, and finds in it only their own entries.
allow(WRITERS, "GET POST", f"{API}releases", {"name": "New"})
allow(WRITERS, "GET", f"{API}releases/<id>")
allow(EDITORS, "PATCH DELETE", f"{API}releases/<id>", {"name": "New"})
allow(EDITORS, "POST", f"{API}releases/<id>/publish")
allow(EDITORS, "POST", f"{API}releases/<id>/unpublish", id="published_release")
allow(EDITORS, "POST", f"{API}releases/<id>/rollback", id="published_release")

# Webhooks. No key or session stands in for a publish hook's signature.
allow(ADMINS, "GET POST", f"{API}webhooks", {"name": "New", "url": "{receiver}"})
allow(ADMINS, "GET PATCH DELETE", f"{API}webhooks/<id>", {"name": "New"})
for action in ("rotate", "test", "resend", "deliveries/<event>/resend"):
    allow(ADMINS, "POST", f"{API}webhooks/<id>/{action}")
allow(ADMINS, "GET", f"{API}webhooks/<id>/deliveries")
allow(ADMINS, "GET POST", f"{API}publish-hooks", {"name": "New", "role": "editor"})
allow(ADMINS, "GET DELETE", f"{API}publish-hooks/<id>")
allow(ADMINS, "POST", f"{API}publish-hooks/<id>/rotate")
allow(ADMINS, "GET", f"{API}publish-hooks/<id>/receipts")
allow(NOBODY, "POST", f"{API}hooks/<id>", {"action": "publish", "page": "home"}, id="publish-hooks")

# The site and its model
allow(MEMBERS, "GET", f"{API}site")
allow(ADMINS, "PATCH", f"{API}site", {"name": "New"})
for kind in ("collections", "block-types"):
    allow(MEMBERS, "GET", API + kind)
    allow(ADMINS, "POST", API + kind, {"name": "new"})
    allow(MEMBERS, "GET", f"{API}{kind}/<name>")
    allow(ADMINS, "PATCH DELETE", f"{API}{kind}/<name>", {"label": "New"})
allow(MEMBERS, "GET", f"{API}openapi.json")
allow(MEMBERS, "GET", f"{API}types.ts")
allow(ADMINS, "POST", f"{API}utils/cache/purge", {"everything": True})

# Access
allow(MEMBERS, "GET", f"{API}permissions/me")
allow(ADMINS, "GET POST", f"{API}roles", {"name": "new"})
allow(ADMINS, "GET PATCH DELETE", f"{API}roles/<name>", {"manage": []})
allow(ADMINS, "GET POST", f"{API}members", {"email": "new@example.com", "role": "reader"})
allow(ADMINS, "PATCH DELETE", f"{API}members/<id>", {"role": "reader"})
allow(ADMINS, "POST", f"{API}members/<id>/reset-password")
allow(ADMINS, "GET POST", f"{API}api-keys", {"name": "New", "role": "reader"})
allow(ADMINS, "POST", f"{API}api-keys/<id>/revoke")
allow(ADMINS, "POST", f"{API}api-keys/<id>/rotate")
allow(ADMINS, "GET", f"{API}audit")

# The server. Metrics have a token of their own.
for route in ("health", "health/ready"):
    allow(EVERYONE, "GET", route)
for route in ("", "admin"):
    allow(EVERYONE, "GET POST PUT PATCH DELETE", route)
allow(NOBODY, "GET", "metrics")

# The admin: accounts
for route in ("login/", "forgotten/"):
    allow(EVERYONE, "GET POST", ADMIN + route)
for route in ("reset/", "invitation/"):
    allow(NOBODY, "GET POST", ADMIN + route, query="token=guessed")
allow(SIGNED_IN, "GET", ADMIN)
# An address that matches nothing else is redirected to end in a slash.
allow(SIGNED_IN, "GET", f"{ADMIN}<rest>", rest="slug")
allow(SIGNED_IN, "POST", f"{ADMIN}logout/")
for route in ("profile/", "profile/password/"):
    allow(SIGNED_IN, "GET POST", ADMIN + route)
allow(SUPERUSERS, "GET", f"{ADMIN}users/")
for route in ("new-site/", "users/<number>/", "users/<number>/reset/"):
    allow(SUPERUSERS, "GET POST", ADMIN + route)

# The admin: content
CONTENT = f"{SITE}content/<collection>/"
allow(MEMBERS, "GET", SITE)
allow(MEMBERS, "GET", CONTENT)
allow(MEMBERS, "GET", f"{CONTENT}pick/")
allow(MEMBERS, "GET", f"{CONTENT}<id>/", id="item")
allow(WRITERS, "GET", f"{CONTENT}new/")
allow(WRITERS, "POST", f"{CONTENT}save/", b'{"intent": "save", "changes": {"title": "New"}}')
allow(EDITORS, "POST", f"{CONTENT}save/", b'{"intent": "publish", "changes": {"title": "New"}}')
for action in ("publish", "unpublish"):
    allow(EDITORS, "GET POST", f"{CONTENT}{action}/", {}, query="id={item}")
allow(WRITERS, "GET", f"{CONTENT}delete/", query="id={item}")
allow(EDITORS, "POST", f"{CONTENT}delete/", {}, query="id={item}")
allow(WRITERS, "GET", f"{CONTENT}bin/")
allow(EDITORS, "POST", f"{CONTENT}bin/", {"id": "{binned}"})
allow(EDITORS, "GET POST", f"{CONTENT}bin/erase/", {}, query="id={binned}")
allow(MEMBERS, "GET", f"{CONTENT}<id>/preview/", id="item")
allow(EDITORS, "GET POST", f"{CONTENT}<id>/history/", {"revision": 1}, id="item")
allow(EDITORS, "GET", f"{SITE}live/", query="version=1")

# The admin: media
allow(MEMBERS, "GET", f"{SITE}media/")
allow(MEMBERS, "GET", f"{SITE}media/search")
allow(WRITERS, "POST", f"{SITE}media/upload", b"New", query="name=new.txt")
allow(MEMBERS, "GET", f"{SITE}media/<id>/", id="assets")
allow(EDITORS, "POST", f"{SITE}media/<id>/", {"alt": "New"}, id="assets")
allow(WRITERS, "GET", f"{SITE}media/<id>/delete/", id="assets")
allow(EDITORS, "POST", f"{SITE}media/<id>/delete/", {}, id="assets")

# The admin: releases
RELEASE = f"{SITE}releases/<id>/"
allow(WRITERS, "GET", f"{SITE}releases/")
allow(WRITERS, "GET POST", f"{SITE}releases/new/", {"name": "New"})
allow(WRITERS, "GET", f"{SITE}releases/add/<collection>/", query="id={item}")
allow(EDITORS, "POST", f"{SITE}releases/add/<collection>/", {"name": "New"}, query="id={item}")
for action in ("", "preview/", "rename/", "delete/", "publish/", "schedule/"):
    allow(WRITERS, "GET", RELEASE + action)
allow(WRITERS, "GET POST", f"{RELEASE}share/")
allow(WRITERS, "POST", f"{RELEASE}remove/")
for action in ("rename/", "delete/", "publish/", "schedule/"):
    allow(EDITORS, "POST", RELEASE + action, {"name": "New", "publish_at": "2099-01-01T00:00"})
for action in ("unpublish/", "rollback/"):
    allow(WRITERS, "GET", RELEASE + action, id="published_release")
    allow(EDITORS, "POST", RELEASE + action, {}, id="published_release")

# The admin: model and access
for route in ("model/collections/", "model/block-types/", "members/", "roles/", "keys/", "audit/"):
    allow(ADMINS, "GET", SITE + route)
for kind in ("model/collections", "model/block-types", "roles"):
    for route in ("-new/", "<name>/", "<name>/delete/"):
        allow(ADMINS, "GET POST", f"{SITE}{kind}/{route}")
for route in ("invite/", "<member>/", "<member>/remove/", "<member>/reset/"):
    allow(ADMINS, "GET POST", f"{SITE}members/{route}")
for route in ("new/", "<key>/rotate/", "<key>/revoke/"):
    allow(ADMINS, "GET POST", f"{SITE}keys/{route}", key="api-keys")
allow(ADMINS, "GET POST", f"{SITE}settings/")

# The admin: webhooks
for kind in ("webhooks", "publish-hooks"):
    allow(ADMINS, "GET", f"{SITE}{kind}/")
    allow(ADMINS, "GET", f"{SITE}{kind}/<id>/")
    for route in ("new/", "<id>/rotate/", "<id>/delete/"):
        allow(ADMINS, "GET POST", f"{SITE}{kind}/{route}")
allow(ADMINS, "GET POST", f"{SITE}webhooks/<id>/edit/")
for action in ("test/", "resend/", "resend/<event>/"):
    allow(ADMINS, "POST", f"{SITE}webhooks/<id>/{action}")

# The admin: import, export, the API's reference and the edge. An import that is let through asks for its file.
for who, route in ((ADMINS, "import/"), (WRITERS, "content/<collection>/file/import/")):
    allow(who, "GET", SITE + route)
    allow(who, "POST", SITE + route, status=400)
allow(MEMBERS, "GET POST", f"{CONTENT}file/export/", {"format": "csv"}, status=200)
for route in ("api/", "api/openapi.json", "api/types.ts"):
    allow(MEMBERS, "GET", SITE + route)
allow(ADMINS, "GET POST", f"{SITE}edge/", {"everything": "on"})
allow(ADMINS, "POST", f"{SITE}edge/retry/")
