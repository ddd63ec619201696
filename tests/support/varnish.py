"""A real Varnish on the shipped VCL.

Make it first, give the server `**varnish.variables`, then call `varnish.start(server.port)`.
"""

import requests

from tests.support import services
from tests.support.api import Api, over_http

VCL = services.ROOT / "caching" / "edge" / "lumibase.vcl"


def cdn(response):
    """HIT, MISS or BYPASS."""
    return response.headers.get("X-Cache")


class Varnish(services.Process):
    def __init__(self):
        super().__init__()
        self.program = services.program("varnishd", "apt-get install varnish varnish-modules")
        self.url = f"http://127.0.0.1:{self.port}"
        self.variables = {"LUMIBASE_VARNISH_URLS": self.url, "LUMIBASE_PUBLIC_URL": self.url}

    def start(self, origin_port, edit=lambda vcl: vcl):
        vcl = self.directory / "lumibase.vcl"
        vcl.write_text(edit(VCL.read_text()).replace('"8000"', f'"{origin_port}"'))
        places = ["-a", f"127.0.0.1:{self.port}", "-f", vcl, "-n", self.directory / "work"]
        sizes = ["-s", "malloc,64m", "-p", "thread_pool_min=20", "-p", "vsl_space=1M"]
        self.launch([self.program, "-F", "-j", "none", "-T", "none", *places, *sizes])
        return self.wait_until(lambda: self.api().request("PURGE", "/").ok, requests.ConnectionError)

    def api(self, token=None, site="demo"):
        return Api(site, token, over_http(self.url))

    def __enter__(self):
        return self
