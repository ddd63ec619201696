import json
import re
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from cms.models import Item, Site, User
from tests.conftest import start_afresh
from tests.support import media
from tests.support.api import data
from tests.transfer.conftest import entries


def ahead(days):
    return (timezone.now() + timedelta(days=days)).isoformat()


def furnish(api):
    """A site with some of everything that a dump holds."""
    data(api.patch("site", {"frontendUrl": "https://example.com", "locales": [{"code": "en"}, {"code": "de"}]}))
    api.collection("authors", options={"urlPattern": "/by/{slug}"}, name="string", slug="slug")
    by = {"type": "relation", "collection": "authors"}
    fields = [{"name": "by", **by}, {"name": "tone", "type": "string", "default": "calm"}]
    data(api.post("block-types", {"name": "quote", "fields": fields}))
    title = {"type": "string", "localized": True}
    api.collection("articles", title=title, slug="slug", body="richtext", by=by, cover="media", parts="blocks")
    cover = data(api.post("media/a/cover.png", media.png()))["id"]
    data(api.post("media/secret.txt?private=true", b"secret"))
    ann = api.publish("authors", name="Ann", slug="ann")
    first = api.publish(
        "articles",
        title={"en": "Bread", "de": "Brot"},
        slug="former",
        body=f'<p><a href="item:authors/{ann}">Ann</a></p>',
        by=ann,
        cover=cover,
        parts=[{"id": "q", "component": "quote", "data": {"by": ann, "tone": None}}],
    )
    api.publish("articles", first, slug="bread")
    data(api.patch(f"items/articles/{first}", {"data": {"title": "Better bread"}}))
    data(api.post("items/articles", {"data": {"slug": "later"}, "status": "published", "publishAt": ahead(2)}))
    assert api.delete(f"items/articles/{api.draft('articles', slug='binned')}").status_code == 204
    planned = {"collection": "articles", "id": api.draft("articles", slug="planned")}
    data(api.post("releases", {"name": "Spring", "items": [planned], "publishAt": ahead(3)}))
    source = {"collection": "articles", "filter": {"by": {"_eq": ann}}}
    api.publish_page("home", {"id": "s", "component": "list", "source": source})
    rule = {"collection": "articles", "action": "read", "filter": {"by": {"_eq": ann}}}
    data(api.post("roles", {"name": "fans", "permissions": [rule]}))


def contents(path, *, exact_ids=True):
    """Everything in an archive but its name and time. Otherwise ids are numbered as they first occur."""
    with zipfile.ZipFile(path) as archive:
        held = {name: archive.read(name).decode("latin-1") for name in archive.namelist()}
    manifest = json.loads(held.pop("site.json")) | {"site": "", "createdAt": ""}
    text, seen = json.dumps([held, manifest], sort_keys=True), {}
    return text if exact_ids else re.sub(r"\b[0-9a-v]{20}\b", lambda m: str(seen.setdefault(m[0], len(seen))), text)


def check_served(api):
    article = data(api.visitor.deliver("items", "articles/bread?locale=de&fields=*,by.name,cover.*"))
    assert (article["title"], article["by"]["name"], article["parts"][0]["data"]["tone"]) == ("Brot", "Ann", None)
    assert "https://example.com/by/ann" in article["body"]
    assert media.body(api.visitor.get(media.path_of(article["cover"]["url"]))) == media.png()
    assert api.visitor.get(f"media/secret.txt?site={api.site}").status_code == 404
    assert api.visitor.deliver("items", "articles/former").status_code == 301
    assert [each["slug"] for each in data(api.visitor.deliver("items", "articles?search=bread"))] == ["bread"]
    assert len(api.visitor.deliver("page", "home").json()["sections"][0]["data"]["items"]) == 1


@pytest.fixture
def dumped(api, shell):
    furnish(api)
    shell.run("dump", "demo", path := shell.folder / "demo.zip")
    return path


def test_a_copy_in_the_same_installation_stands_on_its_own(api, shell, dumped):
    copy = type(api)("copy")
    assert copy.deliver("page", "home").status_code == 404
    assert "new ones" in shell.run("load", "copy", dumped)
    copy.token = shell.run("createkey", "copy", "--role", "admin").strip()
    shell.run("dump", "copy", again := shell.folder / "copy.zip")
    assert contents(again, exact_ids=False) == contents(dumped, exact_ids=False)
    assert not set(re.findall(r"\b[0-9a-v]{20}\b", contents(again))) & set(
        Item.objects.filter(collection__site="demo").values_list("id", flat=True)
    )
    for site in (api, copy):
        check_served(site)
    assert copy.post("items/articles", {"data": {"slug": "bread"}}).status_code == 409
    copy.publish("authors", entries(copy, "authors")[0]["id"], name="Anna")
    assert data(api.visitor.deliver("items", "authors/ann"))["name"] == "Ann"


def test_a_loaded_schedule_runs(api, shell, dumped):
    past = (timezone.now() - timedelta(hours=1)).isoformat()
    shell.run(
        "load", "copy", altered(dumped, "entries.jsonl", rb'"publishAt":"[^"]+"', f'"publishAt":"{past}"'.encode())
    )
    assert type(api)("copy").deliver("items", "articles/later").status_code == 200


def test_it_goes_to_postgresql_and_back_with_its_ids(api, shell, dumped, production):
    there, back = shell.folder / "there.zip", shell.folder / "back.zip"
    production.run("load", "demo", dumped)
    production.run("dump", "demo", there)
    start_afresh()
    shell.run("load", "demo", there)
    shell.run("dump", "demo", back)
    assert contents(dumped) == contents(there) == contents(back)
    check_served(api)


def altered(path, member, pattern, replacement):
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy := path.with_name("altered.zip"), "w", 8) as target:
        for name in source.namelist():
            content = source.read(name)
            if name.startswith(member):
                if pattern is None:
                    continue
                content = re.sub(pattern, lambda _: replacement, content, count=1)
            target.writestr(name, content)
    return copy


def test_people_are_matched_by_name_and_never_by_number(api, shell):
    api.collection("notes", title="string")
    people = [User.objects.create_user(name) for name in ("ann", "bo")]
    for person in people:
        Item.objects.filter(pk=api.draft("notes")).update(created_by=person.principal)
    shell.run("dump", "demo", path := shell.folder / "demo.zip")
    User.objects.filter(username="ann").update(username="someone else")
    User.objects.filter(username="bo").update(username="ann")
    shell.run("load", "copy", path)
    owners = Item.objects.filter(collection__site="copy").order_by("id").values_list("created_by", flat=True)
    assert list(owners) == [people[1].principal, f"former-{people[1].principal}"]


def test_markup_in_an_archive_is_sanitised(api, shell, dumped):
    hostile = altered(
        dumped, "entries.jsonl", rb'"liveData":\{"body":"', b'"liveData":{"body":"<script>x</script><i></i>'
    )
    shell.run("load", "copy", hostile)
    assert data(type(api)("copy").deliver("items", "articles/bread"))["body"].startswith("<i></i><p>")


def test_a_damaged_or_hostile_archive_is_refused_whole(api, new_site, shell, dumped):
    other = new_site("other")
    other.collection("notes", title="string")
    foreign = other.draft("notes")
    cases = [
        ("site.json", None, None, "it has no site.json"),
        ("site.json", rb'"version": 1', b'"version": 2', "version 2 of lumibase-dump"),
        ("site.json", rb'"type": "slug"', b'"type": "shell"', "site.json"),
        ("files/", None, None, "it has no files/"),
        ("assets.jsonl", rb"a/cover", b"../../cover", "no empty, . or .. part"),
        ("entries.jsonl", rb".*\n", b"", "site.json says"),
        ("entries.jsonl", rb"\{", b"[", "entries.jsonl, line 1: Is not valid JSON"),
        ("entries.jsonl", rb'"revision":1', b'"revision":"1"', "line 1, revision: Must be a whole number"),
        ("entries.jsonl", rb'"name":"Ann"', b'"name":5', "line 1, data.name: Must be text"),
        ("entries.jsonl", rb'"collection":"authors"', b'"collection":"nope"', "no collection nope"),
        ("entries.jsonl", rb'"slug":"planned"', b'"slug":"later"', "already has this slug"),
        ("entries.jsonl", rb"^", b" " * (33 << 20), "entries.jsonl"),
        ("revisions.jsonl", rb'"entry":"\w+"', f'"entry":"{foreign}"'.encode(), f"has no entry {foreign}"),
        ("revisions.jsonl", rb"Ann", rb"\u0000", "NUL"),
        ("revisions.jsonl", rb'"number":2', b'"number":1', "holds something twice"),
        ("releases.jsonl", rb'"status":"\w+"', b'"status":[]', "Must be one of"),
    ]
    for *change, cause in cases:
        assert cause in shell.refused("load", "copy", altered(dumped, *change))
    whole = dumped.read_bytes()
    for damaged in (
        whole[: len(whole) // 2],
        whole.replace(b"secret", b"sacred"),
        b"",
        whole[:90] + b"xxxx" + whole[94:],
    ):
        assert "damaged" in shell.refused("load", "copy", shell.file("damaged.zip", damaged))
    assert "exists already" in shell.refused("load", "other", dumped)
    assert not Site.objects.filter(pk="copy").exists()
