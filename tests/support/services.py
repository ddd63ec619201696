"""Real servers for tests and benchmarks, each on a free loopback port, stopped by process id when we exit."""

import atexit
import functools
import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
import redis

ROOT = Path(__file__).resolve().parents[2]
_SETTINGS = ("LUMIBASE_", "CF_", "DATABASE_URL", "REDIS_URL", "CELERY_", "METRICS_", "EMAIL_URL", "IMGPROXY_")


def is_setting(name):
    return name.startswith(_SETTINGS) and not name.startswith("LUMIBASE_TEST_")


def program(name, package):
    """The path of an installed program. Without it the test is skipped, or in CI fails."""
    path = os.pathsep.join(
        [os.environ["PATH"], "/usr/sbin", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)]
    )
    if found := shutil.which(name, path=path):
        return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed. Get it with: {package}")


def node_modules(folder, package):
    """Node, and the packages that the folder's package.json pins. They are installed on first use."""
    node, modules = program("node", "apt-get install nodejs npm"), folder / "node_modules"
    if not (modules / package).is_dir():
        npm = program("npm", "apt-get install npm")
        subprocess.run([npm, "install", "--no-package-lock", "--ignore-scripts"], cwd=folder, check=True)
    return node, modules


def scratch_directory():
    path = Path(tempfile.mkdtemp(prefix="lumibase-test-"))
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=30, ignoring=()):
    """Polls until `check` gives something true, and gives that."""
    ends = time.monotonic() + seconds
    while True:
        with suppress(*ignoring):
            if result := check():
                return result
        assert time.monotonic() < ends, f"Still not so after {seconds} s."
        time.sleep(0.03)


class Process:
    """A program in a process group of its own, with its output in `log`."""

    stop_signal = signal.SIGTERM
    process = None

    def __init__(self):
        self.directory = scratch_directory()
        self.log = self.directory / "log"
        self.port = free_port()
        atexit.register(self.stop)

    def launch(self, command, **options):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **options,
            )

    def wait_until(self, ready, *errors):
        def up():
            assert self.process.poll() is None, self.log.read_text()
            return ready()

        eventually(up, 120, errors)
        return self

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def freeze(self):
        self.signal(signal.SIGSTOP)

    def thaw(self):
        self.signal(signal.SIGCONT)

    def kill(self):
        self.signal(signal.SIGKILL)
        self.process.wait()

    def stop(self):
        if self.process and self.process.poll() is None:
            self.thaw()
            self.process.send_signal(self.stop_signal)
            try:
                self.process.wait(20)
            except subprocess.TimeoutExpired:
                self.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Redis(Process):
    def start(self, *options):
        server = program("redis-server", "apt-get install redis-server")
        self.launch(
            [server, "--port", self.port, "--bind", "127.0.0.1", "--save", "", "--dir", self.directory, *options]
        )
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=None)
        return self.wait_until(self.client.ping, redis.ConnectionError)


class Postgres(Process):
    stop_signal = signal.SIGINT

    def __init__(self, durable=False):
        super().__init__()
        self.options = [] if durable else ["-c", "fsync=off"]
        self.bin = Path(program("initdb", "apt-get install postgresql")).resolve().parent
        self.data = self.directory / "data"
        # PostgreSQL refuses to run as root.
        self.account = {"user": "postgres", "cwd": self.directory} if os.geteuid() == 0 else {}
        if self.account:
            shutil.chown(self.directory, "postgres")
        initdb = [
            self.bin / "initdb",
            "-D",
            self.data,
            "-U",
            "lumibase",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run(initdb, check=True, capture_output=True, **self.account)

    def start(self):
        command = [self.bin / "postgres", "-D", self.data, "-p", self.port, "-h", "127.0.0.1", "-k", self.directory]
        self.launch(
            [*command, "-c", "max_connections=200", "-c", "shared_buffers=512MB", *self.options], **self.account
        )
        return self.wait_until(lambda: self.execute("SELECT 1") is None, psycopg.OperationalError)

    def url(self, database):
        return f"postgresql://lumibase@127.0.0.1:{self.port}/{database}"

    def execute(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self):
        name = f"db_{uuid.uuid4().hex[:12]}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@functools.cache
def shared_postgres():
    return Postgres().start()
