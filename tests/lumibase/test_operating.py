import json
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
import yaml

from tests.bench import load
from tests.support import services
from tests.support.api import data, layer
from tests.support.media import body, decoded, fetch, png, upload
from tests.support.s3 import S3
from tests.support.services import eventually
from tests.support.varnish import Varnish, cdn
from tests.support.webhooks import LOOPBACK, Receiver

DEPLOY = services.ROOT / "deploy"


def test_servers_and_workers_that_start_together_share_content_files_and_jobs(production, redis):
    with S3() as bucket, Receiver() as receiver:
        shared = {"CELERY_BROKER_URL": redis.url.removesuffix("0") + "1", "LUMIBASE_STORAGE_URL": bucket.url("site")}
        production.env |= shared | LOOPBACK

        def machine():
            return {"LUMIBASE_DATA_DIR": str(services.scratch_directory())}

        servers = [production.serve(wait=False, **machine()) for _ in range(2)]
        workers = [production.worker(**machine()) for _ in range(2)]
        first, second = (server.wait_until_ready() for server in servers)
        writer, visitor = first.api(production.create_site()), second.api()
        webhook = receiver.subscribe(writer, events=["page.published"])
        asset = upload(writer, "a.png", png())
        assert body(fetch(visitor, asset)) == png() and decoded(fetch(visitor, asset, "&width=9")).width == 9

        def delivered():
            return sum(each["state"] == "delivered" for each in data(writer.get(f"{webhook}/deliveries")))

        for n, worker in enumerate(workers):
            writer.publish_page(f"page-{n}")
            assert visitor.deliver("page", f"page-{n}").ok
            eventually(lambda n=n: delivered() > n)
            worker.stop()
        assert receiver.heard() == [("page.published", "page-0"), ("page.published", "page-1")]
        bucket.kill()
        assert fetch(visitor, asset).status_code == 503 and visitor.deliver("pages").ok


def test_the_deployment_checks_pass_behind_an_https_proxy(embedded):
    embedded.env["LUMIBASE_PUBLIC_URL"] = "https://cms.example"
    server = embedded.serve()
    embedded.run("check", "--deploy", "--fail-level", "WARNING")

    def visit(path, scheme, host="cms.example"):
        return server.api().get(path, {"Host": host, "X-Forwarded-Proto": scheme})

    login = visit("/admin/login/", "https")
    assert "Secure" in login.headers["Set-Cookie"] and "max-age" in login.headers["Strict-Transport-Security"]
    assert visit("/admin/login/", "http").headers["Location"] == "https://cms.example/admin/login/"
    assert [visit(path, "https", "10.9.8.7").status_code for path in ("/admin/login/", "/health/ready")] == [400, 200]


def test_log_lines_are_json_with_the_request_id_and_without_secrets(embedded):
    token = embedded.create_site()
    server = embedded.serve(LUMIBASE_LOG_LEVEL="debug")
    created = server.api(token).post(
        "collections?token=hunter2", {"name": "things"}, {"X-Request-ID": "from-the-proxy"}
    )
    assert created.headers["X-Request-ID"] == "from-the-proxy"
    [line] = [json.loads(line) for line in server.log.read_text().splitlines() if "from-the-proxy" in line]
    assert {
        "request_id": "from-the-proxy",
        "route": "/api/v1/collections",
        "status": 201,
        "level": "INFO",
    }.items() <= line.items()
    assert token not in server.log.read_text() and "hunter2" not in server.log.read_text()


def test_alerts_and_dashboard_are_valid_and_use_metrics_that_exist(production, tmp_path):
    promtool = services.program("promtool", "apt-get install prometheus")
    panels = json.loads((DEPLOY / "dashboard.json").read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]]
    rules = [{"record": f"panel:{n}", "expr": query} for n, query in enumerate(queries)]
    (tmp_path / "panels.yml").write_text(yaml.safe_dump({"groups": [{"name": "panels", "rules": rules}]}))
    subprocess.run([promtool, "check", "rules", DEPLOY / "alerts.yml", tmp_path / "panels.yml"], check=True)
    with Varnish() as varnish:
        server = production.serve(METRICS_TOKEN=load.METRICS_TOKEN, **varnish.variables)
        varnish.start(server.port).api().deliver("page", "missing")
        exposition = server.api().get("/metrics", {"Authorization": f"Bearer {load.METRICS_TOKEN}"}).text
    used = set(re.findall(r"\b(?:lumibase|django)_\w+", (DEPLOY / "alerts.yml").read_text() + " ".join(queries)))
    assert [name for name in used if name not in exposition] == []


def postgres_backup(installation, path):
    programs, url = services.shared_postgres().bin, installation.env["DATABASE_URL"]
    subprocess.run([programs / "pg_dump", "--format=custom", "--file", path, url], check=True)
    restore = [programs / "pg_restore", "--clean", "--if-exists", "--single-transaction", "--dbname", url, path]
    return lambda: subprocess.run(restore, check=True)


def sqlite_backup(installation, path):
    """What the sqlite3 shell's .backup and .restore do."""
    database = f"{installation.env['LUMIBASE_DATA_DIR']}/lumibase.sqlite3"

    def copy(source, target):
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)

    copy(database, path)
    return lambda: copy(path, database)


@pytest.mark.parametrize(("kind", "back_up"), [("embedded", sqlite_backup), ("production", postgres_backup)])
def test_a_restore_under_warm_caches_revives_nothing(request, kind, back_up, tmp_path):
    installation = request.getfixturevalue(kind)
    token = installation.create_site()
    with Varnish() as varnish:
        server = installation.serve(**varnish.variables)
        api, edge = server.api(token), varnish.start(server.port).api()
        api.collection("articles", title="string", slug="slug")
        item_id = api.publish("articles", title="Backed up", slug="one")
        restore = back_up(installation, tmp_path / "backup")
        api.publish("articles", item_id, title="Lost with the restore")
        later_key = api.as_role("reader")

        def read(client):
            return client.deliver("items", "articles/one")

        eventually(lambda: layer(read(api.visitor)) == layer(read(later_key)) == "process" and cdn(read(edge)) == "HIT")
        restore()
        # These take the version numbers of the lost changes again.
        for n in range(3):
            api.publish("articles", title=f"After {n}")
        assert data(read(api.visitor))["title"] == "Backed up"
        assert read(later_key).status_code == 401
        eventually(lambda: data(read(edge))["title"] == "Backed up")
