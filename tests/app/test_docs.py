import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.live import PASSWORD, RELSIFT, USER, Server, serving

ROOT = Path(__file__).resolve().parents[2]


def run_example(page, folder, env):
    """Run the page's shell example as written, and return the rows that it exports."""
    (folder / "annotator").symlink_to(ROOT / "annotator")
    script = re.search(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]
    env = env | {"PATH": f"{Path(RELSIFT).parent}:{env['PATH']}"}
    subprocess.run(["sh", "-e", "-c", script], cwd=folder, env=env, check=True, timeout=300)
    return [json.loads(line) for line in (folder / "people.jsonl").read_bytes().splitlines()]


@pytest.mark.once
def test_the_readme_example(tmp_path):
    assert len(run_example("README.md", tmp_path, Server(tmp_path / "home").env)) > 400


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="it needs curl and jq")
@pytest.mark.once
def test_the_api_example(tmp_path):
    with serving(tmp_path / "home") as server:
        server.command("account", USER, "--password", PASSWORD)
        token = json.loads(server.command("token", USER, "--json"))["token"]

        rows = run_example("docs/api.md", tmp_path, server.env | {"URL": server.url, "TOKEN": token})

    assert [row["relation"] for row in rows if "decided_by" in row] == ["NA"]
