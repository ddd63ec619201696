import pytest

from tests.support.api import Api, data, error

GOOD_AND_BAD = {
    "string": ("é", "é", [5, "a\0b", "x" * 501, ["a"]]),
    "text": ("a\r\nb", "a\r\nb", [{}, "a\0"]),
    "richtext": ('<p onclick="x()">Hi<script>x()</script></p>', "<p>Hi</p>", [1]),
    "slug": ("cafe\u0301/a_b", "café/a_b", ["a b", "-a", "a//b", "a" * 201, "a\n"]),
    "integer": (-(2**63), -(2**63), ["1", 1.5, True, 2**63]),
    "decimal": ("0.10", "0.10", ["abc", "NaN", True, "1e400", "1e-400", 0.1 + 0.2]),
    "boolean": (False, False, ["true", 1]),
    "date": ("2027-02-28", "2027-02-28", ["2027-02-30", "28/02/2027", 2027]),
    "datetime": ("2027-01-01T01:30:00+02:00", "2026-12-31T23:30:00Z", ["soon", "0001-01-01T00:00:00+10:00"]),
    "json": ({"a": [1, None]}, {"a": [1, None]}, [{"a\0": 1}, ["\0"]]),
}


@pytest.mark.parametrize("kind", GOOD_AND_BAD)
def test_each_type_stores_one_form_and_refuses_the_rest(api, kind):
    given, stored, wrong = GOOD_AND_BAD[kind]
    api.collection("things", value=kind)
    api.publish("things", value=given)
    for value in wrong:
        problem = error(api.post("items/things", {"data": {"value": value}}), 400)
        assert (problem["code"], problem["path"]) == ("VALIDATION", "data.value")
    assert [item["value"] for item in data(api.visitor.deliver("items", "things"))] == [stored]


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        (b"{nope", 400, "not valid JSON"),
        (b'{"data": {"title": "\xff"}}', 400, "not valid JSON"),
        (b'{"data": {"title": "\\ud800"}}', 400, "not valid JSON"),
        (b"[]", 400, "dictionary"),
        (b"null", 400, "data"),
        ({"data": []}, 400, "'data'"),
        ({"title": "T"}, 400, "'title'"),
        ({"data": {"title": "T", "colour": 1}}, 400, "data.colour"),
        ({"data": {}}, 400, "data.title"),
        ({"data": {"title": " "}, "status": "published"}, 400, "data.title"),
        ({"data": {"title": "T"}, "status": "live"}, 400, "status"),
        ({"data": {"title": "T"}, "publishAt": "soon"}, 400, "publishAt"),
        ({"data": {"title": "T"}, "publishAt": "9999-12-31T23:59:59-10:00"}, 400, "publishAt"),
        ({"data": {"title": "T", "author": "0" * 20}}, 400, "data.author"),
        pytest.param(b'{"data":' + b"[" * 300 + b"]" * 300 + b"}", 400, "nested", id="deep"),
        pytest.param(b"[" * 100_000, 400, "JSON", id="deeper"),
        pytest.param(b" " * (11 << 20), 413, "10 MiB", id="large"),
    ],
)
def test_a_bad_body_is_refused_by_name_and_writes_nothing(blog, body, status, named):
    assert named in str(error(blog.post("items/articles", body), status))
    assert data(blog.get("items/articles")) == []


def test_every_problem_of_an_item_is_listed_at_once(api):
    api.collection(
        "things",
        code={"type": "string", "pattern": "[A-Z]{3}"},
        price={"type": "decimal", "min": 0},
        size={"type": "choice", "choices": ["s", "m"], "default": "m"},
        name={"type": "string", "max": 3},
    )
    refused = api.post("items/things", {"data": {"code": "ABCD", "price": "-0.01", "size": "xl", "name": "Long"}})
    assert [each["path"] for each in refused.json()["errors"]] == ["data.code", "data.price", "data.size", "data.name"]
    assert data(api.post("items/things", {"data": {"code": "ABC"}}))["data"]["size"] == "m"


@pytest.mark.parametrize(
    ("field", "path"),
    [
        ({"name": "id", "type": "string"}, "fields.0.name"),
        ({"name": "a b", "type": "string"}, "fields.0.name"),
        ({"name": "a", "type": "colour"}, "fields.0.type"),
        ({"name": "a", "type": "relation", "collection": "nothing"}, "fields.0.collection"),
        ({"name": "a", "type": "choice"}, "fields.0.choices"),
        ({"name": "a", "type": "json", "unique": True}, "fields.0.unique"),
        ({"name": "a", "type": "string", "pattern": "("}, "fields.0.pattern"),
        ({"name": "a", "type": "integer", "min": 2, "max": 1}, "fields.0.max"),
        ({"name": "a", "type": "integer", "default": "one"}, "fields.0.default"),
        ({"name": "a", "type": "string", "shiny": True}, "fields.0.shiny"),
    ],
)
def test_a_bad_field_definition_is_refused_by_path(api, field, path):
    assert error(api.post("collections", {"name": "things", "fields": [field]}), 400)["path"] == path


@pytest.mark.parametrize(
    ("section", "path"),
    [
        ({"data": {}}, "component"),
        ({"component": "X", "data": []}, "data"),
        ({"component": "X", "source": {"collection": "nothing"}}, "source.collection"),
        ({"component": "X", "source": {"collection": "articles", "limit": 999}}, "source.limit"),
        ({"component": "X", "source": {"collection": "articles", "filter": {"nope": 1}}}, "source.filter.nope"),
    ],
)
def test_a_bad_section_is_refused_by_path(blog, section, path):
    refused = blog.post("pages", {"slug": "home", "title": "Home", "layoutConfig": {"sections": [section]}})
    assert error(refused, 400)["path"] == f"layoutConfig.sections.0.{path}"


def test_the_key_and_the_site_header_are_checked(blog, new_site):
    other = new_site("other")
    assert error(blog.visitor.get("items/articles"), 401)["code"] == "UNAUTHENTICATED"
    assert Api("demo", "lbk_" + "x" * 43).get("items/articles").status_code == 401
    assert error(Api("demo", other.token).get("items/articles"), 403)["code"] == "FORBIDDEN"
    for path in ("collections", "deliver/items/demo/articles"):
        assert error(blog.get(path, {"X-Lumi-Site": "No Site!"}), 400)["code"] == "TENANT_INVALID"


@pytest.mark.parametrize("path", ["items/nothing", "items/articles/%00", "items/Bad!", "roles/%00", "nothing"])
def test_what_does_not_exist_is_a_404_in_json(blog, path):
    assert error(blog.get(path), 404)["code"] == "NOT_FOUND"


def test_only_listed_origins_may_call_the_management_api_from_a_browser(api):
    data(api.patch("site", {"corsOrigins": ["https://app.example"]}))
    for method in ("OPTIONS", "GET"):
        allowed, other = (
            api.request(method, "site", None, {"Origin": f"https://{host}.example"}) for host in ("app", "else")
        )
        assert allowed["Access-Control-Allow-Origin"] == "https://app.example"
        assert "Access-Control-Allow-Origin" not in other


@pytest.mark.parametrize("wrap", [lambda junk: junk, lambda junk: {"data": junk}])
def test_a_body_full_of_mistakes_is_refused_without_listing_them_all(blog, wrap):
    response = blog.post("items/articles", wrap({f"key{n}": 1 for n in range(5000)}))
    assert response.status_code == 400
    assert 1 < len(response.json()["errors"]) <= 200


def test_rich_text_is_limited_in_depth_and_in_its_stored_length(api):
    api.collection("notes", body="richtext")
    for body, named in [("<ul><li>" * 5000, "nested deeper"), ("&" * 300_000, "at most 1,000,000")]:
        assert named in error(api.post("items/notes", {"data": {"body": body}}), 400)["message"]
    assert api.draft("notes", body="<div><p>Long<br>but flat</div>" * 5000)
