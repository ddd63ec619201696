import requests

from tests.support import services
from tests.support.api import data, over_http


class Nginx(services.Process):
    """With its stock buffers, which take 4 KB of response headers."""

    def __init__(self, origin):
        super().__init__()
        self.origin = origin

    def start(self):
        self.directory.chmod(0o755)
        paths = " ".join(
            f"{kind}_temp_path {self.directory}/{kind};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        server = f"server {{ listen 127.0.0.1:{self.port}; location / {{ proxy_pass {self.origin}; }} }}"
        config = self.directory / "nginx.conf"
        main = f"daemon off; pid {self.directory}/pid; error_log stderr; events {{}}"
        config.write_text(f"{main} http {{ access_log off; {paths} {server} }}")
        self.launch([services.program("nginx", "apt-get install nginx-light"), "-e", "stderr", "-c", config])
        self.send = over_http(f"http://127.0.0.1:{self.port}")
        return self.wait_until(lambda: self.send("GET", "/health", None, {}).ok, requests.ConnectionError)


def test_the_largest_tag_header_passes_stock_nginx(embedded):
    site, collection = "s" * 64, "c" * 63
    token = embedded.create_site(site)
    server = embedded.serve()
    api = server.api(token, site)
    api.collection(collection, title="string")
    data(api.post(f"items/{collection}/bulk", {"op": "create", "items": [{"status": "published"}] * 200}))
    with Nginx(server.url) as nginx:
        api.send = nginx.send
        responses = [api.visitor.deliver("items", f"{collection}?limit={limit}") for limit in [*range(10, 25), 200]]
    assert {response.status_code for response in responses} == {200}
    assert max(len(response.headers["Cache-Tag"]) for response in responses) > 2800
    assert f"any:{site}:{collection}" in responses[-1].headers["Cache-Tag"]
