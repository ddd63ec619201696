from tests.access.conftest import allow
from tests.support.admin import member
from tests.support.api import data


def lines(api, search):
    return [(each["actorName"], each["via"], each["action"]) for each in data(api.get(f"audit?search={search}"))]


def test_it_records_who_did_what_through_which_entry_point(blog, new_site):
    new_site("other").collection("moon", title="string")
    editor = blog.as_role("editor")
    item = editor.publish("articles", title="Moon landing")
    editor.delete(f"items/articles/{item}")
    assert blog.as_role("reader").post("items/articles", {"data": {"title": "Moon refused"}}).status_code == 403
    member(username="ada").post("/admin/sites/demo/keys/new/", {"name": "Moon app", "role": "reader", "days": 0})
    assert lines(blog, "moon") == [("ada", "admin", "create key")] + [
        ("editor", "api", action) for action in ("delete", "publish", "create")
    ]
    assert lines(blog, "MOON+publish") == [("editor", "api", "publish")]
    assert lines(blog, "%25%00") == []


def test_it_names_no_entry_that_the_auditor_cannot_see(blog):
    blog.draft("articles", title="Secret plan")
    blog.draft("authors", name="Secret agent")
    whole = allow("authors", "read", "update")
    for name, rules in {
        "some": whole + allow("articles", "read"),
        "most": allow("*", "read", "update") + allow("articles", "read", fields=["body"]),
    }.items():
        auditor = blog.as_role(name, rules, manage=["site"])
        assert [each["summary"] for each in data(auditor.get("audit?search=secret"))] == ["Secret agent"]
