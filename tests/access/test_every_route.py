"""Walks every route as every kind of caller. The rules are in route_rules.py."""

import json
import re
from copy import deepcopy
from ipaddress import ip_network
from urllib.parse import urlencode

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from cms.models import AuditEntry, User
from delivery.routes import ENDPOINTS
from tests.access.route_rules import ADMIN, API, RULES
from tests.support.admin import member
from tests.support.api import data
from tests.support.media import upload
from tests.support.webhooks import Hook, Receiver

METHODS = ("get", "post", "put", "patch", "delete")


def django_routes(patterns, prefix=""):
    for each in patterns:
        route = prefix + re.sub(r"\(\?P(<\w+>).*\)", r"\1", re.sub(r"<\w+:", "<", str(each.pattern))).lstrip("^")
        if isinstance(each, URLResolver):
            yield from django_routes(each.url_patterns, route)
        elif view := getattr(each.callback, "view_class", None):
            yield from ((m.upper(), route) for m in METHODS if m in view.http_method_names and hasattr(view, m))
        else:
            yield "POST" if each.name == "logout" else "GET", route


def delivery_routes():
    for kind, has_slug in ENDPOINTS:
        yield "GET", f"{API}deliver/{kind}/<site>{'/<collection>' * (kind == 'items')}{'/<slug>' * has_slug}"
    yield from (("GET", f"view/<site>/{rest}") for rest in ("<slug>", "~<collection>/<slug>"))


def test_every_route_has_a_rule_and_every_rule_a_route():
    routes = {*django_routes(get_resolver().url_patterns), *delivery_routes()}
    ruled = {(rule.method, rule.route) for rule in RULES}
    unruled = "\n".join(f"{method} {route}" for method, route in sorted(routes - ruled))
    assert not unruled, f"Add these to tests/access/route_rules.py:\n{unruled}"
    assert ruled <= routes


def _content(api):
    for name, public in (("articles", True), ("memos", False), ("unused", True)):
        api.collection(name, public, title="string", slug="slug")
    data(api.post("block-types", {"name": "Hero"}))
    item, binned, released = (
        api.publish("articles", title="One", slug="home"),
        api.draft("articles"),
        api.draft("articles"),
    )
    data(api.patch(f"items/articles/{item}", {"data": {"title": "Two"}}))
    api.publish("memos", slug="home")
    page, binned_page = api.publish_page("home"), api.publish_page("old")
    api.delete(f"items/articles/{binned}")
    api.delete(f"pages/{binned_page}")
    draft_release, published_release = (
        data(api.post("releases", {"name": "Launch", "items": [{"collection": "articles", "id": each}]}))["id"]
        for each in (item, released)
    )
    data(api.post(f"releases/{published_release}/publish"))
    upload(api, "private.txt", b"Private", "?private=true")
    return {
        "collection": "articles",
        "private": "memos",
        "collections": "unused",
        "block-types": "Hero",
        "item": item,
        "binned": binned,
        "page": page,
        "binned_page": binned_page,
        "slug": "home",
        "revision": 1,
        "releases": draft_release,
        "published_release": published_release,
        "file": "public.txt",
        "private_file": "private.txt",
        "new_file": "new.txt",
        "assets": upload(api, "public.txt", b"Public")["id"],
    }


@pytest.fixture
def world(api, settings):
    """Something of each kind for the routes to name. The admin's key made it all, so no author owns any."""
    settings.WEBHOOK_ALLOWED_NETWORKS = [ip_network("127.0.0.1/32")]
    settings.METRICS_TOKEN = "for-the-monitor"
    person = member("reader").user
    with Receiver() as receiver:
        content = _content(api)
        webhook = receiver.subscribe(api)
        yield content | {
            "site": "demo",
            "roles": data(api.post("roles", {"name": "unheld"}))["name"],
            "members": person.principal,
            "users": person.pk,
            "api-keys": api.as_role("reader").key_id,
            "webhooks": receiver.id,
            "receiver": receiver.url,
            "event": data(api.post(f"{webhook}/test"))["id"],
            "publish-hooks": Hook(api).id,
        }


@pytest.fixture
def callers(api, new_site):
    """Each has the headers that it sends to the API, and the cookies that it sends to the admin."""

    def headers(client):
        return {"Authorization": f"Bearer {client.token}", "X-Lumi-Site": "demo"}

    everyone = {
        role: (headers(api.as_role(role)), member(role).cookies) for role in ("admin", "editor", "author", "reader")
    }
    revoked, removed = api.as_role("admin"), member()
    assert revoked.get("site").status_code == removed.get("/admin/sites/demo/").status_code == 200
    data(api.post(f"api-keys/{revoked.key_id}/revoke"))
    api.delete(f"members/{removed.user.principal}")
    root = Client()
    root.force_login(User.objects.create_superuser("root"))
    return everyone | {
        "anonymous": ({}, None),
        "revoked": (headers(revoked), removed.cookies),
        "outsider": (headers(new_site("other")), member(site="other").cookies),
        "superuser": (everyone["admin"][0], root.cookies),
        # An admin's session sent to the API, and an admin's key sent to the admin.
        "misplaced": everyone["admin"],
    }


def address_of(rule, world):
    def part(match):
        before, name = match[2], match[3]
        return f"{match[1] or ''}{world[rule.parts.get(name) or (name if name in world else before)]}"

    path = re.sub(r"(([\w-]+)/)?<(\w+)>", part, rule.route)
    return f"/{path}?{rule.query.format(**world)}"


def body_of(rule, world):
    if isinstance(rule.body, bytes):
        return rule.body, "application/json"
    body = json.loads(re.sub(r"\{(\w+)\}", lambda match: world[match[1]], json.dumps(rule.body or {})))
    if rule.route.startswith(ADMIN):
        return urlencode(body), "application/x-www-form-urlencoded"
    return json.dumps(body), "application/json"


def outcome(rule, world, name, headers, cookies):
    """`through`, `refused`, or else what went wrong."""
    browser, in_admin = Client(raise_request_exception=False), rule.route.startswith(ADMIN)
    uses_session = in_admin != (name == "misplaced")
    if uses_session and cookies:
        browser.cookies = deepcopy(cookies)
    body, kind = body_of(rule, world) if rule.method != "GET" else ("", "")
    logged = AuditEntry.objects.count()
    response = browser.generic(
        rule.method, address_of(rule, world), body, kind, headers=None if uses_session else headers
    )
    status, changed = response.status_code, AuditEntry.objects.count() > logged
    sent_away = response.headers.get("Location", "").startswith("/admin/login/?next=")
    if rule.route == f"{ADMIN}logout/":
        sent_away = status == 302
    if status in (401, 403, 404) or sent_away:
        return "refused, yet changed something" if changed else "refused"
    if status == rule.status:
        return "through"
    if status >= 400:
        return f"status {status}: {response.content[:200]}"
    needs_change = in_admin and rule.method == "POST" and rule.body is not None
    return "refused" if needs_change and not changed else "through"


def undone(rule, *arguments):
    """A write is rolled back, so that every caller meets the same site."""
    if rule.method == "GET":
        return outcome(rule, *arguments)
    with transaction.atomic():
        result = outcome(rule, *arguments)
        transaction.set_rollback(True)
    return result


def test_every_route_admits_just_those_that_its_rule_names(world, callers):
    wrong = [
        f"{rule.method} /{rule.route} {rule.parts or ''} as {name}: {found}"
        for rule in RULES
        for name, credentials in callers.items()
        if (found := undone(rule, world, name, *credentials)) != ("through" if name in rule.who else "refused")
    ]
    assert not wrong, "\n".join(wrong)
