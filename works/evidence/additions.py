"""Finds what a Work adds that does not belong in a repository: secrets, and very many or very large files."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from works.config.secrets import configured_secrets
from works.credentials import credentials_in
from works.evidence.concerns import Found
from works.git.changes import Change, changes_between
from works.git.new_blobs import contents_of, present_in, sizes_of, written_by
from works.models import Concern, Work

MANY_FILES = 1000
HUGE_BYTES = 10 << 20
MAX_NAMED = 10


@dataclass(frozen=True)
class Secret:
    value: str
    kind: str
    blob: str
    line: int


@dataclass(frozen=True)
class Additions:
    concerns: list[Found]
    # The blobs that hold a secret, at the head or in an earlier commit.
    secret_blobs: set[str]
    # What was removed again but is still in an unpushed commit, as a phrase such as "a secret". Else empty.
    left_in_history: str


def scan_additions(work: Work, *, pushed: str = "") -> Additions:
    """Scan the head and each commit since the base. `pushed` is the last of those commits that was pushed."""
    repository, base, head = work.project.repository, work.base_sha, work.head_sha
    changes = [each for each in changes_between(repository, base, head) if _has_new_content(each)]
    at_head = {change.new_blob: change.path for change in changes}
    history = written_by(repository, head, excluding=[base])
    unpushed = written_by(repository, head, excluding=[base, pushed]) if pushed else history
    sizes = sizes_of(repository, list({*at_head, *(blob for _, blob in history)}))

    secrets = _new_secrets(work, {blob: size for blob, size in sizes.items() if size <= HUGE_BYTES})
    kept = [secret for secret in secrets if secret.blob in at_head]
    kept_values = {secret.value for secret in kept}
    removed = {secret.blob for secret in secrets if secret.value not in kept_values}
    published = sorted({path for path, blob in history - unpushed if blob in removed})

    paths = {change.path for change in changes}
    dropped = {path: blob for path, blob in unpushed if path not in paths}
    was_bulky = len(dropped) >= MANY_FILES or any(sizes.get(blob, 0) > HUGE_BYTES for blob in dropped.values())
    was_secret = any(blob in removed for _, blob in unpushed)
    return Additions(
        [*_secret_concerns(kept, at_head), *_pushed_secret_concerns(published), *_bulk_concerns(work, changes, sizes)],
        {secret.blob for secret in secrets},
        "a secret" if was_secret else "very many or very large files" if was_bulky else "",
    )


def _has_new_content(change: Change) -> bool:
    is_only_moved = change.status != "added" and (change.additions, change.deletions) == (0, 0)
    return change.status != "deleted" and not is_only_moved


def _new_secrets(work: Work, sizes: dict[str, int]) -> list[Secret]:
    """The secrets in these blobs, except those that the base already has."""
    repository = work.project.repository
    # A short word among the configured values is a setting, such as "production".
    known = [value for value in configured_secrets(work) if len(value.strip()) >= (16 if value.isalpha() else 8)]
    found = []
    for blob, content in contents_of(repository, sizes):
        text = content.decode(errors="replace")
        kinds = credentials_in(text) | {value: "One of Agent-Box's own secrets" for value in known if value in text}
        found += [Secret(value, kind, blob, text.count("\n", 0, text.find(value)) + 1) for value, kind in kinds.items()]
    old = present_in(repository, work.base_sha, {secret.value for secret in found}) if found else set()
    return [secret for secret in found if secret.value not in old]


def _listed(entries: Iterable[str]) -> str:
    every = list(entries)
    return "; ".join(every[:MAX_NAMED]) + (f"; and {len(every) - MAX_NAMED} more" if every[MAX_NAMED:] else "")


def _secret_concerns(secrets: list[Secret], paths: dict[str, str]) -> Iterator[Found]:
    first_lines: dict[tuple[str, str], int] = {}
    for secret in sorted(secrets, key=lambda secret: (paths[secret.blob], secret.line, secret.kind)):
        first_lines.setdefault((paths[secret.blob], secret.kind), secret.line)
    if first_lines:
        places = _listed(f"{kind} in {path}, line {line}" for (path, kind), line in first_lines.items())
        yield Found(Concern.Kind.SECRET, f"{places}.", sorted({path for path, _ in first_lines}))


def _pushed_secret_concerns(paths: list[str]) -> Iterator[Found]:
    if paths:
        detail = f"A secret was removed again, but a commit that was pushed has it in {_listed(paths)}. Revoke it."
        yield Found(Concern.Kind.SECRET, detail, paths)


def _bulk_concerns(work: Work, changes: list[Change], sizes: dict[str, int]) -> Iterator[Found]:
    added = [change.path for change in changes if change.status == "added"]
    if len(added) >= MANY_FILES:
        folder, count = _fullest_folder(added)
        where = f", {count:,} of them in {folder}" if folder else ""
        yield Found(Concern.Kind.BULK, f"It adds {len(added):,} files{where}.", [folder] if folder else added)
    huge = {
        change.path: sizes[change.new_blob]
        for change in changes
        if sizes.get(change.new_blob, 0) > HUGE_BYTES and not _was_huge(work, change.old_path or change.path)
    }
    if huge:
        named = _listed(f"{path} ({size / (1 << 20):,.0f} MB)" for path, size in huge.items())
        yield Found(Concern.Kind.BULK, f"It adds {named}.", list(huge))


def _was_huge(work: Work, path: str) -> bool:
    return any(size > HUGE_BYTES for size in sizes_of(work.project.repository, [f"{work.base_sha}:{path}"]).values())


def _fullest_folder(paths: list[str]) -> tuple[str, int]:
    """The deepest folder that holds most of the paths, and their number. The folder is "" for the root."""
    counts = Counter(path[: at + 1] for path in paths for at, letter in enumerate(path) if letter == "/")
    most = [folder for folder, count in counts.items() if count > 0.8 * len(paths)]
    folder = max(most, key=len, default="")
    return folder, counts[folder]
