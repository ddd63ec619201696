"""One client for a site's HTTP API, whether Django runs in this process or in a server."""

import json

import requests
from django.test import Client


def in_process(method, path, body, headers):
    return Client().generic(method, path, body or b"", "application/json", headers=headers)


def over_http(base):
    session = requests.Session()
    session.trust_env = False

    def send(method, path, body, headers):
        return session.request(method, base + path, data=body, headers=headers, allow_redirects=False, timeout=60)

    return send


def data(response, status=None):
    assert response.status_code == status if status else response.status_code in (200, 201), response.content
    return response.json()["data"]


def error(response, status):
    assert response.status_code == status, response.content
    return response.json()["errors"][0]


def layer(response):
    return response.headers.get("X-Lumi-Cache")


class Api:
    """Paths follow /api/v1/ unless they start with a slash. Bodies are JSON, or sent as they are if bytes."""

    def __init__(self, site, token=None, send=in_process):
        self.site = site
        self.token = token
        self.send = send

    def request(self, method, path, body=None, headers=None):
        own = {"Authorization": f"Bearer {self.token}", "X-Lumi-Site": self.site} if self.token else {}
        encoded = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        return self.send(method, path if path.startswith("/") else f"/api/v1/{path}", encoded, own | (headers or {}))

    def get(self, path, headers=None):
        return self.request("GET", path, None, headers)

    def post(self, path, body=None, headers=None):
        return self.request("POST", path, body, headers)

    def patch(self, path, body, headers=None):
        return self.request("PATCH", path, body, headers)

    def delete(self, path, headers=None):
        return self.request("DELETE", path, None, headers)

    @property
    def visitor(self):
        """The same site without a key."""
        return Api(self.site, None, self.send)

    def deliver(self, kind, rest="", headers=None):
        """`deliver("items", "articles?limit=1")` reads /deliver/items/{site}/articles?limit=1."""
        return self.get(f"deliver/{kind}/{self.site}{rest if rest[:1] in ('', '?') else '/' + rest}", headers)

    def as_role(self, role, permissions=None, manage=()):
        """A client with a new key. With `permissions`, the role is created first."""
        if permissions is not None:
            data(self.post("roles", {"name": role, "permissions": permissions, "manage": list(manage)}))
        key = data(self.post("api-keys", {"name": role, "role": role}))
        client = Api(self.site, key["token"], self.send)
        client.key_id = key["id"]
        return client

    def collection(self, name, /, public=True, options=None, **fields):
        """Each field is a type, or a definition without its name."""
        listed = [
            {"name": key, **({"type": field} if isinstance(field, str) else field)} for key, field in fields.items()
        ]
        return data(self.post("collections", {"name": name, "public": public, "fields": listed, **(options or {})}))

    def draft(self, collection, /, **values):
        return data(self.post(f"items/{collection}", {"data": values}))["id"]

    def publish(self, collection, item_id=None, /, **values):
        """Creates or updates an item, publishes it, and gives its id."""
        body = {"data": values, "status": "published"}
        return data(
            self.patch(f"items/{collection}/{item_id}", body) if item_id else self.post(f"items/{collection}", body)
        )["id"]

    def publish_page(self, slug, *sections, title="A page"):
        body = {"slug": slug, "title": title, "layoutConfig": {"sections": list(sections)}, "status": "published"}
        return data(self.post("pages", body))["id"]
