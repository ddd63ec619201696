import json

from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from cms.models import AuditEntry
from tests.support.admin import member
from tests.support.api import data
from tests.support.browser import look
from tests.transfer.conftest import drafts

ARTICLES = "content/articles/file/"


def send(client, path, content, **options):
    """The last line of the reply."""
    reply = client.post(
        f"/admin/sites/demo/{path}import/", {"file": SimpleUploadedFile("a.csv", content.encode()), **options}
    )
    return json.loads(reply.getvalue().splitlines()[-1])


def download(client, collection):
    return json.loads(
        client.post(f"/admin/sites/demo/content/{collection}/file/export/", {"format": "json"}).getvalue()
    )


def with_role(api, *permissions):
    data(api.post("roles", {"name": "narrow", "permissions": list(permissions)}))
    return member("narrow")


def test_an_import_is_done_as_the_person_who_sent_it(blog):
    blog.publish("articles", title="Theirs", slug="theirs")
    author = member("author")
    assert "1 created" in send(author, ARTICLES, "title,slug\nMine,mine\n", publish="on")["summary"]
    assert blog.visitor.deliver("items", "articles/mine").status_code == 404
    assert AuditEntry.objects.latest("id").actor == author.user.principal
    assert "may not update" in send(author, ARTICLES, "title,slug\nTaken,theirs\n", key="slug")["errors"][0]["message"]
    assert [row["title"] for row in drafts(blog, "articles")] == ["Theirs", "Mine"]
    assert author.get("/admin/sites/demo/import/").status_code == 403
    assert member("reader").get("/admin/sites/demo/content/articles/file/import/").status_code == 403


def test_a_new_collection_does_not_land_in_an_existing_one(blog):
    assert "exists already" in send(member(), "", "title\nA\n", collection="articles")["errors"][0]["message"]


def test_an_export_holds_only_what_the_role_may_read(blog):
    ann = blog.publish("authors", slug="ann")
    shown = blog.publish("articles", title="Shown", body="Hidden field", views=1, author=ann)
    data(blog.patch(f"items/articles/{shown}", {"data": {"title": "Hidden draft"}}))
    blog.publish("articles", title="Hidden row", views=2)
    rule = {"fields": ["title", "author"], "filter": {"views": {"_eq": 1}}}
    narrow = with_role(blog, {"collection": "articles", "action": "read", **rule})
    assert download(narrow, "articles") == [{"id": shown, "title": "Shown", "author": ann, "_status": "published"}]
    assert narrow.get("/admin/sites/demo/content/authors/file/export/").status_code == 404


def test_an_import_tells_nothing_of_hidden_fields_and_entries(blog):
    blog.publish("authors", slug="ann")
    rules = ({"collection": "articles", "action": each, "fields": ["title", "author"]} for each in ("read", "create"))
    narrow = with_role(blog, *rules)

    def said(content):
        return json.dumps(send(narrow, ARTICLES, content))

    assert said("title,body\nA,b\n").replace("body", "nope") == said("title,nope\nA,b\n")
    assert said("title,author\nA,ann\n").replace("ann", "bob") == said("title,author\nA,bob\n")


def test_an_editor_imports_watches_the_progress_and_exports(page, studio):
    def choose(content):
        page.get_by_label("File", exact=True).set_input_files(
            {"name": "a.csv", "mimeType": "text/csv", "buffer": content.encode()}
        )

    status, rows = page.locator("#status"), "".join(f"Loaf {n};{n},50;01/02/2027\n" for n in range(5000))
    page.get_by_role("link", name="Import").click()
    page.get_by_label("Name of the new collection").fill("loaves")
    choose("name;price;baked\n<b>Rye</b>;1,50;01/02/2027\n")
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#errors")).to_contain_text("Set “Date order” to dmy")
    expect(page.get_by_label("Date order")).to_be_focused()
    look(page, "import-errors")
    page.get_by_label("Date order").select_option("dmy")
    page.get_by_role("button", name="Dry run").click()
    expect(status).to_contain_text("nothing was saved")
    expect(page.locator("#notes")).to_contain_text("price: decimal")
    assert studio.api.get("collections/loaves").status_code == 404

    choose("name;price;baked\n" + rows)
    page.get_by_label("Publish the rows").check()
    page.get_by_role("button", name="Import").click()
    page.wait_for_function("document.getElementById('status').textContent.includes('of 5,000 rows')")
    expect(status).to_contain_text("5,000 created", timeout=90_000)
    look(page, "import-done")
    page.get_by_role("link", name="See the entries").click()
    page.get_by_label("More actions").click()
    page.get_by_role("link", name="Export").click()
    look(page, "export")
    with page.expect_download() as waiting:
        page.get_by_role("button", name="Download").click()
    assert len(waiting.value.path().read_bytes().splitlines()) == 5001
