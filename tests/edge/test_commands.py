import pytest
from django.core.management import CommandError, call_command

from tests.support import services


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"CF_PURGE_ZONE_ID": "zone"}, "CF_PURGE_API_TOKEN"),
        ({"CF_KV_API_TOKEN": "secret token"}, "CF_KV_API_TOKEN"),
        ({"LUMIBASE_VARNISH_URLS": "varnish:80"}, "LUMIBASE_VARNISH_URLS"),
        ({"LUMIBASE_VARNISH_URLS": "http://127.0.0.1:6081"}, "LUMIBASE_PUBLIC_URL"),
    ],
)
def test_a_wrong_setting_is_named(embedded, variables, named):
    done = embedded.run("createsite", "demo", check=False, **variables)
    assert done.stderr.startswith(f"{named} must")
    assert "secret" not in done.stderr


def test_edgefiles_copies_and_never_overwrites(tmp_path):
    call_command("edgefiles", tmp_path / "edge")
    assert {path.name for path in (tmp_path / "edge").iterdir()} == {"lumibase.vcl", "worker.js", "wrangler.toml"}
    with pytest.raises(CommandError, match="overwrite"):
        call_command("edgefiles", tmp_path / "edge")


def test_checkedge_reports_a_dead_address_and_a_wrong_token(kv, settings, capsys):
    settings.PUBLIC_URL, settings.CF_KV_API_TOKEN = f"http://127.0.0.1:{services.free_port()}", "expired"
    with pytest.raises(CommandError, match="2 checks failed"):
        call_command("checkedge", "demo")
    report = capsys.readouterr().out
    assert "Cannot connect" in report
    assert "401" in report
