"""Which files, and which parts of a manifest, define a check."""

import json
import tomllib

import pytest

from works.evidence.definitions.check_scripts import scripts_of
from works.evidence.definitions.manifests import with_checks_of

SCRIPTS = {
    "pretest": "node tools/prepare",
    "test": "npm run unit",
    "unit": "mocha -r ./hooks.js",
    "start": "node app.js",
}
FILES = {
    "Makefile": "RUN = ci/all.sh\nall: unit\n\nunit: app.py\n\t@bash $(RUN)\n\nserve:\n\t$(PYTHON) app.py\n",
    "ci/all.sh": '"$(dirname "$0")/inner" --fast\n',
    "ci/inner": "#!/bin/sh\nCI=1 uv run python -m tools.verify app.py\n",
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "web/package.json": json.dumps({"scripts": {"lint": "./lint.sh"}}),
    **dict.fromkeys(["tools/verify.py", "tools/prepare.js", "hooks.js", "app.py", "app.js", "web/lint.sh"], ""),
}


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("make", {"ci/all.sh", "ci/inner", "tools/verify.py"}),
        ("make serve", {"app.py"}),
        ("npm test", {"tools/prepare.js", "hooks.js"}),
        ("cd web && pnpm lint", {"web/lint.sh"}),
        ("ruff check app.py && test -f app.js", set()),
        ('python app.py | grep Hello; [ "$(node app.js)" = 1 ]', set()),
    ],
)
def test_only_what_a_command_runs_defines_its_check(command, scripts):
    assert scripts_of([command], "", FILES.get) == scripts


def test_a_runners_setup_files_define_it_too():
    files = {"sub/vitest.config.ts": "{ alias: './a.ts', setupFiles: ['./b.ts'] }", "sub/a.ts": "", "sub/b.ts": ""}

    assert scripts_of(["vitest"], "sub", files.get) == {"sub/b.ts"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package.json", '{{"dependencies": {{"a": "{}"}}, "scripts": {{"test": "{}"}}}}'),
        ("pyproject.toml", "[tool.poetry.dependencies]\na = '{}'\n[tool.pytest.ini_options]\naddopts = '{}'\n"),
        ("Cargo.toml", "[dependencies]\na = '{}'\n[lib]\ntest = '{}'\n"),
        ("setup.cfg", "[options]\ninstall_requires = {}\n\n[tool:pytest]\naddopts = {}\n"),
    ],
)
def test_a_manifest_keeps_its_new_dependency_and_gets_the_old_settings_of_checks(name, text):
    load = {"json": json.loads, "toml": tomllib.loads, "cfg": str}[name.rpartition(".")[2]]
    base, bumped = text.format("old", "strict"), text.format("new", "strict")

    assert with_checks_of(name, bumped, base) == bumped
    assert load(with_checks_of(name, text.format("new", "lax"), base)) == load(bumped)


def test_a_manifest_that_cannot_be_read_is_swapped_whole():
    assert with_checks_of("package.json", "[1", "{}") == "{}"
