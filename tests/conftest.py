import os

import pytest
from django.conf import settings
from django.core.cache import cache
from django.db import connection, transaction

from caching import limits, link, pointer, sql
from caching.front import admission, bundles, process, sitelog
from cms.access.actors import Actor
from cms.actions.keys import create_key
from cms.actions.sites import create_site
from lumibase import startup
from tests.support import services
from tests.support.api import Api
from tests.support.server import Installation

pytest_plugins = ["tests.support.browser"]


def pytest_collection_modifyitems(config, items):
    """The second run, on PostgreSQL and Redis, repeats only the tests that use this process's database."""
    if os.environ.get("LUMIBASE_TEST_SERVICES"):
        chosen = [item for item in items if "database" in item.fixturenames]
    else:
        chosen = [item for item in items if "on_services" not in item.fixturenames]
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = chosen


def start_afresh():
    """Empties the database and every cache. Deleting rows is many times quicker than Django's own flush."""
    tables = connection.introspection.django_table_names(only_existing=True)
    kept = {"caching_installation", "django_content_type", "auth_permission"}
    with transaction.atomic():
        for table in sorted(set(tables) - kept):
            sql.run(f"DELETE FROM {table}")
    cache.clear()
    for held in (process.responses, process.tombstones, sitelog.logs, bundles._held, limits._windows):
        held.clear()
    admission._recently_valid.clear()
    admission._guessing_until.clear()
    link.breaker.succeeded()
    pointer._home_renewed_at = 0


@pytest.fixture
def database(django_db_setup, django_db_blocker):
    """Real commits, since the cache protocol acts on them."""
    with django_db_blocker.unblock():
        start_afresh()
        yield


@pytest.fixture
def on_services(database):
    """For tests that need this process to be on PostgreSQL and Redis."""
    assert sql.POSTGRES and settings.REDIS_URL


@pytest.fixture
def new_site(database):
    """Creates a site, and gives a client with its admin key."""

    def create(site):
        actor = Actor.system(site)
        create_site(actor)
        return Api(site, create_key(actor, {"name": "Tests", "role": "admin"})[1])

    return create


@pytest.fixture
def api(new_site):
    return new_site("demo")


@pytest.fixture
def blog(api):
    """The demo site with public `authors` and `articles`."""
    api.collection("authors", name="string", slug="slug", bio="text")
    api.collection(
        "articles",
        title={"type": "string", "required": True},
        slug="slug",
        body="text",
        views={"type": "integer", "indexed": True},
        author={"type": "relation", "collection": "authors"},
    )
    return api


@pytest.fixture
def embedded():
    """An installation in processes of its own, on SQLite alone."""
    with Installation() as installation:
        yield installation


@pytest.fixture
def redis():
    with services.Redis() as server:
        yield server


@pytest.fixture
def production(redis):
    """An installation in processes of its own, on a new PostgreSQL database and the `redis` fixture."""
    with Installation(DATABASE_URL=services.shared_postgres().new_database(), REDIS_URL=redis.url) as installation:
        yield installation


@pytest.fixture(scope="session")
def shared_data():
    """Public test files, kept beside the project."""
    folder = services.ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("The folder of public test files is not beside the project.")
    return folder


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    """The settings already name a new, empty database."""
    with django_db_blocker.unblock():
        startup.prepare()
