"""A loopback stand-in for Cloudflare's purge and KV API, which enforces the documented limits."""

import json
import math
import threading
import time
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PURGE_TOKEN, KV_TOKEN = "purge-secret-token", "kv-secret-token"
_PURGE_PATH = "/client/v4/zones/zone/purge_cache"
_KV_PATH = "/client/v4/accounts/account/storage/kv/namespaces/pages"


@dataclass
class Refused(Exception):
    status: int
    code: int = 0
    message: str = "Something went wrong"
    retry_after: int | None = None


class Cloudflare:
    """On the free plan. `speed` makes its clock run that many times faster.

    `purges` lists the accepted bodies, `kv` holds the values, and `log` has ("purge", body) and ("kv", key) in order.
    Each `Refused` in `troubles` answers one call; `down`, `refused_fields` and `failing_keys` last.
    """

    def __init__(self, speed=1):
        self.speed = speed
        self.log, self.kv, self.ttls, self.statuses = [], {}, {}, []
        self.troubles, self.down, self.refused_fields = deque(), set(), set()
        self.failing_keys = lambda key: False
        self.on_purge = lambda body: None
        self.tokens, self._counted_at = 25.0, self._now()
        self._written_at, self._calls, self._blocked_until = {}, deque(), -math.inf
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.cloudflare = self
        base = {"CF_API_BASE_URL": f"http://127.0.0.1:{self._server.server_port}/client/v4"}
        self.purge_variables = base | {"CF_PURGE_ZONE_ID": "zone", "CF_PURGE_API_TOKEN": PURGE_TOKEN}
        self.kv_variables = base | {
            "CF_KV_ACCOUNT_ID": "account",
            "CF_KV_NAMESPACE_ID": "pages",
            "CF_KV_API_TOKEN": KV_TOKEN,
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def purges(self):
        return [body for kind, body in self.log if kind == "purge"]

    def purged(self, field="tags"):
        return {value for body in self.purges for value in body.get(field, ())}

    def spend_quota(self):
        self.tokens, self._counted_at = 0, self._now()

    def _now(self):
        return time.monotonic() * self.speed

    def answer(self, method, path, token, body):
        with self._lock:
            self._count_call()
            if self.troubles:
                raise self.troubles.popleft()
            if token not in (PURGE_TOKEN, KV_TOKEN):
                raise Refused(401, 10000, "Authentication error")
            if (method, path, token) == ("POST", _PURGE_PATH, PURGE_TOKEN):
                return self._purge(body)
            if (method, path, token) == ("PUT", f"{_KV_PATH}/bulk", KV_TOKEN):
                return self._write(body)
            raise Refused(403, 10000, "Authentication error")

    def _count_call(self):
        """More than 1,200 calls in five minutes block all calls for five minutes."""
        now = self._now()
        self._calls.append(now)
        while self._calls[0] < now - 300:
            self._calls.popleft()
        if len(self._calls) > 1200:
            self._blocked_until = now + 300
        if now < self._blocked_until:
            raise Refused(429, 971, "Please wait", math.ceil((self._blocked_until - now) / self.speed))

    def _purge(self, body):
        if "purge" in self.down:
            raise Refused(503)
        if len(body) != 1:
            raise Refused(400, 1092, "Give one kind of purge")
        [(field, values)] = body.items()
        if field in self.refused_fields:
            raise Refused(400, 1107, f"Purge by {field} is not permitted")
        if not 0 < len(values) <= 30:
            raise Refused(400, 1094, "Give 1 to 30 items")
        shapes = {
            "tags": lambda tag: tag.isascii() and " " not in tag and len(tag) <= 1024,
            "files": lambda url: url.startswith(("http://", "https://")),
            "prefixes": lambda prefix: "://" not in prefix and "?" not in prefix,
        }
        if not all(map(shapes[field], values)):
            raise Refused(400, 1012, "Malformed item")
        if field != "files":
            self._take_token()
        self.on_purge(body)
        self.log.append(("purge", body))
        return {"id": "zone"}

    def _take_token(self):
        now = self._now()
        self.tokens, self._counted_at = min(25, self.tokens + (now - self._counted_at) / 12), now
        if self.tokens < 1:
            raise Refused(429, 1134, "Unable to purge, rate limit reached")
        self.tokens -= 1

    def _write(self, pairs):
        if "kv" in self.down:
            raise Refused(503)
        for pair in pairs:
            key, value = pair["key"], pair["value"]
            printable = key.isprintable() and " " not in key and len(key.encode()) <= 512
            if len(pairs) > 10_000 or not printable or len(value.encode()) > 25 << 20 or pair["expiration_ttl"] < 60:
                raise Refused(400, 10020, "Invalid pair")
        failed = []
        for pair in pairs:
            key = pair["key"]
            if self.failing_keys(key) or self._now() - self._written_at.get(key, -math.inf) < 1:
                failed.append(key)
            else:
                self.kv[key], self.ttls[key], self._written_at[key] = pair["value"], pair["expiration_ttl"], self._now()
                self.log.append(("kv", key))
        return {"successful_key_count": len(pairs) - len(failed), "unsuccessful_keys": failed}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        cloudflare = self.server.cloudflare
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        status, result, errors, retry_after = 200, None, [], None
        try:
            result = cloudflare.answer(self.command, self.path, token, body)
        except Refused as refused:
            status, retry_after = refused.status, refused.retry_after
            errors = [{"code": refused.code, "message": refused.message}]
        cloudflare.statuses.append(status)
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(
            json.dumps({"success": not errors, "errors": errors, "messages": [], "result": result}).encode()
        )

    do_PUT = do_POST

    def log_message(self, *_):
        pass
