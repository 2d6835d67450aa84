"""Separates the settings of checks from the rest of a manifest, so that a new dependency changes no check."""

import json
import re
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import tomli_w

# The keys that define checks. The first pattern that matches a key's dotted path decides. `!` excludes it.
_PACKAGE_JSON = (
    r"!scripts\.((pre|post)?install|prepare)",
    r"scripts\.[^\0]+|config|jest|jest-junit|mocha|ava|tap|vitest|c8|nyc|babel|xo|standard|eslint\w+|prettier|wireit",
)
_PYPROJECT = (
    r"!tool\.(poetry|uv|setuptools\w*|flit|maturin|scikit-build|pixi)",
    r"tool\.(hatch\.envs|pdm\.scripts|(?!hatch$|pdm$)[^.]+)|project\.entry-points\.pytest11",
)
_CARGO = (r"test|(workspace\.)?lints|lib\.(test|doctest|harness)|package\.autotests|workspace\.default-members",)
_PACKAGING_SECTION = re.compile(r"\[(metadata|options|bdist|egg_info|bumpversion)")
# Build scripts can't be parsed, so the whole file is swapped, and only if a changed line matches this.
_ABOUT_TESTS = re.compile(r"skip|exclude|ignore|enabled|onlyIf|filter|surefire|failsafe|<include>", re.IGNORECASE)


def _mix(into: dict[str, Any], source: dict[str, Any], patterns: tuple[str, ...], above: str = "") -> dict[str, Any]:
    """`into`, with the keys that `patterns` select taken from `source`. `above` is the dotted path so far."""
    mixed: dict[str, Any] = {}
    for key in into | source:
        match = next((each for each in patterns if re.fullmatch(each.removeprefix("!"), above + key)), None)
        chosen = source if match and not match.startswith("!") else into
        if not match and isinstance(into.get(key, {}), dict) and isinstance(source.get(key, {}), dict):
            inner = _mix(into.get(key, {}), source.get(key, {}), patterns, f"{above}{key}.")
            mixed |= {key: inner} if inner or into.get(key) == {} else {}
        elif key in chosen:
            mixed[key] = chosen[key]
    return mixed


def _mix_structured(
    load: Callable[[str], Any], dump: Callable[[Any], str], patterns: tuple[str, ...], into: str, source: str
) -> str:
    own, other = (dict(load(text)) if text else {} for text in (into, source))
    mixed = _mix(own, other, patterns)
    # Where possible a file stays as it was written, since a check may look at its format.
    return into if mixed == own else source if mixed == other else dump(mixed)


def _mix_setup_cfg(into: str, source: str) -> str:
    own, other = (re.split(r"(?m)^(?=\[)", f"{text.rstrip()}\n")[1:] for text in (into, source))
    own_checks, other_checks = ([s.strip() for s in each if not _PACKAGING_SECTION.match(s)] for each in (own, other))
    packaging = [section.strip() for section in own if _PACKAGING_SECTION.match(section)]
    return into if own_checks == other_checks else "\n\n".join([*packaging, *other_checks]) + "\n"


def _mix_build_script(into: str, source: str) -> str:
    return source if any(map(_ABOUT_TESTS.search, differing_lines(into, source))) else into


def differing_lines(one: str, other: str) -> set[str]:
    return set(one.splitlines()) ^ set(other.splitlines())


MANIFESTS: dict[str, Callable[[str, str], str]] = {
    "package.json": partial(_mix_structured, json.loads, lambda data: json.dumps(data, indent=2) + "\n", _PACKAGE_JSON),
    "pyproject.toml": partial(_mix_structured, tomllib.loads, tomli_w.dumps, _PYPROJECT),
    "Cargo.toml": partial(_mix_structured, tomllib.loads, tomli_w.dumps, _CARGO),
    "setup.cfg": _mix_setup_cfg,
    **dict.fromkeys(("pom.xml", "build.gradle", "build.gradle.kts"), _mix_build_script),
}


def with_checks_of(path: str, into: str, source: str) -> str:
    """The manifest `into`, with the settings of checks from `source`. Empty text stands for an absent file."""
    try:
        return MANIFESTS[PurePosixPath(path).name](into, source)
    except (ValueError, TypeError, RecursionError):
        return source
