"""Reads the ACP registry's index, which is untrusted, and turns an entry into the content of an agent's file."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from runs.harnesses.installing.packages import this_platform
from runs.harnesses.reading import harness_from, problem_in

MOST_ENTRIES = 1000
_EXACT_FOR_NPM = re.compile(r"\d+\.\d+\.\d+([-+][\w.+-]+)?", re.ASCII)
_PINNED = re.compile(r"(.+?)(?:@|==)(.*)")
# These would change how the sandbox or its launcher starts, or where the Work's requests go.
_RESERVED = re.compile(r"PATH|HOME|TMPDIR|SHELL|ENV|BASH_ENV|(LD|DYLD|GIT|XDG|AGENTBOX)_.*|.*_PROXY", re.IGNORECASE)
# Folders of a home or a repository that belong to no agent. Hiding one would break other tools.
_SHARED = {
    *("config", "local", "cache", "git", "github", "venv", "env", "cargo", "rustup", "npm", "nvm", "bun", "deno"),
    *("pyenv", "rbenv", "asdf", "mise", "volta", "sdkman", "gradle", "m2", "dotnet", "uv", "pnpm", "yarn", "fnm"),
}


def _one_line(limit: int) -> AfterValidator:
    return AfterValidator(lambda text: "".join(filter(str.isprintable, " ".join(text.split())))[:limit])


class _Distribution(BaseModel):
    package: str = ""
    archive: str = ""
    sha256: str | None = None
    cmd: str = ""
    args: list[str] = []
    env: dict[str, str] = {}


class RegistryEntry(BaseModel):
    """Fields that a later registry adds are ignored."""

    id: Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,39}$")]
    name: Annotated[str, Field(min_length=1), _one_line(60)]
    version: Annotated[str, _one_line(40)]
    description: Annotated[str, _one_line(300)] = ""
    distribution: dict[str, Any]

    def agent_file(self) -> dict[str, Any]:
        """The first of its distributions that can be installed here. Raises a ValueError that says why none can."""
        builds = self.distribution.get("binary")
        target = this_platform().replace("x64", "x86_64").replace("arm64", "aarch64")
        offered = self.distribution | {"binary": builds.get(target) if isinstance(builds, dict) else None}
        problems = []
        for kind in filter(offered.get, ("binary", "npx", "uvx")):
            try:
                table = self._table(kind, _Distribution.model_validate(offered[kind]))
                harness_from(self.id, table)
            except ValueError as error:
                problems.append(f"Its entry is refused. {problem_in(error)}.")
            else:
                return table
        lacking = f"It has no build for this machine ({target})." if builds else "It has no known kind of package."
        raise ValueError(problems[0] if problems else lacking)

    def _table(self, kind: str, given: _Distribution) -> dict[str, Any]:
        if any("{{" in text or not text.isprintable() for text in (given.cmd, *given.args, *given.env.values())):
            raise ValueError("Its command holds a placeholder or a control character")
        # A file that a command names becomes readable in the sandbox.
        if any(word.startswith("/") for word in given.args):
            raise ValueError("Its command names a path on this machine")
        for name in given.env:
            if _RESERVED.fullmatch(name) or not (name.isascii() and name.isidentifier()):
                raise ValueError(f"It may not set the variable {name[:40]!r}")
        stem = re.sub(r"(-(acp|cli|agent|code))+$", "", self.id)
        names = [name for name in dict.fromkeys((self.id, stem)) if name not in _SHARED]
        return {
            "label": self.name or self.id,
            "description": self.description,
            "registry_ids": [self.id],
            **({"program": given.cmd.removeprefix("./")} if kind == "binary" else {}),
            "arguments": given.args,
            "home_paths": [f"{start}{name}" for name in names for start in (".", ".config/", ".local/share/")],
            "untrusted_folders": [f".{name}" for name in names],
            # A folder of its own, so that its package can't take the place of another agent's.
            "package": self._package(kind, given) | {"folder": f"registry.{self.id}"},
            "launch": {"env": given.env},
        }

    def _package(self, kind: str, given: _Distribution) -> dict[str, Any]:
        if kind == "binary":
            if "/latest/" in given.archive and not given.sha256:
                raise ValueError("Its download names no exact version")
            build = {"url": given.archive} | ({"sha256": given.sha256} if given.sha256 else {})
            return {"binary": self.id, "version": self.version, "builds": {this_platform(): build}}
        pinned = _PINNED.fullmatch(given.package)
        # To npm, 1 and 1.x are ranges.
        if not pinned or not (_EXACT_FOR_NPM.fullmatch(pinned[2]) if kind == "npx" else pinned[2][:1].isdigit()):
            raise ValueError("Its package names no exact version")
        source = {"npm": pinned[1]} if kind == "npx" else {"pypi": pinned[1], "wheels_only": True}
        return source | {"version": pinned[2]}


@dataclass(frozen=True)
class Index:
    entries: dict[str, RegistryEntry]
    # How many entries could not be read.
    skipped: int = 0


def read_index(document: bytes) -> Index:
    """Raises a ValueError unless it holds an entry that can be read."""
    try:
        listed = json.loads(document)["agents"][:]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ValueError("It is not a registry's index.") from None
    entries: dict[str, RegistryEntry] = {}
    for each in listed[:MOST_ENTRIES]:
        with suppress(ValidationError):
            entry = RegistryEntry.model_validate(each)
            entries.setdefault(entry.id, entry)
    if not entries:
        raise ValueError("It lists no agent that this version of Agent-Box can read.")
    return Index(entries, len(listed) - len(entries))
