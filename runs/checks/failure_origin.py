"""Finds out whether a failed check is caused by the Work, by its base commit or by this machine."""

from collections.abc import Mapping

from runs.checks.against_base import Compared
from runs.checks.other_commits import runs_on_base
from runs.worktrees.commands.diagnosis import Diagnosis, describe_failure, diagnose_output
from runs.worktrees.workspace import Workspace
from works import ledger
from works.evidence.checks import must_fix, some_names
from works.evidence.results.known_failures import failed_tests, has_only_known_failures, tolerate
from works.models import CheckRun
from works.transitions import Wait
from works.vocabulary import Reason

EXCUSED_NOTE = "That is not this Work's doing, so leave it to a person."


def _diagnose(run: CheckRun) -> Diagnosis | None:
    return diagnose_output(run.command, run.log_path) if run.status in CheckRun.RED else None


def excused_among(workspace: Workspace, failed: list[CheckRun], compared: Mapping[str, Compared]) -> list[CheckRun]:
    """Return the failures that the Executor need not fix, and note that on their records for its Handoff."""
    work = workspace.work
    if work.is_direct_edit or not failed:
        return []
    meant = must_fix(work)
    insisted = work.decisions.filter(data__has_key="fixes").values_list("data__fixes", flat=True)
    failed = [run for run in failed if not any(run.name in names for names in insisted)]
    names = {
        run.name
        for run in failed
        if (diagnosis := _diagnose(run)) and (diagnosis.is_transient or (diagnosis.is_sure and run.name in meant))
    }
    names |= _failing_on_base(workspace, [run for run in failed if run.name not in meant | names], compared)
    excused = [run for run in failed if run.name in names]
    with workspace.claim.transaction():
        for run in excused:
            detail = f"{run.detail.removesuffix(EXCUSED_NOTE).strip()} {EXCUSED_NOTE}".strip()
            ledger.change(run, "excused", workspace.claim.actor, detail=detail)
    return excused


def _failing_on_base(workspace: Workspace, failed: list[CheckRun], compared: Mapping[str, Compared]) -> set[str]:
    """The checks that also fail on the base, and have no newly failing test at the head."""
    diagnoses = {run.command: _diagnose(run) for run in failed}
    names = [run.name for run in failed if run.name not in compared or not compared[run.name].has_new_failure]
    on_base = runs_on_base(workspace, names, lambda known: _diagnose(known) == diagnoses[known.command])
    return {name for name, run in on_base.items() if run.status != CheckRun.Status.PASSED}


def without_known(workspace: Workspace, failed: list[CheckRun], compared: Mapping[str, Compared]) -> list[CheckRun]:
    """Mark the runs whose failed tests are all known failures that the base has too. Returns the other failed runs."""
    for run in failed:
        fails_as_on_base = run.name in compared and not compared[run.name].has_new_failure
        if fails_as_on_base and has_only_known_failures(workspace.work, run):
            with workspace.claim.transaction():
                tolerate(run, workspace.claim.actor)
    return [run for run in failed if run.status in CheckRun.RED]


def wait_for_excused(excused: list[CheckRun], base_sha: str) -> Wait:
    paragraphs, reason = [], Reason.RED_ON_BASE
    for run in excused:
        why = f"already fails on the base, {base_sha[:12]}."
        if (diagnosis := _diagnose(run)) and diagnosis.is_sure:
            why, reason = f"cannot pass on this machine. {diagnosis.fix}", Reason.ENVIRONMENT
        elif diagnosis:
            why += f" A likely cause: {diagnosis.fix}"
        if tests := failed_tests(run):
            why += f" Its failed tests: {some_names(tests)}"
        paragraphs.append(f"The check {run.name} {why}\n{describe_failure(run.command, run.log_path)}")
    accept = "accept those tests as known, " if reason == Reason.RED_ON_BASE and any(map(failed_tests, excused)) else ""
    ways = f"Fix that and retry, {accept}waive the check, or send it to the Executor."
    return Wait(reason, "\n\n".join([*paragraphs, ways]))
