"""Which changed files lie outside a Work's allowed paths."""

from collections.abc import Callable, Iterable
from itertools import filterfalse

from pathspec import GitIgnoreSpec

from works.git.changes import Change

# The maximum length of `Work.changed_paths`.
MAX_RECORDED_PATHS = 1000
_LOCK_FILES = [
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "deno.lock"),
    *("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "Cargo.lock", "go.sum", "Gemfile.lock", "composer.lock"),
    *("mix.lock", "pubspec.lock", "flake.lock", "packages.lock.json", "gradle.lockfile"),
    *("pylock*.toml", "requirements*.txt", "**/requirements/*.txt"),
    # Manifests too: a manifest that no longer matches its lock file would otherwise fail only at the merge.
    *("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile"),
]


def path_matcher(patterns: list[str]) -> Callable[[str], bool]:
    """Return a predicate for paths. The patterns use .gitignore syntax, relative to the repository's root."""
    lines = (pattern.removeprefix(".") if pattern.startswith("./") else pattern for pattern in patterns)
    return GitIgnoreSpec.from_lines(lines).match_file


def touched_paths(changes: Iterable[Change]) -> list[str]:
    """The changed paths, including both names of a renamed file."""
    return sorted({path for change in changes for path in (change.path, change.old_path) if path})


def recorded_paths(changes: Iterable[Change]) -> list[str]:
    """The value to store in `Work.changed_paths`."""
    return touched_paths(changes)[:MAX_RECORDED_PATHS]


def has_lock_file(paths: Iterable[str]) -> bool:
    return any(map(path_matcher(_LOCK_FILES), paths))


def outside_scope(changes: Iterable[Change], allowed_paths: list[str]) -> list[str]:
    return list(filterfalse(path_matcher(allowed_paths), touched_paths(changes))) if allowed_paths else []
