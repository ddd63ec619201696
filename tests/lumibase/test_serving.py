import re

import pytest

from tests.support.api import data, layer
from tests.support.services import ROOT, eventually


def test_the_first_start_serves_the_demo_prints_the_login_once_and_stops_cleanly(embedded):
    server = embedded.serve("--demo")
    assert re.search(r"Password  \w{20}", eventually(server.log.read_text))
    home = server.api().deliver("page", "home").json()
    assert home["sections"][1]["data"]["items"][0]["author"]["name"] == "The mill"
    assert "Reading a bag of flour" in server.api().get("/view/demo/home").text
    assert server.api().get("/metrics").status_code == 404
    server.stop()
    assert server.process.returncode == 0
    again = embedded.serve("--demo")
    assert "Password" not in eventually(again.log.read_text)
    assert "Cannot listen" in embedded.run("serve", "--port", again.port, check=False).stderr


@pytest.mark.parametrize("kind", ["embedded", "production"])
def test_a_publish_through_one_server_is_seen_at_once_by_another(request, kind):
    installation = request.getfixturevalue(kind)
    token = installation.create_site()
    assert re.fullmatch(r"lbk_\S{43}", token)
    writer, reader = installation.serve().api(token), installation.serve().api()
    writer.collection("articles", title="string", slug="slug")
    edited, _ = (writer.publish("articles", title="Old", slug=slug) for slug in ("edited", "other"))
    reader.deliver("items", "articles/other")
    for n in range(20):
        writer.publish("articles", edited, title=f"Version {n}")
        assert data(reader.deliver("items", "articles/edited"))["title"] == f"Version {n}"
        assert layer(reader.deliver("items", "articles/other")) == "process"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LUMIBASE_DELIVER_SMAXAGE", "soon"),
        ("LUMIBASE_TRUSTED_PROXIES", "10.0.0.0/99"),
        ("DATABASE_URL", "mysql://user:hunter2@localhost/db"),
        ("REDIS_URL", "localhost:6379"),
    ],
)
def test_a_wrong_setting_stops_start_up_and_is_named(embedded, name, value):
    done = embedded.run("createsite", "demo", check=False, **{name: value})
    assert done.returncode == 1
    assert done.stderr.startswith(f"{name} must be") and "hunter2" not in done.stderr


def test_the_version_is_the_changelogs_latest(embedded):
    assert (ROOT / "CHANGELOG.md").read_text().split("## ")[1].startswith(embedded.run("--version").stdout)


def test_a_public_host_needs_the_public_url(embedded):
    assert "LUMIBASE_PUBLIC_URL" in embedded.run("serve", "--host", "0.0.0.0", check=False).stderr


def test_commands_refuse_in_plain_words(embedded):
    embedded.run("createsite", "demo")
    for arguments, message in [
        (["createsite", "demo"], "exists already"),
        (["createsite", "Not An Id"], "lower-case"),
        (["createkey", "nowhere", "--role", "admin"], "There is no site nowhere"),
        (["createkey", "demo", "--role", "boss"], "There is no role boss"),
        (["resetpassword", "nobody"], "There is no user nobody"),
        (["worker"], "CELERY_BROKER_URL"),
    ]:
        done = embedded.run(*arguments, check=False)
        assert (done.returncode, done.stdout) == (1, "")
        assert message in done.stderr and "Traceback" not in done.stderr
