"""Releases on real servers, with readers hammering a page."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from cms.actions import schedules
from tests.cms.publishing.conftest import events, release_of
from tests.support.api import data
from tests.support.threads import together

SIZE = 250
COLLECTIONS = ("articles", "products")


def draft_edition(api, ids, edition):
    for name in COLLECTIONS:
        data(
            api.post(
                f"items/{name}/bulk", {"op": "update", "items": [{"id": key, "data": edition} for key in ids[name]]}
            )
        )


@pytest.mark.parametrize("mode", ["embedded", "production"])
def test_readers_see_all_of_the_old_or_all_of_the_new(mode, request):
    installation = request.getfixturevalue(mode)
    key = installation.create_site()
    server = installation.serve("--workers", "2", LUMIBASE_DELIVER_RATE_LIMIT=0)
    api, ids = server.api(key), {}
    for name in COLLECTIONS:
        api.collection(name, edition="integer")
        items = [{"data": {"edition": 1}, "status": "published"}] * SIZE
        ids[name] = [item["id"] for item in data(api.post(f"items/{name}/bulk", {"op": "create", "items": items}))]
    # Together the sections show every item, each section from a statement of its own.
    sources = [
        {"collection": n, "orderBy": o, "limit": SIZE // 2, "fields": "edition"} for n in ids for o in ("id", "-id")
    ]
    api.publish_page("home", *({"component": "list", "source": source} for source in sources))
    entries = [{"collection": name, "id": each} for name in COLLECTIONS for each in ids[name]]
    stop, seen = threading.Event(), []

    def editions(visitor, query=""):
        sections = visitor.deliver("page", f"home{query}").json()["sections"]
        shown = [item["edition"] for section in sections for item in section["data"]["items"]]
        assert len(shown) == len(entries)
        return set(shown)

    def hammer(renders):
        visitor = server.api()
        while not stop.is_set():
            # A URL that no cache holds makes the page render while the release commits.
            seen.append(editions(visitor, f"?fields=f{len(seen)}" if renders else ""))

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(hammer, renders) for renders in (False, True, True)]
        try:
            draft_edition(api, ids, {"edition": 2})
            release = release_of(api, items=entries)
            for step, expected in (("publish", 2), ("rollback", 1)):
                data(api.post(f"releases/{release}/{step}"))
                assert editions(api.visitor) == {expected}
            draft_edition(api, ids, {"edition": 3})
            data(api.post(f"releases/{release}/publish", {"publishAt": str(datetime.now(UTC) + timedelta(seconds=1))}))
            server.wait_until(lambda: seen[-1] == {3})
        finally:
            stop.set()
    for reader in readers:
        reader.result()
    assert all(len(shown) == 1 for shown in seen)


def test_a_schedule_that_many_notice_at_once_runs_once(blog, clock):
    alone, released = blog.draft("articles", title="Alone"), blog.draft("articles", title="Released")
    data(blog.patch(f"items/articles/{alone}", {"publishAt": clock.after(5)}))
    release_of(blog, released, publishAt=clock.after(10))
    clock.advance(11)
    together(*[lambda: schedules.run_due("demo")] * 4)
    assert events(alone) == events(released) == ["item.published"]
