"""After any schema change, the index holds just what saving the same entries anew would put there."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from caching import sql
from cms.content import index, rows
from cms.models import Item
from cms.schema import catalog
from tests.support.api import data, error

FIELDS = {
    "title": {"type": "string"},
    "code": {"type": "string", "unique": True},
    "codes": {"type": "string", "indexed": True},
    "views": {"type": "integer"},
    "owner": {"type": "relation", "collection": "people"},
    "coowner": {"type": "relation", "collection": "people"},
}
# More than the first batch of a sweep, and enough for a batch that is copied.
COUNT = 80


@pytest.fixture
def things(api):
    data(api.patch("site", {"locales": [{"code": "en"}, {"code": "de"}]}))
    api.collection("people", name="string")
    api.collection("things", **FIELDS)
    person = api.publish("people", name="Ann")
    values = (
        {"title": f"Thing {n}", "code": str(n), "codes": str(COUNT - 1 - n), "views": n % 7}
        | {"owner": person, "coowner": person}
        for n in range(COUNT)
    )
    created = api.post(
        "items/things/bulk", {"op": "create", "items": [{"data": v, "status": "published"} for v in values]}
    )
    *_, changed, scheduled, unpublished, binned = (f"items/things/{each['id']}" for each in data(created))
    data(api.patch(changed, {"data": {"title": "Changed", "views": 100}}))
    data(api.patch(scheduled, {"data": {"views": 200}, "status": "published", "publishAt": "2999-01-01T00:00:00Z"}))
    data(api.post(f"{unpublished}/unpublish"))
    assert api.delete(binned).status_code == 204
    return api


def change(api, **changes):
    fields = [{"name": name, **field} for name, field in (FIELDS | changes).items() if field]
    return api.patch("collections/things?confirm=true", {"fields": fields})


def indexed():
    keys = sql.run("SELECT key, tie, item_id, stages FROM cms_indexkey")
    return sorted(keys), sorted(sql.run("SELECT item_id, stages, digest FROM cms_searchtext"))


@pytest.mark.parametrize(
    "changes",
    [
        {"views": {"type": "integer", "indexed": True}},
        {"title": {"type": "string", "unique": True}},
        {"code": {"type": "string"}},
        {"code": {"type": "integer", "unique": True}},
        {"code": {"type": "string", "unique": True, "localized": True}},
        {"title": {"type": "string", "searchable": True}},
        {"title": None, "owner": None},
        {"owner": {"type": "string", "indexed": True}},
        {"owner": None, "holder": FIELDS["owner"] | {"renamedFrom": "owner"}},
        {"former": FIELDS["code"] | {"renamedFrom": "code"}},
        {"former": {"type": "integer", "renamedFrom": "codes"}},
        {"views": None, "seen": {"type": "string", "renamedFrom": "views"}},
        {"extra": {"type": "integer", "indexed": True}},
        {"code": FIELDS["code"] | {"renamedFrom": "codes"}, "codes": FIELDS["codes"] | {"renamedFrom": "code"}},
    ],
)
def test_the_index_follows_a_change(things, changes):
    before = indexed()
    data(change(things, **changes))
    after = indexed()
    assert after != before
    ids, schema = (
        list(Item.objects.filter(collection__name="things").values_list("pk", flat=True)),
        catalog.current("demo"),
    )
    index.forget(ids)
    index.sync(schema, schema.collections["things"], [each.versions for each in rows.load(ids).values()])
    assert after == indexed()


def test_a_duplicate_in_a_later_batch_is_named(things):
    things.draft("things", title="Thing 0")
    before = indexed()
    assert "“Thing 0”" in error(change(things, title={"type": "string", "unique": True}), 409)["message"]
    assert indexed() == before


def test_every_version_of_every_entry_is_carried_over(things):
    data(change(things, title=None, views=None, seen={"type": "decimal", "renamedFrom": "views"}))
    entries = list(Item.objects.filter(collection__name="things").order_by("created_at", "pk"))
    assert [each.data["seen"] for each in entries[:-4]] == [str(n % 7) for n in range(COUNT - 4)]
    assert all(each.live.data == each.data and each.revisions.get().data["seen"] is not None for each in entries[:-4])
    changed, scheduled, _, binned = entries[-4:]
    assert (changed.data["seen"], changed.live.data["seen"], changed.state) == ("100", "6", "changed")
    assert (scheduled.scheduled_data["seen"], binned.data["seen"]) == ("200", "2")
    data(change(things, title=None, views=None))
    assert Item.objects.get(pk=changed.pk).state == "published"


def test_adding_fields_without_keys_does_not_go_through_the_entries(things):
    with CaptureQueriesContext(connection) as queries:
        data(change(things, notes={"type": "richtext"}, maker=FIELDS["owner"]))
    assert not [each for each in queries if "cms_searchtext" in each["sql"] or "cms_indexkey" in each["sql"]]
