import os
import subprocess
import sys
import sysconfig
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import services
from tests.support.api import data


def test_a_wheel_serves_from_outside_the_checkout_with_its_templates_and_static_files(embedded, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=services.ROOT, check=True
    )
    [wheel], installed = tmp_path.glob("*.whl"), tmp_path / "installed"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", installed, wheel],
        check=True,
    )
    embedded.program = [str(installed / "bin" / "lumibase")]
    embedded.env["PYTHONPATH"] = os.pathsep.join([str(installed), sysconfig.get_path("purelib")])
    where = embedded.run("shell", "--no-imports", "-c", "import cms; print(cms.__file__)").stdout
    assert where.startswith(str(installed))
    visitor = embedded.serve("--demo").api()
    assert len(data(visitor.deliver("items", "articles"))) == 4
    assert visitor.get("/view/demo/home").ok and visitor.get("/admin/login/").ok
    static = services.ROOT / "cms" / "static"
    assert all(visitor.get(f"/static/{path.relative_to(static)}").ok for path in static.rglob("*.*"))
    assert list(installed.rglob("*.vcl"))


def test_requirements_pin_every_dependency_within_its_bounds():
    project = tomllib.loads((services.ROOT / "pyproject.toml").read_text())["project"]
    for name, declared in [
        ("requirements.txt", project["dependencies"]),
        ("requirements-dev.txt", project["optional-dependencies"]["dev"]),
    ]:
        lines = (line.partition(";")[0].strip() for line in (services.ROOT / name).read_text().splitlines())
        pins = dict(line.split("==") for line in lines if "==" in line)
        for requirement in map(Requirement, declared):
            assert pins[canonicalize_name(requirement.name)] in requirement.specifier
