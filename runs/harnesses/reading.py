"""Reads an agent's file, and names the key at fault if the file is invalid."""

import re
import tomllib
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from pydantic import TypeAdapter, ValidationError

from runs.harnesses import quirks
from runs.harnesses.base import inside
from runs.harnesses.described import Described
from runs.harnesses.installing.packages import BinaryPackage
from runs.harnesses.placeholders import IN_COMMAND, IN_SIGN_IN, NAMES, names_in, terms_of
from works.config.domains import checked_domains
from works.errors import EnvironmentFault, Invalid

NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,39}")
# These follow from the file's name and from its other keys.
_DERIVED = ("name", "configures_model")


@cache
def _adapter() -> TypeAdapter[Described]:
    return TypeAdapter(Described)


def read_harness(path: Path) -> Described:
    try:
        return harness_from(path.stem, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        problem = "It is not UTF-8 text"
    except OSError as error:
        problem = str(error.strerror)
    except ValueError as error:
        problem = problem_in(error)
    raise EnvironmentFault(f"{path} does not describe an agent. {problem.rstrip('.')}.")


def problem_in(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    is_unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
    reason = "There is no such key" if is_unknown else first["msg"].removeprefix("Value error, ")
    # In TOML's terms.
    reason = re.sub(
        r"valid dictionary( or instance of \w+)?", "valid table", reason.replace("valid tuple", "valid list")
    )
    return f"{'.'.join(map(str, first['loc']))}: {reason}"


def still_hidden(path: Path) -> dict[str, list[str]]:
    """Read the paths and variables to hide from an invalid file, so that a typo elsewhere in it exposes nothing."""
    found: dict[str, list[str]] = {"home_paths": [], "home_variables": []}
    with suppress(OSError):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        for key, listed in re.findall(rf"(?m)^\s*({'|'.join(found)})\s*=\s*(\[[^]]*\])", text):
            with suppress(ValueError):
                for entry in tomllib.loads(f"entries = {listed}")["entries"]:
                    with suppress(ValueError):
                        found[key].append(inside(str(entry)))
    return found


def harness_from(name: str, table: dict[str, Any]) -> Described:
    """Raises a ValueError if the table is wrong."""
    if not NAME.fullmatch(name):
        raise ValueError("Its name must have at most 40 small letters, digits, dots, dashes and underscores")
    if derived := [key for key in _DERIVED if key in table]:
        raise ValueError(f"{derived[0]}: There is no such key")
    if "home_paths" not in table:
        raise ValueError("home_paths: List where the agent keeps its sign-in in your home, so that it can be hidden")
    facts = _adapter().validate_python({"name": name, "label": name} | table)
    _check(facts)
    _check_placeholders(facts)
    _check_settings(facts)
    if isinstance(facts.package, BinaryPackage) and facts.program:
        facts.package = replace(facts.package, program=inside(facts.program))
    harness = _class_for(facts.quirks)()
    vars(harness).update(vars(facts), configures_model=facts.uses("model", "model_name"))
    return harness


def _check(facts: Described) -> None:
    if not (facts.package or facts.program):
        raise ValueError("Give a package, or else a program that is on the PATH")
    if any(method.prints for method in facts.sign_in_methods) and not facts.sign_in_files:
        raise ValueError("sign_in_files: List the files that its sign-in writes")
    if wrong := [name for name in facts.home_variables if not name.isidentifier()]:
        raise ValueError(f"home_variables: “{wrong[0]}” is not the name of a variable, such as ACME_HOME")
    for key in ("model_hosts", "sign_in_hosts"):
        try:
            checked_domains(getattr(facts, key))
        except Invalid as error:
            raise ValueError(f"{key}: {error.__cause__}") from error
    if setup := facts.own_setup:
        for path in (setup.instructions, setup.config, *setup.skills):
            if path:
                inside(path)


def _check_settings(facts: Described) -> None:
    keys = {each.name for each in fields(Described)}
    for settings in (facts.launch, *facts.when):
        # In TOML, a key that is added at the end of a file belongs to the last table.
        if stray := [name for name in (*settings.env, *settings.files) if name in keys]:
            raise ValueError(f"{stray[0]}: Move this key above the first [table]")
        for name, content in settings.files.items():
            if name.endswith(".toml") and not isinstance(content, dict | str):
                raise ValueError(f"files: {name} must be a table or a text")


def _check_placeholders(facts: Described) -> None:
    commands = [facts.program, *facts.arguments, facts.sign_in_program, *facts.sign_in_arguments]
    conditions = [name for when in facts.when for terms in terms_of(when.condition) for _, name in terms]
    if unknown := [name for name in (*names_in([commands, facts.templates]), *conditions) if name not in NAMES]:
        raise ValueError(f"There is no value named “{unknown[0]}”. Use one of {', '.join(NAMES)}")
    if "key" in names_in([commands, *(each | {"env": {}} for each in facts.templates)]):
        raise ValueError("{{key}} can only go into env, since files stay on the disk and arguments are recorded")
    for key, usable, advice in (
        *((key, IN_COMMAND, "Use it in the arguments under [launch]") for key in ("program", "arguments")),
        *((key, IN_SIGN_IN, "Pass it in env") for key in ("sign_in_program", "sign_in_arguments")),
    ):
        if lacking := [name for name in names_in(getattr(facts, key)) if name not in usable]:
            raise ValueError(f"{key}: “{lacking[0]}” has no value there. {advice}")


def _class_for(name: str) -> type[Described]:
    if not name:
        return Described
    if name in {module.name for module in iter_modules(quirks.__path__)}:
        found: type[Described] | None = getattr(import_module(f"{quirks.__name__}.{name}"), "Quirks", None)
        if found:
            return found
    raise ValueError(f"quirks: Agent-Box has none named {name}")
