"""Which checks a Work must pass, and whether it has passed them at its head."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import BaseModel

from works.evidence.allowed_paths import MAX_RECORDED_PATHS, path_matcher
from works.models import CheckRun, Project, Work

STAGES = {"work": "After each change", "integration": "Before a merge", "release": "Before a release"}
NETWORKS = {"shared": "This machine's", "none": "None"}


@dataclass(frozen=True)
class Setting:
    """How a person sets one field of a check. The API's serializer and the page's form are both built from these."""

    label: str
    help_text: str = ""
    # The largest number, or the most characters, that is accepted.
    limit: int = 0
    choices: dict[str, str] | None = None
    is_seconds: bool = False


class Check(BaseModel):
    name: Annotated[str, Setting("Name", limit=100)]
    command: Annotated[str, Setting("Command", "It runs in the sandbox, with bash.", limit=30_000)]
    paths: Annotated[
        list[str], Setting("Only when these change", "Patterns as in .gitignore. With none, it always runs.")
    ] = []
    # Empty for a command that is run on demand.
    stage: Annotated[str, Setting("Runs", choices=STAGES)] = "work"
    network: Annotated[str, Setting("Network", choices=NETWORKS)] = "shared"
    timeout_s: Annotated[int, Setting("Time limit", limit=365 * 24 * 3600, is_seconds=True)] = 30 * 60
    retries: Annotated[int, Setting("Retries", "A failure that then passes is flaky.", limit=10)] = 0
    junit: Annotated[
        str, Setting("JUnit report", "The XML that it writes, such as junit.xml or reports/*.xml.", limit=500)
    ] = ""
    heavy: Annotated[bool, Setting("It is heavy, so let it wait for other heavy checks")] = False


MERGE_STAGES = ("work", "integration")
ALL_STAGES = (*MERGE_STAGES, "release")


def declared_checks(owner: Work | Project, stages: tuple[str, ...] = ("work",)) -> list[Check]:
    inherited = owner.project.checks if isinstance(owner, Work) else []
    checks = (Check.model_validate(entry) for entry in [*inherited, *owner.checks])
    return [check for check in checks if check.stage in stages]


def why_skipped(work: Work, check: Check) -> str:
    if check.name in work.waived_checks:
        return "waived"
    # If the base is not the target, the merge brings in more than the Work's own changed paths.
    paths_are_complete = len(work.changed_paths) < MAX_RECORDED_PATHS and work.base == work.target_branch
    if not check.paths or not paths_are_complete or _mentions(work, check):
        return ""
    return "" if any(map(path_matcher(check.paths), work.changed_paths)) else "not affected"


def due_checks(work: Work, stages: tuple[str, ...] = ("work",)) -> list[Check]:
    return [check for check in declared_checks(work, stages) if not why_skipped(work, check)]


def examined_checks(work: Work) -> list[Check]:
    """The checks that also run on other commits, such as the base. Not heavy merge checks, which have no slot then."""
    return [*due_checks(work), *(check for check in due_checks(work, ("integration",)) if not check.heavy)]


def report_paths(owner: Work | Project) -> set[str]:
    """Where the checks write their JUnit reports, from the repository's root."""
    subpath = (owner.project if isinstance(owner, Work) else owner).subpath
    return {str(PurePosixPath(subpath, check.junit)) for check in declared_checks(owner, ALL_STAGES) if check.junit}


def some_names(names: Sequence[str], limit: int = 5) -> str:
    """The first names, and how many more there are."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if names[limit:] else "")


def _mentions(work: Work, check: Check) -> bool:
    """Whether the Work lists the check in `fixes`, or its task says `"NAME"`, `NAME check` or `check NAME`."""
    name = re.escape(check.name)
    named = re.compile(rf"""["“'`]{name}["”'`]|(?<![\w-]){name} check\b|\bcheck {name}(?![\w-])""", re.IGNORECASE)
    return check.name in work.fixes or any(map(named.search, (work.objective, *work.criteria)))


def must_fix(work: Work) -> set[str]:
    """The checks that the Work is meant to make pass, even if they already fail on its base."""
    named = {check.name for check in declared_checks(work, MERGE_STAGES) if _mentions(work, check)}
    return named | {entry["name"] for entry in work.checks}


def latest_runs(work: Work) -> list[CheckRun]:
    """The newest run of each declared check that has run in the Work's own worktree."""
    own = work.check_runs.filter(tree="").order_by("created_at")
    if work.undone_attempts:
        # A result for a commit that a rewind dropped says nothing about the files as they are.
        own = own.filter(revision__in=[work.head_sha, *work.attempts.steps().values_list("head_after", flat=True)])
    runs = (own.filter(name=check.name, command=check.command).last() for check in declared_checks(work))
    return [run for run in runs if run]


def runs_at_head(work: Work) -> dict[str, CheckRun]:
    """The latest run of each due check, by name, if it ran at the Work's head."""
    due = {check.name for check in due_checks(work)}
    return {run.name: run for run in latest_runs(work) if run.name in due and not run.stale}


def failing_at_head(work: Work) -> list[str]:
    return [name for name, run in runs_at_head(work).items() if run.status in CheckRun.RED]


def passing_at_head(work: Work) -> list[str]:
    """Leaves out a check that has known failures."""
    return [name for name, run in runs_at_head(work).items() if run.status == CheckRun.Status.PASSED]


def checks_pass_at_head(work: Work) -> bool:
    return sum(run.status in CheckRun.GREEN for run in runs_at_head(work).values()) == len(due_checks(work))
