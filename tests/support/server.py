"""LumiBase itself, run as its users run it."""

import os
import subprocess
import sys

import requests

from tests.support import services
from tests.support.api import Api, over_http


class Installation:
    """A set of environment variables, and the commands and servers that share them."""

    def __init__(self, **variables):
        inherited = {name: value for name, value in os.environ.items() if not services.is_setting(name)}
        own = {
            "DJANGO_SETTINGS_MODULE": "lumibase.settings",
            "LUMIBASE_DATA_DIR": services.scratch_directory(),
            **variables,
        }
        self.env = inherited | {name: str(value) for name, value in own.items()}
        self.program = [sys.executable, str(services.ROOT / "manage.py")]
        self.processes = []

    def run(self, *arguments, check=True, **variables):
        command = [*self.program, *map(str, arguments)]
        done = subprocess.run(command, env=self.env | variables, capture_output=True, text=True, check=False)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def create_site(self, site="demo"):
        """Gives an admin key."""
        self.run("createsite", site)
        return self.run("createkey", site, "--role", "admin").stdout.strip()

    def serve(self, *arguments, wait=True, **variables):
        self.processes.append(server := Server(self, arguments, variables))
        return server.start(wait)

    def worker(self, **variables):
        self.processes.append(worker := services.Process())
        worker.launch([*self.program, "worker"], env=self.env | variables)
        return worker

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.stop()
            if "PYTEST_CURRENT_TEST" in os.environ:
                # pytest shows this only if the test failed.
                print(process.log.read_text(errors="replace")[-6000:])


class Server(services.Process):
    def __init__(self, installation, arguments, variables):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [*installation.program, "serve", "--port", self.port, *arguments]
        self.env = installation.env | {name: str(value) for name, value in variables.items()}

    def start(self, wait=True):
        self.launch(self.command, env=self.env)
        return self.wait_until_ready() if wait else self

    def wait_until_ready(self):
        return self.wait_until(lambda: self.api().get("/health/ready").ok, requests.ConnectionError)

    def api(self, token=None, site="demo"):
        return Api(site, token, over_http(self.url))
