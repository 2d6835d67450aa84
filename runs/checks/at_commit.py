"""Runs a commit's checks in a scratch worktree, reusing earlier passes on the same files."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils import timezone

from runs.checks.run import new_check_run, run_check
from runs.lifecycle.claims import Interrupted
from runs.worktrees.commands.diagnosis import describe_failure, diagnose_output
from runs.worktrees.commands.tool_comparison import tool_problem
from runs.worktrees.scratch import ScratchWorktree, SetupFailed
from works import ledger
from works.evidence.checks import Check, some_names
from works.evidence.results.known_failures import failed_tests, forget_passing, has_only_known_failures, tolerate
from works.models import CheckRun
from works.system import files


@dataclass(frozen=True)
class CommitChecks:
    runs: list[CheckRun]
    # Empty if setup and every check passed.
    problem: str = ""


def check_commit(
    scratch: ScratchWorktree, checks: list[Check], *, where: str, candidate_of: str = "", reuse: bool = True
) -> CommitChecks:
    """Run the checks up to the first failure. `where` describes the commit in the failure message."""
    tree = scratch.project.repository.tree_of(scratch.head)
    records = [new_check_run(scratch, check, tree=tree, candidate_of=candidate_of) for check in checks]
    runs = [record for record in records if reuse and _reuse(scratch, record)]
    remaining = [(check, record) for check, record in zip(checks, records, strict=True) if not record.reused_from]
    if not remaining:
        return CommitChecks(runs)
    try:
        with scratch.prepared():
            for check, record in remaining:
                runs.append(run_check(scratch, check, record))
                if candidate_of and scratch.work and has_only_known_failures(scratch.work, record):
                    with scratch.claim.transaction():
                        tolerate(record, scratch.claim.actor)
                if record.status not in CheckRun.GREEN:
                    break
    except SetupFailed as error:
        return CommitChecks(runs, error.detail)
    last = runs[-1]
    if last.status == CheckRun.Status.CANCELLED:
        raise Interrupted
    if last.status in CheckRun.GREEN:
        if candidate_of and scratch.project.known_failures:
            with scratch.claim.transaction():
                for run in runs:
                    forget_passing(run, scratch.claim.actor)
        return CommitChecks(runs)
    if any(record.reused_from for record in records[: records.index(last)]):
        # The failed check may need the build output of an earlier check that was reused instead of run.
        return check_commit(scratch, checks, where=where, candidate_of=candidate_of, reuse=False)
    output = files.tail(last.log.path, 3000).strip() if last.log else ""
    diagnosis = diagnose_output(last.command, last.log_path)
    tests = f"Failed tests: {some_names(failed)}." if (failed := failed_tests(last)) else ""
    why = " ".join(filter(None, [last.detail, tests, diagnosis.fix if diagnosis and diagnosis.is_sure else ""]))
    return CommitChecks(runs, f"The check {last.name} fails {where}, in a scratch worktree. {why}\n{output}".strip())


def survey(scratch: ScratchWorktree, checks: list[Check]) -> CommitChecks:
    """Run setup and every check, continuing after a check fails."""
    tree, runs = scratch.project.repository.tree_of(scratch.head), []
    try:
        with scratch.prepared():
            if problem := tool_problem(scratch):
                raise SetupFailed(problem)
            for check in checks:
                runs.append(run_check(scratch, check, new_check_run(scratch, check, tree=tree)))
                if runs[-1].status == CheckRun.Status.CANCELLED:
                    raise Interrupted
    except SetupFailed as error:
        return CommitChecks([], error.detail)
    return CommitChecks(runs, "\n\n".join(_explain_failure(run) for run in runs if run.status in CheckRun.RED))


def _explain_failure(run: CheckRun) -> str:
    fix = diagnosis.fix if (diagnosis := diagnose_output(run.command, run.log_path)) else run.detail
    return f"The check {run.name} fails at {run.revision[:12]}. {fix}\n{describe_failure(run.command, run.log_path)}"


def matching_runs(record: CheckRun) -> QuerySet[CheckRun]:
    """The runs, not reused ones, with the same tree, command and fingerprint."""
    equal = {name: getattr(record, name) for name in ("project", "tree", "command", "fingerprint")}
    return CheckRun.objects.filter(**equal, reused_from=None)


def latest_matching_run(record: CheckRun) -> CheckRun | None:
    return matching_runs(record).exclude(status__in=("running", "cancelled")).order_by("created_at").last()


def _reuse(scratch: ScratchWorktree, record: CheckRun) -> bool:
    earlier = latest_matching_run(record)
    if earlier is None or earlier.status != CheckRun.Status.PASSED or earlier.log_pruned:
        return False
    record.reused_from, record.log, record.exit_code = earlier, earlier.log, earlier.exit_code
    record.status, record.results, record.ended_at = earlier.status, earlier.results, timezone.now()
    record.detail = f"Reused: the same files passed it at {earlier.revision[:12]}."
    with scratch.claim.transaction():
        ledger.create(record, scratch.claim.actor, "name", "revision", "status", "reused_from")
    return True
