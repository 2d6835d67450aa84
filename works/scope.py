"""Which changed files lie outside a Work's allowed paths."""

from collections.abc import Iterable

from pathspec import GitIgnoreSpec

from works.git.changes import Change


def outside_scope(changes: Iterable[Change], allowed_paths: list[str]) -> list[str]:
    """Patterns read like .gitignore lines, from the repository's root. A rename touches both of its names."""
    if not allowed_paths:
        return []
    allowed = GitIgnoreSpec.from_lines(
        pattern.removeprefix(".") if pattern.startswith("./") else pattern for pattern in allowed_paths
    )
    touched = {path for change in changes for path in (change.path, change.old_path) if path}
    return sorted(path for path in touched if not allowed.match_file(path))
