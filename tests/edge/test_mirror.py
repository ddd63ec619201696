import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError, call_command

from caching import tags
from caching.edge import status
from caching.models import MirroredPage, MirroredSite, SecondPurge
from caching.tasks import mirror_pages, purge_cloudflare
from cms.actions.schedules import run_due
from cms.models import Site
from tests.edge.helpers import LATEST, let_the_windows_pass, mirrored, pointer_key, retry, site_record, version
from tests.support.api import data


def at_origin(api, rest):
    return api.visitor.deliver("page", rest).content


def retitle(api, page, title):
    data(api.patch(f"pages/{page}", {"title": title, "status": "published"}))


def test_content_goes_first_then_the_pointer_then_the_purge(blog, cloudflare, kv):
    page = blog.publish_page("home")
    retry()
    old = json.loads(kv.kv[pointer_key("home")])["key"]
    kv.log.clear()
    retitle(blog, page, "New")
    purge_cloudflare()
    assert kv.log == []
    retry()
    new = json.loads(kv.kv[pointer_key("home")])["key"]
    assert kv.log[:2] == [("kv", new), ("kv", pointer_key("home"))]
    assert [kind for kind, _ in kv.log[2:]] == ["purge"]
    assert new != old
    assert kv.ttls[old] > 0
    assert mirrored(kv, "home") == at_origin(blog, "home")


def test_the_page_is_purged_again_once_kv_has_spread(blog, cloudflare, kv, settings):
    blog.publish_page("home")
    retry()
    SecondPurge.objects.filter(due__gt=time.time() + settings.KV_SPREAD_SECONDS).delete()
    kv.log.clear()
    let_the_windows_pass()
    purge_cloudflare()
    assert kv.purged() & set(json.loads(kv.kv[pointer_key("home")])["tags"].split(","))


def test_a_failing_mirror_holds_up_the_purge_only_for_a_while(blog, cloudflare, kv, settings):
    kv.down = {"kv"}
    blog.publish_page("home")
    retry()
    assert [step.state for step in status.of("demo", version())] == ["failing", "waiting"]
    settings.KV_WAIT_SECONDS = 0
    retry()
    assert [step.state for step in status.of("demo", version())] == ["failing", "done"]
    assert status.purged_through("demo") < version()


def test_an_embedded_item_rewrites_only_its_pages(blog, kv):
    author = blog.publish("authors", name="Ada")
    blog.publish("articles", title="One", author=author)
    blog.publish_page("home", LATEST)
    blog.publish_page("about")
    mirror_pages()
    kv.log.clear()
    blog.publish("authors", author, bio="Not shown")
    mirror_pages()
    assert kv.log == []
    blog.publish("authors", author, name="Lovelace")
    mirror_pages()
    assert b"Lovelace" in mirrored(kv, "home")
    assert len(kv.log) == 2


def test_unpublishing_and_renaming_point_at_gone(blog, kv):
    home, about = blog.publish_page("home"), blog.publish_page("about")
    mirror_pages()
    data(blog.post(f"pages/{home}/unpublish"))
    data(blog.patch(f"pages/{about}", {"slug": "关于/" + "我" * 190, "status": "published"}))
    mirror_pages()
    assert kv.kv[pointer_key("home")] == kv.kv[pointer_key("about")] == '{"gone":true}'
    assert mirrored(kv, "关于/" + "我" * 190)
    data(blog.post(f"pages/{home}/publish"))
    mirror_pages()
    assert mirrored(kv, "home") == at_origin(blog, "home")


def test_nothing_private_is_written(blog, kv):
    blog.collection("secrets", public=False, title="string")
    blog.publish("secrets", title="Hidden")
    blog.draft("articles", title="Hidden")
    data(blog.post("pages", {"slug": "draft", "title": "Hidden", "layoutConfig": {"sections": []}}))
    blog.publish_page("home", LATEST, {"id": "s", "component": "list", "source": {"collection": "secrets"}})
    mirror_pages()
    assert mirrored(kv, "home")
    assert "Hidden" not in str(kv.kv)


def test_making_a_collection_private_takes_it_out(blog, kv):
    blog.publish("articles", title="Once public")
    blog.publish_page("home", LATEST)
    mirror_pages()
    assert b"Once public" in mirrored(kv, "home")
    data(blog.patch("collections/articles", {"public": False}))
    mirror_pages()
    assert b"Once public" not in mirrored(kv, "home")


def test_a_deleted_site_leaves_nothing_to_serve(blog, kv):
    blog.publish_page("home")
    mirror_pages()
    Site.objects.get().delete()
    mirror_pages()
    assert mirrored(kv, "home") is None


def test_a_new_release_rewrites_only_what_it_renders_differently(blog, kv):
    blog.publish_page("home")
    blog.publish_page("about")
    mirror_pages()
    MirroredPage.objects.filter(slug="home").update(digest="as the old release rendered it")
    MirroredSite.objects.update(fingerprint="old", check_at=0)
    kv.log.clear()
    mirror_pages()
    assert [key for _, key in kv.log if ":v" not in key] == [pointer_key("home")]


def test_each_locale_has_its_own_copy(blog, kv):
    blog.publish_page("home")
    mirror_pages()
    data(blog.patch("site", {"locales": [{"code": "en"}, {"code": "de"}]}))
    mirror_pages()
    assert mirrored(kv, "home", "de") == at_origin(blog, "home?locale=de") != mirrored(kv, "home")
    data(blog.patch("site", {"locales": [{"code": "en"}]}))
    mirror_pages()
    assert mirrored(kv, "home", "de") is None


@pytest.mark.parametrize("fails", [lambda key: ":v" in key, lambda key: ":v" not in key], ids=["content", "pointer"])
def test_unsuccessful_keys_are_retried_and_no_pointer_dangles(blog, kv, fails):
    page = blog.publish_page("home", title="Old")
    mirror_pages()
    kv.failing_keys = fails
    retitle(blog, page, "New")
    mirror_pages()
    assert b"Old" in mirrored(kv, "home")
    assert status.of("demo", version())[0].state == "failing"
    kv.failing_keys = lambda key: False
    retry()
    assert b"New" in mirrored(kv, "home")
    assert status.of("demo", version())[0].state == "done"


def test_quick_publishes_keep_to_one_write_a_second(blog, kv, settings):
    settings.KV_SECONDS_PER_KEY, kv.speed = 1.1, 1
    page = blog.publish_page("home")
    mirror_pages()
    retitle(blog, page, "New")
    mirror_pages()
    assert b"New" in mirrored(kv, "home")


def test_no_copy_outlives_a_scheduled_moment(blog, cloudflare, kv):
    blog.publish_page("home", LATEST)
    mirror_pages()
    moment = datetime.now(UTC) + timedelta(seconds=1)
    data(
        blog.post("items/articles", {"data": {"title": "Soon"}, "status": "published", "publishAt": moment.isoformat()})
    )
    mirror_pages()
    assert site_record(kv)["until"] == pytest.approx(moment.timestamp(), abs=0.001)
    assert SecondPurge.objects.filter(tags=[tags.site("demo")], due__lt=time.time() + 100).exists()
    time.sleep(max(0, moment.timestamp() - time.time()))
    run_due("demo")
    mirror_pages()
    assert b"Soon" in mirrored(kv, "home")
    assert time.time() + 60 < site_record(kv)["from"] < site_record(kv)["until"]


@pytest.mark.parametrize("up_to_date", [True, False])
def test_trust_is_extended_only_while_the_mirror_is_up_to_date(blog, kv, up_to_date):
    page = blog.publish_page("home")
    mirror_pages()
    MirroredSite.objects.update(record=site_record(kv) | {"until": time.time() + 600}, check_at=0)
    kv.log.clear()
    if not up_to_date:
        kv.failing_keys = lambda key: key.startswith("page:")
        retitle(blog, page, "New")
    mirror_pages()
    assert kv.log == ([("kv", "site:demo")] if up_to_date else [])


def test_live_pages_are_written_again_before_they_expire(blog, kv):
    blog.publish_page("home")
    mirror_pages()
    kv.kv = {"site:demo": kv.kv["site:demo"]}
    MirroredPage.objects.update(written_at=time.time() - kv.ttls[pointer_key("home")] + 86400)
    MirroredSite.objects.update(check_at=0)
    mirror_pages()
    assert mirrored(kv, "home")


def test_the_command_repairs_whatever_kv_holds(blog, kv, capsys):
    blog.publish_page("home")
    mirror_pages()
    kv.kv[pointer_key("from-a-lost-future")] = kv.kv.pop(pointer_key("home"))
    call_command("mirrorpages")
    assert mirrored(kv, "home") == at_origin(blog, "home")
    assert mirrored(kv, "from-a-lost-future") is None
    assert "demo: 1 page" in capsys.readouterr().out


def test_the_command_says_what_went_wrong(blog, kv, settings):
    blog.publish_page("home")
    with pytest.raises(CommandError, match="no site nowhere"):
        call_command("mirrorpages", "nowhere")
    kv.down = {"kv"}
    with pytest.raises(CommandError, match="503"):
        call_command("mirrorpages", "demo")
    settings.CF_KV_API_TOKEN = ""
    with pytest.raises(CommandError, match="CF_KV_API_TOKEN"):
        call_command("mirrorpages")
