import os
import socket
import threading
import time
from argparse import ArgumentParser
from contextlib import nullcontext, suppress
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connections
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from cms import demo
from cms.management import base
from cms.models import User
from lumibase import environment, scheduler, startup

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Command(base.Command):
    help = "Migrates, then serves. With no broker configured, it also runs the background tasks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1)
        parser.add_argument("--demo", action="store_true", help="Adds a sample site named demo.")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1 or not 0 < port < 65536:
            raise CommandError("--workers must be 1 or more, and --port from 1 to 65535.")
        if not environment.text("LUMIBASE_PUBLIC_URL"):
            if host not in _LOOPBACK:
                raise CommandError(f"Set LUMIBASE_PUBLIC_URL to the address at which people reach {host}.")
            settings.PUBLIC_URL = os.environ["LUMIBASE_LISTEN_URL"] = (
                f"http://{f'[{host}]' if ':' in host else host}:{port}"
            )
        _require_free(host, port)
        with startup.alone():
            welcome = _first_start(options["demo"])
        connections.close_all()
        threading.Thread(target=self._greet, args=(host, port, welcome), daemon=True).start()
        # glibc gives each thread a heap of its own, and none would reuse what another has freed.
        os.environ.setdefault("MALLOC_ARENA_MAX", "1")
        server = Granian(
            "lumibase.asgi:application",
            address="127.0.0.1" if host == "localhost" else host,
            port=port,
            workers=workers,
            interface=Interfaces.ASGI,
            websockets=False,
            respawn_failed_workers=True,
            respawn_interval=0.5,
            workers_kill_timeout=10,
            log_level=LogLevels.warning,
            log_dictconfig={"loggers": {"_granian": {"propagate": True}}},
        )
        with nullcontext() if settings.CELERY_BROKER_URL else scheduler.running(scheduler.run_here):
            server.serve()

    def _greet(self, host: str, port: int, welcome: str) -> None:
        """Waits until the addresses that it prints answer."""
        while True:
            with suppress(OSError), socket.create_connection((host, port)):
                break
            time.sleep(0.05)
        self.stdout.write(welcome)
        self.stdout.flush()


def _require_free(host: str, port: int) -> None:
    """Granian would share the port with another server, and each would get some of the requests."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise CommandError(f"Cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}.") from None


def _first_start(with_demo: bool) -> str:
    url = settings.PUBLIC_URL
    lines = [f"Admin     {url}/admin/"]
    if with_demo:
        demo.load()
    if not User.objects.exists():
        password = User(username="admin", is_staff=True, is_superuser=True).reset_password()
        lines += [
            "Username  admin",
            f"Password  {password}",
            "          Shown once. `resetpassword admin` makes a new one.",
        ]
    if with_demo:
        lines += [f"Delivery  {url}/api/v1/deliver/page/demo/home", f"Demo page {url}/view/demo/home"]
    return "\n".join(lines)
