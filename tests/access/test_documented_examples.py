import re
import shlex
import subprocess

from tests.support import services


def test_the_worked_examples_print_what_the_manual_says(embedded):
    for program in ("curl", "jq"):
        services.program(program, f"apt install {program}")
    examples = "".join(re.findall(r"```sh\n(.*?)```", (services.ROOT / "docs/access.md").read_text(), re.DOTALL))
    script = f'lumibase() {{ {shlex.join(embedded.program)} "$@" | grep lbk_; }}\n{examples}'
    script = script.replace("http://127.0.0.1:8000", embedded.serve().url)
    environment = embedded.env | {"no_proxy": "127.0.0.1"}
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == re.findall(r"^# (.*)", examples, re.MULTILINE) != []
