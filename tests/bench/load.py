"""Load from wrk, and readings of the server under it."""

import re
import statistics
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support import services
from tests.support.server import Installation

METRICS_TOKEN = "bench"
# The limiter and the metrics stay on. The budgets are only raised above what one client can send.
SETTINGS = {"LUMIBASE_DELIVER_RATE_LIMIT": 10**9, "LUMIBASE_API_RATE_LIMIT": 10**9, "METRICS_TOKEN": METRICS_TOKEN}
# Servers share cache entries only if they agree on this.
SETTINGS["LUMIBASE_PUBLIC_URL"] = "http://localhost"
_UNITS = {"us": 0.001, "ms": 1, "s": 1000}


@contextmanager
def production():
    """An installation on a PostgreSQL that syncs its commits, and a Redis. Gives it, and the two servers."""
    with services.Postgres(durable=True) as postgres, services.Redis() as redis:
        variables = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url, **SETTINGS}
        with Installation(**variables) as installation:
            yield installation, postgres, redis


@dataclass
class Rate:
    per_second: float
    p99_ms: float
    errors: int


def wrk(url, seconds, headers=None, path_expression=None, connections=32):
    """`path_expression` is Lua that gives each request's path, with `n` counting up."""
    command = [services.program("wrk", "apt-get install wrk"), "-t1", f"-c{connections}", f"-d{seconds}s", "--latency"]
    for name, value in (headers or {}).items():
        command += ["-H", f"{name}: {value}"]
    if path_expression:
        script = services.scratch_directory() / "paths.lua"
        first = time.time_ns() // 1000 % 10**12
        script.write_text(f"n = {first}\nfunction request() n = n + 1 return wrk.format(nil, {path_expression}) end")
        command += ["-s", script]
    report = subprocess.run([*command, url], check=True, capture_output=True, text=True).stdout
    p99, errors = re.search(r"99%\s+([\d.]+)(\w+)", report), re.search(r"Non-2xx or 3xx responses: (\d+)", report)
    per_second = float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])
    return Rate(per_second, float(p99[1]) * _UNITS[p99[2]], int(errors[1]) if errors else 0)


def median_rate(rates):
    return sorted(rates, key=lambda rate: rate.per_second)[len(rates) // 2]


def median_ms(work, rounds):
    """Calls `work` with each round's number."""
    times = []
    for n in range(rounds):
        started = time.perf_counter()
        work(n)
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def counter(server, name, **labels):
    exposition = server.api().get("/metrics", {"Authorization": f"Bearer {METRICS_TOKEN}"}).text
    samples = (sample for family in text_string_to_metric_families(exposition) for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def worker_pids(server):
    tasks = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    children = [int(pid) for task in tasks for pid in task.read_text().split()]
    return [pid for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def memory_mib(pid, measure="VmRSS"):
    return int(re.search(rf"{measure}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
