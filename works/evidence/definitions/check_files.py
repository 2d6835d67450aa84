"""Sorts a Work's changed files into tests, definitions of checks, and the rest."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from works.evidence.allowed_paths import path_matcher
from works.evidence.checks import examined_checks
from works.evidence.definitions.check_scripts import scripts_of, shadowing_paths
from works.evidence.definitions.manifests import MANIFESTS, differing_lines, with_checks_of
from works.git.merges.mixing import ChangedEntry, Entry, differences, store_file
from works.models import Project, Work

MAX_READ_FILES = 500
_TEST_FILES = [
    *("test_*.py", "tests.py", "test.py", "*_test.*", "*_tests.py", "*_spec.rb", "*.bats", "test_*.sh"),
    *("*.test.*", "*.spec.*", "*.test-d.*", "*.cy.*", "test.*js", "test.ts", "test-*.*js", "*-test.*js", "tests.rs"),
    *("*Test.java", "*Tests.java", "*Test.kt", "*Test.php", "*Tests.cs", "*Tests.swift"),
]
_TEST_SUPPORT = [
    *("test/", "tests/", "Tests/", "*.Tests/", "spec/", "e2e/", "cypress/", "__tests__/", "__mocks__/"),
    *("testdata/", "test_data/", "test-data/", "fixtures/", "__fixtures__/", "golden/", "snapshots/", "__snapshots__/"),
    *("*.snap", "*.snapshot", "*.golden", "*.ambr"),
]
# Files that define which commands run.
_COMMANDS = ["GNUmakefile", "[Mm]akefile", "*.mk", "[Jj]ustfile", "Taskfile.y*ml", "Rakefile", "tox.ini", "noxfile.py"]
# Code that a test runner loads automatically, from any folder.
_HOOKS = ["conftest.py", "sitecustomize.py", "usercustomize.py", "*.pth", "**/*-info/entry_points.txt"]
_CONFIGURATION = [
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.toml", ".coveragerc", ".flake8", "*pylintrc"),
    *("mypy.ini", ".mypy.ini", "pyrightconfig.json", "ruff.toml", ".ruff.toml", ".pre-commit-config.yaml"),
    *(f"{tool}.config.*" for tool in ("jest", "vitest", "vite", "ava", "playwright", "cypress", "babel", "eslint")),
    *(
        "jest.setup.*",
        "vitest.setup.*",
        "vitest.workspace.*",
        "setupTests.*",
        "karma.conf.*",
        ".mocharc*",
        "mocha.opts",
    ),
    *(".taprc", ".nycrc*", ".c8rc*", ".babelrc*", ".eslintrc*", ".eslintignore", ".prettierrc*", ".prettierignore"),
    *("biome.json*", "tsconfig*.json", "deno.json*", "bunfig.toml", "turbo.json", ".npmrc", ".yarnrc*"),
    *("**/.cargo/config*", "nextest.toml", "*clippy.toml", ".golangci.*", "**/.mvn/*.config", "gradle.properties"),
    *("junit-platform.properties", ".rspec", ".rubocop.yml", "phpunit.xml*"),
    *("/.github/workflows/", "/.github/actions/", ".gitlab-ci.yml", ".circleci/", ".ci/", "Jenkinsfile"),
]
# Lines that can keep a test from running or from counting, in a hook and in other configuration.
_SILENCING_HOOK = re.compile(
    r"pytest_(session|runtest|collect|pyfunc|ignore|cmdline|unconf)|collect_ignore|exit|pytest11"
)
_SILENCING = re.compile(r"(?i)\|\||exit|deselect|ignore|exclude|skip|-[km] |fail.under|threshold")
_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|swift|exs|sh|bats)$")

is_named_as_test = path_matcher(_TEST_FILES)
_is_command, _is_hook, _is_configuration = map(path_matcher, (_COMMANDS, _HOOKS, _CONFIGURATION))


@dataclass(frozen=True)
class Definition:
    """A changed file that defines a check. In a manifest, only the check settings are swapped."""

    path: str
    # The base's version, to put into the head, and the head's version, to put into the base.
    base_entry: Entry
    head_entry: Entry
    # Whether the change can hide the failure of a test that the Work itself added.
    can_silence: bool


@dataclass(frozen=True)
class TouchedFiles:
    tests: list[ChangedEntry]
    definitions: list[Definition]


def matcher_of_tests(project: Project) -> Callable[[str], bool]:
    return path_matcher(project.test_paths or [*_TEST_FILES, *_TEST_SUPPORT])


def _reader(work: Work, sha: str) -> Callable[[str], str | None]:
    repository = work.project.repository
    paths = cache(lambda: set(repository.paths(sha)))

    @cache
    def read(path: str) -> str | None:
        content = repository.read_file(sha, path) if path in paths() else None
        return None if content is None else content.decode("utf-8-sig", "replace")

    return read


def touched_files(work: Work) -> TouchedFiles:
    is_test, before, after = matcher_of_tests(work.project), _reader(work, work.base_sha), _reader(work, work.head_sha)
    commands = [check.command for check in examined_checks(work)]
    # `python test_app.py` names a test, but `tests/run.sh` is a script.
    scripts = {
        path
        for path in scripts_of(commands, work.project.subpath, before)
        if not is_test(path) or (path.endswith(".sh") and not is_named_as_test(path))
    }
    scripts |= shadowing_paths(commands, work.project.subpath)
    changed = _outside_new_packages(work, differences(work.project.repository, work.base_sha, work.head_sha), scripts)
    moves_tests = any(is_test(each.path) and not each.new for each in changed)
    tests, definitions = [], []
    for each in changed:
        path, name = each.path, PurePosixPath(each.path).name
        runs_commands = path in scripts or _is_command(path) or name == "package.json"
        # Among the tests, a manifest or a Makefile is a fixture.
        if is_test(path) and path not in scripts and not _is_hook(path):
            tests.append(each)
            continue
        if not (runs_commands or name in MANIFESTS or _is_hook(path) or _is_configuration(path)):
            continue
        old, new, entries = before(path) or "", after(path) or "", (each.old, each.new)
        if name in MANIFESTS and each.new:
            back, forward = with_checks_of(path, new, old), with_checks_of(path, old, new)
            if back == new:
                continue
            entries = (
                store_file(work.project.repository, back.encode()) if each.old else None,
                store_file(work.project.repository, forward.encode()),
            )
            old = back
        silencing = _SILENCING_HOOK if _is_hook(path) else _SILENCING
        can_silence = (runs_commands and not moves_tests) or any(map(silencing.search, differing_lines(old, new)))
        definitions.append(Definition(path, *entries, can_silence))
    return TouchedFiles(tests, definitions)


def definitions_among(work: Work, paths: list[str]) -> list[str]:
    """The `paths` that a check would load because of their name alone, such as conftest.py."""
    shadows = shadowing_paths([check.command for check in examined_checks(work)], work.project.subpath)
    return [path for path in paths if path in shadows or _is_command(path) or _is_hook(path) or _is_configuration(path)]


def _outside_new_packages(work: Work, changed: list[ChangedEntry], scripts: set[str]) -> list[ChangedEntry]:
    """Leave out new folders with a manifest of their own: half of such a package would fail any check."""
    manifests = (PurePosixPath(each.path) for each in changed if not each.old)
    folders = sorted({str(path.parent) for path in manifests if path.name in MANIFESTS} - {"."})[:MAX_READ_FILES]
    existing = work.project.repository.modes(work.base_sha, folders) if folders else {}
    is_test = matcher_of_tests(work.project)
    new = tuple(f"{folder}/" for folder in folders if folder not in existing and not is_test(f"{folder}/"))
    return [each for each in changed if not each.path.startswith(new) or _is_hook(each.path) or each.path in scripts]


def code_of(work: Work, sha: str, paths: Iterable[str]) -> dict[str, bytes]:
    """The contents of those paths that hold source code at this commit."""
    code = list(filter(_CODE.search, paths))[:MAX_READ_FILES]
    return work.project.repository.read_files(sha, code) if code else {}


def changed_tests_text(work: Work) -> tuple[str, str]:
    """The code of the test files that differ, at the base and at the head."""
    repository, is_test = work.project.repository, matcher_of_tests(work.project)
    changed = differences(repository, work.base_sha, work.head_sha)
    paths = [each.path for each in changed if is_test(each.path)]
    before, after = (b"\n".join(code_of(work, sha, paths).values()) for sha in (work.base_sha, work.head_sha))
    return before.decode(errors="replace"), after.decode(errors="replace")
