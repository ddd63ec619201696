import threading

from django.db import connection
from django.test.utils import CaptureQueriesContext

from caching import sql
from caching.changes import transaction
from caching.models import Change
from cms.access.actors import Actor
from cms.actions import removing, saving
from tests.support.api import data, error, layer
from tests.support.services import eventually
from tests.support.threads import together


def test_a_draft_lies_over_the_live_version_until_it_is_published(blog):
    item_id = blog.publish("articles", title="Live", slug="one", body="Kept")
    blog.visitor.deliver("items", "articles/one")
    changes = Change.objects.count()
    drafted = data(blog.patch(f"items/articles/{item_id}", {"data": {"title": "Draft"}}))
    assert (drafted["status"], drafted["hasDraft"], drafted["data"]["body"]) == ("published", True, "Kept")
    cached = blog.visitor.deliver("items", "articles/one")
    assert (data(cached)["title"], layer(cached), Change.objects.count()) == ("Live", "process", changes)
    assert data(blog.post(f"items/articles/{item_id}/publish"))["hasDraft"] is False
    assert data(blog.visitor.deliver("items", "articles/one"))["title"] == "Draft"


def test_republishing_identical_data_changes_nothing(blog):
    item_id = blog.publish("articles", title="Same", slug="one")
    before = blog.visitor.deliver("items", "articles/one")
    blog.publish("articles", item_id, title="Same")
    after = blog.visitor.deliver("items", "articles/one")
    assert (after.content, layer(after)) == (before.content, "process")
    assert len(data(blog.get(f"items/articles/{item_id}/revisions"))) == 1


def test_revert_makes_an_earlier_revision_the_draft(blog):
    item_id = blog.publish("articles", title="First", slug="one")
    blog.publish("articles", item_id, title="Second", body="Added")
    revisions = data(blog.get(f"items/articles/{item_id}/revisions"))
    assert [(each["revision"], each["data"]["title"]) for each in revisions] == [(2, "Second"), (1, "First")]
    reverted = data(blog.post(f"items/articles/{item_id}/revert/1"))
    assert (reverted["revision"], reverted["data"]["title"], reverted["data"]["body"]) == (3, "First", None)
    assert data(blog.visitor.deliver("items", "articles/one"))["title"] == "Second"
    assert "revision 9" in error(blog.post(f"items/articles/{item_id}/revert/9"), 404)["message"]


def test_if_match_guards_against_lost_updates(blog):
    path = f"items/articles/{blog.draft('articles', title='One')}"
    guard = {"If-Match": blog.get(path)["ETag"]}
    writes = together(*(lambda n=n: blog.patch(path, {"data": {"title": f"T{n}"}}, guard) for n in range(4)))
    assert sorted(each.status_code for each in writes) == [200, 412, 412, 412]
    assert error(blog.delete(path, guard), 412)["code"] == "PRECONDITION_FAILED"


def test_racing_writers_of_different_fields_both_land(blog):
    path = f"items/articles/{blog.draft('articles', title='One')}"
    together(*(lambda edit=edit: blog.patch(path, {"data": edit}) for edit in ({"body": "B"}, {"views": 7})))
    stored = data(blog.get(path))
    assert (stored["data"]["body"], stored["data"]["views"], stored["revision"]) == ("B", 7, 3)


def test_of_racing_writers_of_one_slug_only_one_wins(blog):
    writes = together(*[lambda: blog.post("items/articles", {"data": {"title": "T", "slug": "same"}})] * 4)
    assert sorted(each.status_code for each in writes) == [201, 409, 409, 409]
    assert error(max(writes, key=lambda each: each.status_code), 409)["path"] == "data.slug"
    assert len(data(blog.get("items/articles"))) == 1


def test_a_slug_stays_taken_while_either_version_holds_it(blog):
    item_id = blog.publish("articles", title="One", slug="live")
    data(blog.patch(f"items/articles/{item_id}", {"data": {"slug": "draft"}}))
    for slug in ("live", "draft"):
        assert blog.post("items/articles", {"data": {"title": "Two", "slug": slug}}).status_code == 409
    data(blog.post(f"items/articles/{item_id}/publish"))
    blog.draft("articles", title="Two", slug="live")


def test_deleting_what_others_point_at_needs_confirming_and_can_be_undone(blog):
    author = blog.publish("authors", name="Ada", slug="ada")
    article = blog.publish("articles", title="By Ada", slug="one", author=author)
    refusal = error(blog.delete(f"items/authors/{author}"), 409)["message"]
    assert "By Ada" in refusal and "?confirm=true" in refusal
    assert data(blog.get(f"items/authors/{author}/usage"))[0]["id"] == article
    assert blog.delete(f"items/authors/{author}?confirm=true").status_code == 204
    assert blog.get(f"items/authors/{author}").status_code == 404
    assert data(blog.visitor.deliver("items", "articles/one?fields=author.*"))["author"] is None
    assert data(blog.post(f"items/authors/{author}/restore"))["status"] == "draft"
    data(blog.post(f"items/authors/{author}/publish"))
    assert data(blog.visitor.deliver("items", "articles/one?fields=author.*"))["author"]["name"] == "Ada"


def test_bulk_is_all_or_nothing_and_one_version(blog):
    entries = [{"data": {"title": f"T{n}", "slug": f"s{n}"}, "status": "published"} for n in range(60)]
    for last, status, path in [
        ({"title": 5}, 400, "items.60.data.title"),
        (entries[3]["data"], 409, "items.60.data.slug"),
    ]:
        refused = blog.post("items/articles/bulk", {"op": "create", "items": [*entries, {"data": last}]})
        assert error(refused, status)["path"] == path
    assert data(blog.get("items/articles")) == []
    changes = Change.objects.count()
    created = data(blog.post("items/articles/bulk", {"op": "create", "items": entries}), 201)
    assert [each["data"]["title"] for each in created] == [f"T{n}" for n in range(60)]
    assert Change.objects.count() == changes + 1
    ids = [{"id": each["id"]} for each in created]
    assert blog.post("items/articles/bulk", {"op": "delete", "items": [*ids, {"id": "missing"}]}).status_code == 404
    data(blog.post("items/articles/bulk", {"op": "delete", "items": ids[1:]}))
    assert blog.visitor.deliver("items", "articles").json()["meta"]["total"] == 1
    assert "500" in error(blog.post("items/articles/bulk", {"op": "create", "items": entries * 9}), 400)["message"]


def test_the_management_list_shows_drafts_and_takes_the_same_queries(blog):
    blog.draft("articles", title="Draft", views=3)
    blog.publish("articles", title="Live", views=2)
    changed = blog.publish("articles", title="Before", views=0)
    data(blog.patch(f"items/articles/{changed}", {"data": {"title": "Changed", "views": 5}}))

    def titles(query, client=blog):
        return [each["data"]["title"] for each in data(client.get(f"items/articles?{query}"))]

    assert titles("sort=-views&filter[views][_gt]=1") == ["Changed", "Draft", "Live"]
    assert (titles("status=draft"), titles("status=changed"), titles("search=changed")) == (
        ["Draft"],
        ["Changed"],
        ["Changed"],
    )
    assert titles("sort=views", blog.as_role("reader")) == ["Before", "Live"]


def test_a_page_can_be_sent_back_as_it_came(api):
    page = data(api.get(f"pages/{api.publish_page('home', {'component': 'Hero', 'data': {'any': [1]}}, title='Home')}"))
    assert (page["title"], page["layoutConfig"]["sections"][0]["data"]) == ("Home", {"any": [1]})
    assert data(api.patch(f"pages/{page['id']}", page)) == page


def test_a_singleton_holds_one_item_and_delivers_it_as_an_object(api):
    api.collection("settings", options={"singleton": True}, motto="string")
    assert data(api.visitor.deliver("items", "settings")) is None
    api.publish("settings", motto="Fresh")
    assert data(api.visitor.deliver("items", "settings"))["motto"] == "Fresh"
    assert "single item" in error(api.post("items/settings", {"data": {}}), 409)["message"]


def test_the_statements_of_a_bulk_write_do_not_grow_with_its_items(blog):
    author, counts = blog.publish("authors", name="Ada"), []
    for size in (3, 30):
        entries = [
            {"data": {"title": "T", "slug": f"s{size}-{n}", "author": author}, "status": "published"}
            for n in range(size)
        ]
        with CaptureQueriesContext(connection) as queries:
            data(blog.post("items/articles/bulk", {"op": "create", "items": entries}))
        counts.append(len([each for each in queries if "cms_" in each["sql"]]))
    assert counts[0] == counts[1]


def test_an_author_can_send_back_a_draft_with_its_schedule_unchanged(blog):
    author = blog.as_role("author")
    entry = data(author.post("items/articles", {"data": {"title": "A"}, "status": "draft", "publishAt": None}))
    path = f"items/articles/{entry['id']}"
    entry["data"]["title"] = "B"
    assert data(author.patch(path, entry))["data"]["title"] == "B"
    data(blog.post(f"{path}/publish", {"publishAt": "2999-01-01T00:00:00Z"}))
    assert author.patch(path, entry).status_code == 403


def test_sending_the_same_json_numbers_again_changes_nothing(api):
    api.collection("notes", numbers="json")
    numbers = [1.0, 1e15, 1e16, -1.5e18, 1e19, 1e20, 1e308, 5e-324, -0.0]
    item = api.publish("notes", numbers=numbers)
    api.publish("notes", item, numbers=numbers)
    entry = data(api.get(f"items/notes/{item}"))
    assert (entry["revision"], entry["data"]["numbers"]) == (1, numbers)


def test_a_publish_reads_three_times_and_writes_its_rows_in_one_statement(on_services, blog):
    item_id = blog.publish("articles", title="Before", slug="one")
    with CaptureQueriesContext(connection) as queries:
        saving.save(Actor.system("demo"), "articles", [saving.Edit(item_id, {"title": "After"}, publish=True)])
    assert [each["sql"].split()[0] for each in queries if "cms_" in each["sql"]] == ["SELECT"] * 3 + ["WITH"]


def test_a_writer_that_waited_for_an_item_sees_what_was_published_meanwhile(on_services, blog):
    item_id, holding = blog.draft("articles", title="First"), threading.Event()

    def publish_slowly():
        with transaction():
            saving.publish(Actor.system("demo"), "articles", [item_id])
            holding.set()
            eventually(lambda: sql.run("SELECT 1 FROM pg_locks WHERE NOT granted"))

    def unpublish():
        assert holding.wait(30)
        removing.unpublish(Actor.system("demo"), "articles", [item_id])

    together(publish_slowly, unpublish)
    assert data(blog.visitor.deliver("items", "articles")) == []
