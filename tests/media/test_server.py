"""What only a real server shows: streams, cut connections, slow visitors and a browser's own rules."""

import random
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path

import pytest

from tests.support.api import data, error
from tests.support.browser import Studio
from tests.support.media import body, decoded, fetch, path_of, quarters, upload
from tests.support.server import Installation
from tests.support.services import eventually

LARGE = random.Random(1).randbytes(1 << 20) * 40


@pytest.fixture(scope="module")
def served():
    with Installation(LUMIBASE_MEDIA_MAX_MB=50) as installation:
        key, server = installation.create_site(), installation.serve()
        server.key, server.uploads = key, Path(installation.env["LUMIBASE_DATA_DIR"], "uploads")
        yield server


def begin(server, request_line, *headers):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    own = ["Host: 127.0.0.1", f"Authorization: Bearer {server.key}", "X-Lumi-Site: demo"]
    connection.sendall("\r\n".join([f"{request_line} HTTP/1.1", *own, *headers, "", ""]).encode())
    return connection


def put_in_chunks(server, key, chunks):
    headers = {"Authorization": f"Bearer {server.key}", "X-Lumi-Site": "demo"}
    return server.api().send("PUT", f"/api/v1/files/upload/{key}", iter(chunks), headers)


def test_a_chunked_upload_is_hashed_and_limited(served):
    asset = data(put_in_chunks(served, "large.bin", [LARGE[:1000], LARGE[1000:]]), 201)
    assert asset["version"] == sha256(LARGE).hexdigest()[:32]
    assert body(fetch(served.api(), asset)) == LARGE
    assert "50 MiB" in error(put_in_chunks(served, "large.bin", [LARGE, bytes((10 << 20) + 1)]), 413)["message"]


def test_a_declared_size_past_the_limit_is_refused_before_the_body(served):
    with begin(served, "PUT /api/v1/files/upload/huge.bin", f"Content-Length: {1 << 40}") as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize(
    ("header", "start"), [("Content-Length: 900000", b""), ("Transfer-Encoding: chunked", b"fffff\r\n")]
)
def test_an_interrupted_upload_leaves_the_old_file_whole(served, header, start):
    old = upload(served.api(served.key), "a.txt", b"whole")
    with begin(served, "PUT /api/v1/files/upload/a.txt", header) as connection:
        connection.sendall(start + bytes(600_000))
        eventually(lambda: any(served.uploads.glob("_incoming/*")))
    eventually(lambda: not any(served.uploads.glob("_incoming/*")))
    assert body(fetch(served.api(), old)) == b"whole"


def test_stalled_transfers_hold_up_no_image(served):
    api = served.api(served.key)
    large, photo = upload(api, "film.mp4", LARGE), upload(api, "a.jpg", quarters(1200, 800).jpegsave_buffer())
    with ExitStack() as stalled:
        for _ in range(24):
            assert stalled.enter_context(begin(served, f"GET {path_of(large['url'])}")).recv(12) == b"HTTP/1.1 200"
        for n in range(10):
            stalled.enter_context(begin(served, f"PUT /api/v1/files/upload/{n}.bin", "Content-Length: 9"))
        with ThreadPoolExecutor(12) as pool:
            widths = [100, 200, 300] * 4
            assert list(pool.map(lambda n: decoded(fetch(served.api(), photo, f"&width={n}")).width, widths)) == widths
    assert len(list(served.uploads.glob("_lumibase/demo/renditions/*"))) == 3
    assert "Traceback" not in served.log.read_text()


def test_an_uploaded_drawing_shows_but_runs_no_script(embedded, chromium):
    studio = Studio(chromium, embedded)
    script = b"<script>document.documentElement.id = 'ran'</script>"
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg" id="quiet"><rect width="9" height="9"/>' + script + b"</svg>"
    page = studio.visit()
    page.goto(upload(studio.api, "a.svg", drawing)["url"])
    assert page.evaluate("[document.documentElement.id, window.origin]") == ["quiet", "null"]
    with page.expect_download(), pytest.raises(Exception, match="Download is starting"):
        page.goto(upload(studio.api, "a.html", script)["url"])
