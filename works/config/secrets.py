"""Looks up secrets by name, afresh each time. Their values are never stored in the database."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from dotenv import dotenv_values, set_key

from works import home
from works.credentials import credentials_in
from works.errors import EnvironmentFault
from works.git.new_blobs import contents_of, sizes_of
from works.git.repository import Repository
from works.masking import Masker, resolved_secrets
from works.models import Profile, Project, Work


def _from_file() -> dict[str, str]:
    try:
        values = dotenv_values(home.secrets_file(), interpolate=False, encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise EnvironmentFault(f"{home.secrets_file()} is not UTF-8 text. Save it as UTF-8.") from error
    return {name: value for name, value in values.items() if value}


def find(name: str) -> str:
    """The secret's value, or "". secrets.env overrides the environment, since it can be edited without a restart."""
    return _from_file().get(name) or _from_environment(name)


def _from_environment(name: str) -> str:
    """Read a variable, except DATABASE_URL: that is Agent-Box's own database, never the one a Project means."""
    return "" if name == "DATABASE_URL" else os.environ.get(name, "")


def add(values: Mapping[str, str]) -> None:
    for name, value in values.items():
        home.secrets_file().touch(mode=0o600)
        set_key(home.secrets_file(), name, value)


def look_up(name: str, *, needed_by: str) -> str:
    if not (value := find(name)):
        raise EnvironmentFault(
            f"{needed_by} needs the variable {name}, which is not set. "
            f"Add the line {name}=... to {home.secrets_file()}, then retry."
        )
    resolved_secrets.add(value)
    return value


def referenced_names(env: Mapping[str, Any]) -> list[str]:
    return [value["from_env"] for value in env.values() if isinstance(value, dict)]


def _secret_names(profile: Profile) -> Iterable[str]:
    yield profile.api_key_env
    yield from referenced_names(profile.env)
    for server in profile.mcp_servers:
        yield from referenced_names(server.get("env", {}))
        yield from referenced_names(server.get("headers", {}))


def configured_secrets(owner: Work | Project | None = None) -> list[str]:
    """All of secrets.env, and each variable that a Profile, this Work or its Project names."""
    names = [name for profile in Profile.objects.all() for name in _secret_names(profile)]
    if owner:
        project = owner.project if isinstance(owner, Work) else owner
        names += [name for env in (project.env, project.publish_env, owner.env) for name in referenced_names(env)]
    return [*_from_file().values(), *map(_from_environment, names)]


def masker_for(owner: Work | Project | None = None) -> Masker:
    """Masks the configured secrets, and those that were found in this Work's commits."""
    committed: tuple[str, ...] = ()
    if isinstance(owner, Work) and owner.secret_blobs:
        # Without the repository, there is no diff or file in which those secrets could appear.
        with suppress(EnvironmentFault):
            committed = _credentials_of(owner.project.repository, tuple(owner.secret_blobs))
    return Masker([*configured_secrets(owner), *committed])


@lru_cache(maxsize=64)
def _credentials_of(repository: Repository, blobs: tuple[str, ...]) -> tuple[str, ...]:
    contents = contents_of(repository, sizes_of(repository, blobs))
    return tuple(value for _, content in contents for value in credentials_in(content.decode(errors="replace")))
