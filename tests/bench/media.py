"""The first rendition of a 12-megapixel photo, over HTTP, and a worker's memory during a 1 GiB upload."""

import argparse
import random
import time
from contextlib import ExitStack
from pathlib import Path

import pyvips

from tests.bench import load
from tests.support.api import data
from tests.support.media import body, decoded, fetch, upload
from tests.support.s3 import S3
from tests.support.server import Installation

WIDTH = 1200
QUALITIES = {"jpeg": 82, "webp": 80, "avif": 55}
ROUNDS = 7


def photo(source=None):
    """A 4,000 by 3,000 JPEG with a sensor's grain, made from `source` or from noise."""
    if source:
        scene = pyvips.Image.thumbnail(str(source), 4000, height=3000, crop="centre")
    else:
        red, *others = (pyvips.Image.perlin(4000, 3000, cell_size=90 * n, uchar=True, seed=n) for n in (1, 2, 3))
        scene = red.bandjoin(others)
    grain = pyvips.Image.gaussnoise(4000, 3000, mean=0, sigma=4, seed=1)
    return (scene + grain).cast("uchar").copy(interpretation="srgb").jpegsave_buffer(Q=92, subsample_mode="on")


def first_rendition(api, content, name):
    """The median milliseconds, and the bytes. Each round has an asset of its own."""
    assets = [upload(api, f"{name}-{n}.jpg", content) for n in range(ROUNDS)]
    query = f"&width={WIDTH}&format={name}&quality={QUALITIES[name]}"
    milliseconds = load.median_ms(lambda n: body(fetch(api, assets[n], query)), ROUNDS)
    response = fetch(api, assets[0], query)
    assert decoded(response).width == WIDTH
    return milliseconds, len(response.content)


def upload_growth(server, api):
    """The MiB by which the worker's peak memory rises, and the seconds taken."""
    [worker], block = load.worker_pids(server), random.Random(1).randbytes(1 << 20)
    upload(api, "warm.bin", block)
    Path(f"/proc/{worker}/clear_refs").write_text("5")
    before, started = load.memory_mib(worker), time.perf_counter()
    headers = {"Authorization": f"Bearer {api.token}", "X-Lumi-Site": api.site}
    asset = data(api.send("PUT", "/api/v1/files/upload/large.bin", (block for _ in range(1024)), headers))
    assert asset["size"] == 1 << 30
    return load.memory_mib(worker, "VmHWM") - before, time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photo", type=Path, help="A 12-megapixel JPEG to use in place of a generated one.")
    parser.add_argument("--s3", action="store_true", help="Stores files in SeaweedFS.")
    options = parser.parse_args()
    content = options.photo.read_bytes() if options.photo else photo()
    with ExitStack() as running:
        variables = {"LUMIBASE_STORAGE_URL": running.enter_context(S3()).url("bench")} if options.s3 else {}
        installation = running.enter_context(Installation(**variables))
        key, server = installation.create_site(), installation.serve()
        api = server.api(key)
        print("1 GiB upload: memory +{:.1f} MiB, {:.1f} s".format(*upload_growth(server, api)))
        for name in QUALITIES:
            print(
                "First rendition, {} px {}: {:.0f} ms, {:,} bytes".format(
                    WIDTH, name, *first_rendition(api, content, name)
                )
            )
        print(f"Worker memory afterwards: {load.memory_mib(*load.worker_pids(server)):.0f} MiB")


if __name__ == "__main__":
    main()
