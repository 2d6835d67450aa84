"""Gets the results of a Work's checks on another commit, such as its base. Each runs once for the same files."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from runs.checks.at_commit import latest_matching_run, matching_runs
from runs.checks.run import begin_check, new_check_run, run_check
from runs.lifecycle.claims import Interrupted
from runs.models import Job
from runs.sandbox.resources.limits import LimitPassed
from runs.worktrees.commands.run_command import POLL_S
from runs.worktrees.scratch import ScratchWorktree, SetupFailed
from runs.worktrees.workspace import Workspace
from works.evidence.checks import Check, examined_checks
from works.evidence.results.known_failures import forget_passing
from works.models import CheckRun, Decision, Work

Usable = Callable[[CheckRun], bool]


def runs_on_base(workspace: Workspace, names: Collection[str], usable: Usable = bool) -> dict[str, CheckRun]:
    """The base's runs of these checks, by name. Empty if setup fails or a limit is passed: nothing is known then."""
    work = workspace.work
    with suppress(SetupFailed, LimitPassed):
        runs = runs_on(workspace, work.base_sha, names, usable=usable)
        if runs and work.project.known_failures and work.base_sha == work.project.tip:
            with workspace.claim.transaction():
                for run in runs.values():
                    forget_passing(run, workspace.claim.actor)
        return runs
    return {}


def runs_on(
    workspace: Workspace, sha: str, names: Collection[str], *, purpose: str = "", usable: Usable = bool
) -> dict[str, CheckRun]:
    """Run these checks on `sha` in a scratch worktree, unless an earlier run is `usable`. Raises SetupFailed."""
    if not names:
        return {}
    work, checks = workspace.work, examined_checks(workspace.work)
    scratch = ScratchWorktree(workspace.claim, work, sha, trusted=work.base_sha)
    tree = work.project.repository.tree_of(sha)
    records = [new_check_run(scratch, check, tree=tree) for check in checks]
    runs: dict[str, CheckRun] = {}

    def needed() -> list[tuple[Check, CheckRun]]:
        """The checks up to the last that has no result yet, since a check may need the build output of earlier ones."""
        count = 0
        for position, record in enumerate(records):
            if record.name in names and (known := _earlier_run(work, record, position, usable)):
                runs[record.name] = known
            elif record.name in names:
                count = position + 1
        return list(zip(checks[:count], records, strict=False))

    def wait_for_others() -> bool:
        """Wait while another Job runs what is needed, and return whether anything is needed then."""
        while (wanted := needed()) and _is_running_elsewhere(wanted):
            if workspace.claim.interruption():
                raise Interrupted
            time.sleep(POLL_S)
        return bool(wanted)

    for record in records:
        # A result on the base belongs to the Project, not to this Work.
        record.work, record.purpose = work if purpose else None, purpose
    if not wait_for_others():
        return runs
    with scratch.prepared():
        while wait_for_others():
            # In one transaction, so that of two Jobs that finish setup together, only one begins.
            with workspace.claim.transaction():
                if not (wanted := needed()) or _is_running_elsewhere(wanted):
                    continue
                begin_check(scratch, records[0])
            for check, record in wanted:
                if run_check(scratch, check, record).status == CheckRun.Status.CANCELLED:
                    raise Interrupted
            return runs | {record.name: record for _, record in wanted if record.name in names}
    return runs


def _is_running_elsewhere(wanted: list[tuple[Check, CheckRun]]) -> bool:
    """A run that is past its time limit doesn't count, since its worker may be frozen."""
    live = Job.objects.filter(status=Job.Status.RUNNING).exclude(pk=wanted[0][1].job_id).values("pk")
    return any(
        matching_runs(record)
        .filter(status=CheckRun.Status.RUNNING, job_id__in=live)
        .filter(created_at__gt=timezone.now() - timedelta(seconds=check.timeout_s))
        .exists()
        for check, record in wanted
    )


def _earlier_run(work: Work, wanted: CheckRun, position: int, usable: Usable) -> CheckRun | None:
    """Return a run to reuse. A failed run qualifies only if the earlier checks ran too, and nobody retried since."""
    known = latest_matching_run(wanted)
    if known is None or known.job_id == wanted.job_id:
        return known
    if not usable(known) or (known.results and known.results.pruned):
        return None
    retried = work.decisions.filter(kind=Decision.Kind.RETRY, created_at__gt=known.created_at).exists()
    ran_before = CheckRun.objects.filter(job_id=known.job_id, tree=known.tree, created_at__lt=known.created_at)
    return None if known.status != CheckRun.Status.PASSED and (retried or ran_before.count() < position) else known
