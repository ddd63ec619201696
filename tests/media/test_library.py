import pytest

from media.models import Asset
from tests.support.admin import member
from tests.support.api import data, error
from tests.support.media import BLUE, body, decoded, png, upload

LIBRARY = "/admin/sites/demo/media/"


def send(client, query, content):
    return client.post(f"{LIBRARY}upload?{query}", content, "image/png")


def test_an_upload_never_overwrites_unless_it_replaces(api):
    editor = member("editor")
    first, *others = (data(send(editor, "name=logo.png", png()), 201) for _ in range(3))
    assert [each["key"] for each in others] == ["logo-2.png", "logo-3.png"]
    replaced = data(send(editor, f"replace={first['id']}", png(BLUE)), 201)
    assert (replaced["id"], replaced["key"]) == (first["id"], "logo.png") and replaced["url"] != first["url"]
    assert error(send(member("author"), f"replace={first['id']}", png()), 403)
    assert error(send(member("reader"), "name=new.png", png()), 403)


def test_the_picker_finds_files_by_words_and_ids_with_thumbnails_that_open(api):
    secret = upload(api, "plans/a.png", png(width=800, height=200), "?private=true&alt=Ground floor")
    notes = upload(api, "notes.txt", b"text")
    editor = member("editor")
    [found] = data(editor.get(f"{LIBRARY}search?search=floor+PLANS"))
    assert (found["id"], found["alt"]) == (secret["id"], "Ground floor")
    assert decoded(api.visitor.get(found["thumbnail"])).width == 400
    assert [each["thumbnail"] for each in data(editor.get(f"{LIBRARY}search?ids={notes['id']},x"))] == [None]


def test_names_and_alt_text_stay_text(api):
    asset = upload(api, '"><script>x.png', png(), "?alt=<script>y")
    editor = member("editor")
    for path in ("", f"{asset['id']}/", f"{asset['id']}/delete/"):
        page = body(editor.get(LIBRARY + path))
        assert b"&lt;script&gt;x.png" in page and b"<script>x" not in page and b"<script>y" not in page


def test_an_old_tab_does_not_make_a_private_file_public(api):
    asset = upload(api, "a.png", png())
    data(api.patch("media/a.png", {"private": True, "focus": {"x": 0.1, "y": 0.2}}))
    member("editor").post(f"{LIBRARY}{asset['id']}/", {"alt": "New", "initial-alt": "", "initial-private": "False"})
    stored = Asset.objects.get()
    assert (stored.alt, stored.private, stored.focus) == ("New", True, {"x": 0.1, "y": 0.2})


def test_a_use_added_after_the_question_stops_the_deletion(api):
    asset, editor = upload(api, "a.png", png()), member("editor")
    api.collection("posts", title="string", photo="media")
    api.draft("posts", title="Spring", photo=asset["id"])
    refused = editor.post(f"{LIBRARY}{asset['id']}/delete/", {"confirm": "False"})
    assert b"Spring" in body(refused) and Asset.objects.exists()


@pytest.mark.parametrize("path", ["{id}/", "{id}/delete/"])
def test_another_sites_file_is_not_found(api, new_site, path):
    asset = upload(new_site("other"), "a.png", png())
    assert member("admin").get(LIBRARY + path.format(id=asset["id"])).status_code == 404
