"""Which checks a Work must pass, and whether it has passed them at its head."""

from typing import Literal

from pydantic import BaseModel

from works.models import CheckRun, Project, Work


class Check(BaseModel):
    name: str
    command: str
    # Empty for a command that is run on demand.
    stage: Literal["work", "integration", "release", ""] = "work"
    heavy: bool = False
    timeout_s: int = 30 * 60
    network: Literal["shared", "none"] = "shared"


MERGE_STAGES = ("work", "integration")
ALL_STAGES = (*MERGE_STAGES, "release")


def declared_checks(owner: Work | Project, stages: tuple[str, ...] = ("work",)) -> list[Check]:
    inherited = owner.project.checks if isinstance(owner, Work) else []
    checks = (Check.model_validate(entry) for entry in [*inherited, *owner.checks])
    return [check for check in checks if check.stage in stages]


def latest_runs(work: Work) -> list[CheckRun]:
    """The newest run of each declared check that has run in the Work's own worktree."""
    runs = (
        work.check_runs.filter(name=check.name, command=check.command, tree="").order_by("created_at").last()
        for check in declared_checks(work)
    )
    return [run for run in runs if run]


def checks_pass_at_head(work: Work) -> bool:
    passed = [run for run in latest_runs(work) if run.status == CheckRun.Status.PASSED and not run.stale]
    return len(passed) == len(declared_checks(work))
