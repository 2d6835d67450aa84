"""Runs the manual's examples as they are printed. Only the agents are stand-ins."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.needs import need_program
from tests.support.repos import Repo
from tests.support.script import report_text
from tests.support.servers.github import GitHub

DOCS = Path(__file__).parents[2] / "docs"
# The examples of each list of pages run in one shell.
SESSIONS = [["cli", "github"], ["api", "direct-edit", "schedules", "releases"]]
FILES = {"app.py": "TIMEOUT = 5\n", "Makefile": "test:\n\ttest -f app.py\n"}
AGENT = "\n".join(
    [
        'case "$(cat)" in',
        *(
            f"*'You are the {role}'*) {step} printf %s {shlex.quote(report_text(outcome))};;"
            for role, step, outcome in [
                ("Planner", "", "planned"),
                ("Executor", "mktemp -p . new-XXXX;", "implemented"),
                ("Reviewer", "", "approved"),
            ]
        ),
        "esac",
    ]
)
# A Profile that an example adds must not reach a real provider.
STAND_IN = """
for name in $(agentbox profile list --json | jq -r '.[] | select(.harness != "command").name'); do
    agentbox profile set "$name" harness=command model=null base_url=null api_key_env=null "command=$STAND_IN" >&2
done
"""


def examples(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (DOCS / f"{page}.md").read_text(), re.MULTILINE | re.DOTALL)
    return [block for block in blocks if re.search(r"(^|\$\()(agentbox|api|curl) ", block, re.MULTILINE)]


def test_no_page_with_an_example_is_left_out():
    assert {page.stem for page in DOCS.glob("*.md") if examples(page.stem)} == {*SESSIONS[0], *SESSIONS[1]}


@pytest.mark.parametrize("pages", SESSIONS, ids=lambda pages: pages[0])
def test_the_examples_run(own_box, pages):
    for program in ("curl", "jq", "make"):
        need_program(program)
    box = own_box().up()
    repo = Repo.create(box.user_home / "code" / "stats", FILES)
    github = GitHub(repo)
    github.file_issue(42, "Fix mode()", "- [ ] Ties work")
    blocks = (
        block + (STAND_IN if re.search("profiles/|profile add", block) else "") for p in pages for block in examples(p)
    )
    script = "\n".join(blocks).replace("http://127.0.0.1:8765", box.url)
    env = box.env | {"STAND_IN": json.dumps(["sh", "-c", AGENT])}

    result = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script],
        env=env,
        cwd=box.root,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )

    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    assert github.remote.git("rev-parse", "v1.2.0^{commit}") == repo.git("rev-parse", "main")
    assert int(repo.git("rev-list", "--count", "main")) > 1
