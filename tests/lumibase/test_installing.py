import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import services
from tests.support.api import data
from tests.support.services import eventually
from tests.support.webhooks import LOOPBACK, Receiver


def pins(name):
    required = [Requirement(line) for line in (services.ROOT / name).read_text().splitlines() if "==" in line]
    return {each.name: str(each.specifier)[2:] for each in required if not each.marker or each.marker.evaluate()}


def install_wheel(folder):
    """In an environment with only what requirements.txt pins: the tests' own libraries would hide a missing one."""
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=services.ROOT, check=True
    )
    [wheel] = folder.glob("*.whl")
    venv.create(installed := folder / "installed", symlinks=True)
    ours, theirs = (Path(sysconfig.get_path("purelib", vars=where)) for where in ({}, {"base": installed}))
    pinned = {path.parts[0] for name in pins("requirements.txt") for path in metadata.files(name)}
    for name in pinned - {"..", "__pycache__"}:
        (theirs / name).symlink_to(ours / name)
    pip = [sys.executable, "-m", "pip", "--python", installed]
    subprocess.run([*pip, "install", "-q", "--no-deps", "--no-index", wheel], check=True)
    return installed


def test_a_wheel_serves_its_templates_and_static_files_and_runs_a_worker(embedded, redis, tmp_path):
    installed = install_wheel(tmp_path)
    embedded.program = [str(installed / "bin" / "lumibase")]
    embedded.env |= {"PYTHONPATH": "", "CELERY_BROKER_URL": redis.url, **LOOPBACK}
    where = embedded.run("shell", "--no-imports", "-c", "import cms; print(cms.__file__)").stdout
    assert where.startswith(str(installed))
    server = embedded.serve("--demo")
    visitor = server.api()
    assert len(data(visitor.deliver("items", "articles"))) == 4
    assert visitor.get("/view/demo/home").ok and visitor.get("/admin/login/").ok
    static = services.ROOT / "cms" / "static"
    assert all(visitor.get(f"/static/{path.relative_to(static)}").ok for path in static.rglob("*.*"))
    assert list(installed.rglob("*.vcl"))
    embedded.worker()
    api = server.api(embedded.run("createkey", "demo", "--role", "admin").stdout.strip())
    with Receiver() as receiver:
        receiver.subscribe(api)
        api.publish_page("new")
        assert eventually(receiver.heard) == [("page.published", "new")]


def test_requirements_pin_every_dependency_within_its_bounds():
    project = tomllib.loads((services.ROOT / "pyproject.toml").read_text())["project"]
    for name, declared in [
        ("requirements.txt", project["dependencies"]),
        ("requirements-dev.txt", project["optional-dependencies"]["dev"]),
    ]:
        pinned = pins(name)
        for requirement in map(Requirement, declared):
            assert pinned[canonicalize_name(requirement.name)] in requirement.specifier
