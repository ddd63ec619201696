import pytest

from caching import tasks
from caching.edge import url_index
from tests.support.cloudflare import Cloudflare


def configure(settings, variables):
    for name, value in variables.items():
        setattr(settings, name, value)


@pytest.fixture
def stand_in(settings):
    """This process does not rest between calls."""
    configure(settings, {"CF_SECONDS_PER_CALL": 0, "KV_SECONDS_PER_KEY": 0, "PUBLIC_URL": "https://cms.example.com"})
    with Cloudflare() as cloudflare:
        yield cloudflare


@pytest.fixture
def cloudflare(blog, stand_in, settings):
    """Purge is on and has caught up. No second purge falls due by itself."""
    configure(settings, stand_in.purge_variables | {"EDGE_REFILL_SECONDS": 1000})
    tasks.purge_cloudflare()
    stand_in.log.clear()
    yield stand_in
    # Waits for the index's writer, which must not outlive the test's database.
    url_index.look_up(set(), 0)


@pytest.fixture
def kv(blog, stand_in, settings):
    """The mirror is on. A key may be written again at once."""
    configure(settings, stand_in.kv_variables)
    stand_in.speed = 10**6
    tasks.mirror_pages()
    return stand_in
