"""Guesses a repository's setup command and checks from the files that it has. It runs none of them."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from agentbox.onboarding.junit_options import (
    PYTEST,
    REPORT,
    SuggestedCheck,
    cargo_test,
    go_test,
    gradle_test,
    make_test,
    maven_test,
    node_test,
)
from works.git.discovery import Checkout
from works.git.repository import Repository
from works.models.project import GLANCE_S

NAME_LENGTH = 100

# A file's text by its name, or None if there is no such file.
Read = Callable[[str], str | None]

_NODE_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
# Scripts that install Git hooks fail on the read-only Git data. A variable disables Husky and simple-git-hooks.
_INSTALLS_HOOKS = re.compile(r"(lefthook|pre-commit) install|git config|\.git/hooks")
_GRADLE_SCRIPTS = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")


@dataclass(frozen=True)
class Suggestion:
    sources: list[str] = field(default_factory=list)
    setup: str = ""
    checks: list[SuggestedCheck] = field(default_factory=list)

    def as_fields(self) -> dict[str, Any]:
        checks = [check.as_fields() for check in dict.fromkeys(self.checks)]
        return {"sources": self.sources, "setup_command": self.setup, "checks": checks}

    @property
    def commands(self) -> list[str]:
        return [check.as_fields()["command"] for check in self.checks]


def named_after_commands(commands: list[str], suggestion: Suggestion) -> list[dict[str, str]]:
    """A check for each command. A suggested command keeps its name and its report."""
    suggested = {check["command"]: check for check in suggestion.as_fields()["checks"]}
    return [
        suggested.get(command)
        or {"name": command if len(command) <= NAME_LENGTH else f"{command[:90]}... {index}", "command": command}
        for index, command in enumerate(dict.fromkeys(commands), 1)
    ]


def suggest_for(checkout: Checkout) -> Suggestion:
    repository = Repository(checkout.git_dir, deadline_s=GLANCE_S)

    @cache
    def read(name: str) -> str | None:
        path = str(PurePosixPath(checkout.subpath, name))
        content = repository.read_file(f"refs/heads/{checkout.target_branch}", path)
        return None if content is None else content.decode("utf-8-sig", "replace")

    return suggest(read)


def suggest(read: Read) -> Suggestion:
    found = [each for each in (_python(read), _node(read), *_compiled(read)) if each]
    # A project's own targets know more than a guess from its language, and usually do their own setup.
    if targets := [name for name in ("lint", "test") if re.search(rf"^{name} *:(?!=)", read("Makefile") or "", re.M)]:
        tests = make_test(read("Makefile") or "")
        found = [
            *(Suggestion(each.sources, each.setup, [] if "test" in targets else each.checks) for each in found),
            Suggestion(
                ["Makefile"], "", [tests if name == "test" else SuggestedCheck(f"make {name}") for name in targets]
            ),
        ]
    return Suggestion(
        sources=[source for each in found for source in each.sources],
        setup=" && ".join(each.setup for each in found if each.setup),
        checks=[check for each in found for check in each.checks],
    )


def _compiled(read: Read) -> Iterator[Suggestion]:
    if read("Cargo.toml") is not None:
        yield Suggestion(["Cargo.toml"], "cargo fetch", [cargo_test(read(".config/nextest.toml") or "")])
    if (go_mod := read("go.mod")) is not None:
        yield Suggestion(["go.mod"], "go mod download", [SuggestedCheck("go vet ./..."), go_test(go_mod)])
    if read("pom.xml") is not None:
        yield Suggestion(["pom.xml"], "", [maven_test("./mvnw" if read("mvnw") else "mvn")])
    elif scripts := [name for name in _GRADLE_SCRIPTS if read(name) is not None]:
        yield Suggestion(scripts[:1], "", [gradle_test("./gradlew" if read("gradlew") else "gradle")])


def _python(read: Read) -> Suggestion | None:
    names = ("pyproject.toml", "requirements.txt", "requirements-dev.txt")
    texts = {name: text for name in names if (text := read(name)) is not None}
    if not texts:
        return None
    mentioned = "\n".join(texts.values())
    tools = [tool for tool in ("ruff", "pytest") if re.search(rf"\b{tool}\b", mentioned)]
    if read("uv.lock") is not None:
        setup, run = "uv sync --frozen", "uv run "
    elif read("poetry.lock") is not None:
        setup, run = "poetry install", "poetry run "
    else:
        wanted = [f"-r {name}" for name in texts if name.endswith(".txt")] or ["-e ."]
        setup, run = f"python3 -m venv .venv && .venv/bin/pip install {' '.join([*wanted, *tools])}", ".venv/bin/"
    checks = [SuggestedCheck(f"{run}ruff check .")] if "ruff" in tools else []
    if "pytest" in tools:
        checks.append(SuggestedCheck(f"{run}pytest", f"{run}pytest {PYTEST}", REPORT))
    elif read("manage.py") is not None:
        checks.append(SuggestedCheck(f"{run}python manage.py test"))
    return Suggestion(list(texts), setup, checks)


def _node(read: Read) -> Suggestion | None:
    try:
        package = json.loads(read("package.json") or "")
        scripts = dict(package.get("scripts", {}))
        packages = [*package.get("dependencies", ()), *package.get("devDependencies", ())]
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None
    manager, setup = next(
        (commands for lock, commands in _NODE_MANAGERS.items() if read(lock) is not None),
        ("npm", "npm install --no-package-lock"),
    )
    # `npm init` writes a test script that only fails.
    names = [name for name in ("lint", "typecheck", "test") if "no test specified" not in str(scripts.get(name))]
    tests = node_test(manager, str(scripts.get("test")), packages)
    checks = [tests if name == "test" else SuggestedCheck(f"{manager} run {name}") for name in names if name in scripts]
    if "test" not in scripts.keys() & names and read("pnpm-workspace.yaml") is not None:
        checks.append(SuggestedCheck("pnpm --recursive --if-present run test"))
    if any(_INSTALLS_HOOKS.search(str(scripts.get(name, ""))) for name in ("prepare", "postinstall")):
        setup += " --ignore-scripts"
    return Suggestion(["package.json"], setup, checks)
