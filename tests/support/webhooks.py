"""Both far ends of webhooks: a receiver on a loopback port, and a caller of publish hooks."""

import json
import threading
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.support.api import data

LOOPBACK = {"LUMIBASE_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1/32"}


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def event(self):
        return json.loads(self.body)


class Receiver:
    """Records each request, and answers with `status` and `headers` once `on_request` has returned."""

    def __init__(self, tls=None):
        self.requests, self.status, self.headers, self.answer = [], 200, {}, b""
        self.on_request = lambda request, handler: None
        self.closing = threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
                status = receiver.status
                receiver.requests.append(request)
                receiver.on_request(request, self)
                self.send_response(status)
                for name, value in receiver.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(receiver.answer)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.port = self.server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/events"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def subscribe(self, api, **options):
        """Creates a webhook that points here, and gives its path in the API."""
        created = data(api.post("webhooks", {"name": "Frontend", "url": self.url, **options}), 201)
        self.id, self.secret = created["id"], created["secret"]
        return f"webhooks/{self.id}"

    def events(self):
        """Those received so far. Raises for one that is not properly signed."""
        return [Webhook(self.secret).verify(request.body, request.headers) for request in list(self.requests)]

    def heard(self):
        return [(event["type"], event["data"].get("slug")) for event in self.events()]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


def signed_headers(secret, body, message_id=None, at=None):
    message_id, at = message_id or f"msg_{uuid.uuid4().hex}", at or datetime.now(UTC)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, at, body),
    }


class Hook:
    """A new publish hook. `send(action="publish", ...)` calls it with no API key."""

    def __init__(self, api, role="editor"):
        created = data(api.post("publish-hooks", {"name": "Newsroom", "role": role}), 201)
        self.id, self.url, self.secret = created["id"], created["url"], created["secret"]
        self.path, self.caller = f"publish-hooks/{self.id}", api.visitor

    def post(self, body, headers):
        return self.caller.post(f"hooks/{self.id}", body, headers)

    def send(self, message_id=None, /, action="publish", **order):
        body = json.dumps({"action": action, **order}).encode()
        return self.post(body, signed_headers(self.secret, body, message_id))
