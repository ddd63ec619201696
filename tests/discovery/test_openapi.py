import json
import re
import subprocess
import sys

import pytest
from drf_spectacular.generators import EndpointEnumerator
from drf_spectacular.validation import validate_schema
from jsonschema import Draft202012Validator
from playwright.sync_api import expect

from delivery.routes import ENDPOINTS
from tests.discovery.conftest import closed, real_values
from tests.support import media, services
from tests.support.admin import member
from tests.support.api import data, error
from tests.support.browser import screenshot
from tests.support.webhooks import signed_headers


def operations(document):
    return [(method, path, about) for path, methods in document["paths"].items() for method, about in methods.items()]


def test_the_document_is_valid_and_its_references_resolve(site):
    response = site.get("openapi.json")
    validate_schema(document := response.json())
    assert document["info"]["version"] == "1"
    names = [about["operationId"] for _, _, about in operations(document)]
    assert len(set(names)) == len(names)
    assert set(re.findall(r"#/components/schemas/([^\"]+)", response.text)) <= set(document["components"]["schemas"])
    error(site.visitor.get("openapi.json"), 401)


def test_every_management_route_is_described(api):
    routed = {(method.lower(), path) for path, _, method, _ in EndpointEnumerator().get_api_endpoints()}
    described = {(method, path) for method, path, _ in operations(api.get("openapi.json").json())}
    assert routed == {each for each in described if "/deliver/" not in each[1]}


def test_every_delivery_route_is_described_with_its_parameters(blog):
    described = {
        (path.split("/")[4], path.endswith("}")): {
            each["name"] for each in about["parameters"] if each["in"] == "query"
        }
        for _, path, about in operations(blog.get("openapi.json").json())
        if "/deliver/" in path
    }
    assert described == {key: endpoint.parameters for key, endpoint in ENDPOINTS.items()}


@pytest.mark.parametrize("path", ["openapi.json", "types.ts"])
def test_a_caller_learns_only_what_their_role_may_see(site, path):
    narrow = site.as_role("narrow", [{"collection": "articles", "action": "read", "fields": ["views", "author"]}])
    text = narrow.get(path).text
    assert "views" in text and "ArticlesItem" in text
    assert not [word for word in ("reviewers", "price", "authors", "Authors", "motto", "api-keys") if word in text]
    assert narrow.get(path).headers["Cache-Control"] == "private, no-store"


def valid_bodies(site):
    named, article = {"name": "new"}, {"data": {"title": "New", "price": "2.5", "tags": ["x"]}}
    image, invite = media.png(), {"email": "bo@example.com", "role": "reader"}
    return {
        "createItem": article,
        "createArticlesItem": article,
        "createPage": {"slug": "new", "title": "New", "layoutConfig": {"sections": [{"component": "Free"}]}},
        **dict.fromkeys(("createRelease", "createCollection", "createBlockType", "createRole"), named),
        **dict.fromkeys(("createApiKey", "createPublishHook"), named | {"role": "reader"}),
        **dict.fromkeys(("storeMedia", "putMedia", "uploadMedia"), image),
        "bulkItems": {"op": "create", "items": [article]},
        "updateMedia": {"alt": "Red", "focus": {"x": 0.2, "y": 0.5}},
        "createWebhook": named | {"url": site.receiver.url},
        "inviteMember": invite,
        "updateMember": {"role": "author"},
        "purgeCache": {"everything": True},
        "callPublishHook": {"action": "publish", "page": "home"},
    }


# Each step leaves things as the later ones need them.
STEPS = ("publish", "rollBack", "call", "create", "get", "list", "deliver", "")
LAST = ("revoke", "remove", "delete", "restore")
# A singleton has its one item already.
REFUSED = {"createSettingsItem"}


def turn(operation):
    name = operation[2]["operationId"]
    late = [n for n, start in enumerate(LAST) if name.startswith(start)]
    # A collection goes after its items.
    return late or [-1], name == "deleteCollection", next(n for n, start in enumerate(STEPS) if name.startswith(start))


def test_every_operation_answers_exactly_as_described(furnished):
    site, bodies = furnished, valid_bodies(furnished)
    document = closed(site.get("openapi.json").json())
    site.ids["members"] = member("reader").user.principal

    def check(value, content):
        shape = content["application/json"]["schema"] | {"components": document["components"]}
        Draft202012Validator(shape).validate(value)

    for method, path, about in sorted(operations(document), key=turn):
        name = about["operationId"]
        # It would bin the item that deleteItem is about to.
        if name in {"deleteArticlesItem", *REFUSED}:
            continue
        usual = {"op": "update", "items": []} if name.startswith("bulk") else {}
        body = bodies.get(name, usual) if "requestBody" in about else None
        if isinstance(body, dict):
            check(body, about["requestBody"]["content"])
            body = json.dumps(body).encode()
        headers = signed_headers(site.hook.secret, body) if name == "callPublishHook" else {}
        url = path.format(**real_values(site, path)) + "?site=demo&confirm=true"
        for query in ("", "&fields=*.*") if method == "get" else ("",):
            response = site.request(method.upper(), url + query, body, headers)
            assert str(response.status_code) in about["responses"], (name, response.content)
            if "application/json" in (content := about["responses"][str(response.status_code)].get("content", {})):
                check(response.json(), content)


def test_a_process_that_only_delivers_does_not_load_the_generator():
    script = "import sys, lumibase.asgi, lumibase.urls; print('drf_spectacular' in sys.modules)"
    variables = {"DJANGO_SETTINGS_MODULE": "lumibase.settings", "LUMIBASE_DATA_DIR": str(services.scratch_directory())}
    subprocess.run([sys.executable, "manage.py", "createsite", "demo"], env=variables, cwd=services.ROOT, check=True)
    assert subprocess.check_output([sys.executable, "-c", script], env=variables, cwd=services.ROOT) == b"False\n"


def test_the_reference_works_with_nothing_from_another_host(studio, page):
    studio.api.collection("articles", title="string")
    data(studio.api.post("items/articles", {"data": {"title": "Rye bread"}, "status": "published"}))
    elsewhere = []
    page.route(
        lambda url: not url.startswith(studio.server.url), lambda route: (elsewhere.append(route), route.abort())
    )
    page.get_by_role("link", name="API reference").click()
    operation = page.locator("#operations-Delivery-deliverArticlesItems")
    expect(operation).to_be_visible()
    screenshot(page, "api-reference")
    operation.get_by_role("button").first.click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.get_by_text("Rye bread")).to_be_visible()
    assert elsewhere == []
