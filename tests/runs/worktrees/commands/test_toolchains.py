"""Small projects with their real tools, in the sandbox, set up as Agent-Box itself suggests."""

import json
import os
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.needs import exhaustive, need_program
from tests.support.repos import Repo
from tests.support.script import implement, report, shell
from tests.support.servers.registry import Registry

pytestmark = pytest.mark.slow

ASSERTS = "node -e \"require('assert').equal(require('greet'), 'hello')\""
NEEDS_GREET = {"version": "1.0.0", "dependencies": {"greet": "1.0.0"}}
TEST_PY = "import unittest, greet\nclass T(unittest.TestCase):\n def test(self): assert greet.WORD == 'hello'\n"


def pnpm(registry):
    test = f"mkdir -p dist && date > dist/built && {ASSERTS}"
    return "pnpm install --lockfile-only", {
        "package.json": json.dumps({"name": "root", "private": True, "scripts": {"prepare": "git config a.b c"}}),
        "pnpm-workspace.yaml": "packages: [apps/*]\n",
        "apps/web/package.json": json.dumps({"name": "web", "scripts": {"test": test}} | NEEDS_GREET),
        ".npmrc": f"registry={registry.url}\n",
    }


def npm(registry):
    package = {"name": "app", "scripts": {"test": ASSERTS, "prepare": 'test "$HUSKY" = 0'}} | NEEDS_GREET
    settings = f"registry={registry.url}\naudit=false\nupdate-notifier=false\n"
    return "npm install --package-lock-only --ignore-scripts", {"package.json": json.dumps(package), ".npmrc": settings}


def uv(registry):
    project = f"""[project]
name = "app"
version = "1"
requires-python = ">=3.11"
dependencies = ["greet"]
[[tool.uv.index]]
url = "{registry.url}/simple"
default = true
"""
    return "uv lock", {
        "pyproject.toml": project,
        "Makefile": "test:\n\tuv run python -m unittest\n",
        "test_a.py": TEST_PY,
    }


def pip(registry):
    wanted = f"--index-url {registry.url}/simple\n--trusted-host 127.0.0.1\ngreet\n"
    return "true", {
        "requirements.txt": wanted,
        "Makefile": "test:\n\t.venv/bin/python -m unittest\n",
        "test_a.py": TEST_PY,
    }


def cargo(registry):
    package = '[package]\nname = "app"\nversion = "1.0.0"\n[lib]\ndoctest = false\n'
    return "cargo generate-lockfile", {
        "Cargo.toml": f'{package}[dependencies]\ngreet = {{ version = "1", registry = "ours" }}\n',
        ".cargo/config.toml": f'[registries.ours]\nindex = "{registry.crate_index.as_uri()}"\n',
        "src/lib.rs": '#[test]\nfn greets() { assert_eq!(greet::WORD, "hello"); }\n',
    }


def folder_of(tool):
    if not tool.startswith("pnpm"):
        return Path(need_program("python3" if tool == "pip" else tool)).parent
    folder = Path(os.environ.get("AGENTBOX_HARNESSES", ""), tool, "node_modules", ".bin")
    return folder if folder.exists() else pytest.skip("pnpm is not installed. Run `make test-tools`.")


@pytest.mark.parametrize(
    ("tool", "project"),
    [
        ("pnpm-12", pnpm),
        ("uv", uv),
        *(exhaustive(*case) for case in (("cargo", cargo), ("pnpm-10", pnpm), ("npm", npm), ("pip", pip))),
    ],
)
def test_a_work_is_built_reviewed_and_merged_and_the_next_finds_its_cache_warm(box, tmp_path, tool, project):
    path = os.pathsep.join([str(folder_of(tool)), box.env["PATH"]])
    with closing(Registry(tmp_path)) as registry:
        lock, files = project(registry)
        repo = Repo.create(tmp_path / "app", files | {".gitignore": "node_modules\ndist\ntarget\n.venv\n__pycache__\n"})
        subprocess.run(lock.split(), cwd=repo.path, env={"PATH": path, "HOME": str(tmp_path)}, check=True)
        repo.commit({})
        guess = box.get("projects/suggest/", path=str(repo.path))
        settings = {"env": {"PATH": path}, "read_paths": [str(registry.crate_index), str(folder_of(tool).parents[1])]}
        added = box.project(repo, setup_command=guess["setup_command"], checks=guess["checks"], **settings)
        (check,) = guess["checks"]
        reviewer = box.agent(shell(check["command"]) + shell("touch README.md") + report("approved"))
        before = registry.downloads

        first = box.work(
            added, planner=box.agent(report("planned")), executor=box.agent(implement()), reviewer=reviewer
        )
        first.merge()
        cold = registry.downloads
        second = box.work(added, executor=box.agent(implement("second.txt")))
        second.completes()

        assert before < cold == registry.downloads
    assert [call["status"] for call in first.tool_calls()] == ["completed", "failed"], first.tool_calls()
    assert (first.changed_files(), second.changed_files()) == (["new.txt"], ["second.txt"])
    assert [run["status"] for run in first.list("checks") + second.list("checks")] == ["passed"] * 3
