"""Finishes an Attempt whose processes have ended: saves its files, then stores the result in one transaction."""

from dataclasses import dataclass, field

from django.utils import timezone

from runs import limits
from runs.agents import accounts
from runs.agents.sign_ins.store import Store, credentials_of
from runs.approvals import answers
from runs.attempts.close_log import close_log
from runs.attempts.ending import ConversationResult
from runs.attempts.formatting import format_changes
from runs.failures import Failure
from runs.harnesses import HARNESSES
from runs.lifecycle.failover import handle_failure
from runs.lifecycle.next_job import Delay, conclude_job
from runs.models import Approval
from runs.worktrees import checkpoints
from runs.worktrees.workspace import Workspace
from works import ledger
from works.credentials import RecognisingMasker
from works.decisions import decide
from works.errors import AgentBoxError
from works.evidence import artifacts
from works.evidence.allowed_paths import outside_scope, recorded_paths
from works.evidence.artifacts import Kind, Stored
from works.git.changes import changes_between, patch_between
from works.git.merges.conflicts import with_conflict_markers
from works.models import Attempt, Decision, Work
from works.system.full_disk import disk_problem
from works.transitions import Wait, follow_report
from works.vocabulary import FailureClass, Outcome, Reason, Role
from works.workflows.report import Report

_DOCUMENT_OF_ROLE = {Role.PLANNER: Kind.PLAN, Role.REVIEWER: Kind.REVIEW}


@dataclass
class _Saved:
    head: str
    stored: list[Stored] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    # All paths that differ from the base. `files` has only those that this Attempt changed.
    changed_paths: list[str] = field(default_factory=list)
    outside_scope: list[str] = field(default_factory=list)
    unresolved: list[str] = field(default_factory=list)
    # Why some or all of the worktree's changes could not be committed to `head`.
    problem: str = ""
    note: str = ""


def finish_attempt(workspace: Workspace, attempt: Attempt, ending: ConversationResult) -> None:
    attempt.refresh_from_db()
    sign_in = Store.of(attempt.resolution["account"], HARNESSES[attempt.resolution["harness"]].sign_in_files)
    workspace.masker = RecognisingMasker([*workspace.masker.secrets, *credentials_of(sign_in.read())])
    # Past a limit, some of the files that the report is about may have been set aside.
    is_over_limit = ending.failure and ending.failure.cause == "resources"
    report = Report.model_validate(attempt.report) if attempt.report and not is_over_limit else None
    saved = _Saved(attempt.head_before, changed_paths=workspace.work.changed_paths)
    try:
        _save_document(workspace, attempt, report, saved)
        _save_tree(workspace, attempt, saved)
    except (AgentBoxError, OSError) as error:
        if disk_problem():
            # The Job's recovery saves the files once there is space.
            raise
        saved.problem = workspace.masker.data(f"Saving failed, and the files stay in {workspace.folder.tree}. {error}")

    late_report = ending.late_report
    # A report that was made in time counts, even if a stop, a replacement or the worker's death came right after it.
    ending = ConversationResult(Attempt.Status.FINISHED) if report else ending
    failure = ending.failure
    if saved.problem:
        ending = ConversationResult.failed(Failure(FailureClass.ENVIRONMENT, saved.problem))
    activity, trail = close_log(workspace, attempt, ending, notice=saved.note)
    saved.stored += trail

    claim, actor = workspace.claim, workspace.claim.actor
    with claim.on_work() as work:
        if ending.status == Attempt.Status.PARKED:
            answers.keep_open_while_parked(work, attempt, actor)
        else:
            answers.expire(work, work.approvals.all(), actor)
        unanswered = attempt.approvals.filter(status=Approval.Status.EXPIRED).order_by("created_at")
        out_of_scope = report and report.outcome == Outcome.IMPLEMENTED and saved.outside_scope
        ledger.change(
            attempt,
            "ended",
            actor,
            status=ending.status,
            report=attempt.report or late_report,
            outcome=report.outcome if report and not saved.problem else "",
            **ending.failure_fields or {"failure_class": FailureClass.SCOPE if out_of_scope else ""},
            head_after=saved.head,
            activity=activity
            | {"saved_files": saved.files[:100], "unanswered": [approval.title[:300] for approval in unanswered[:10]]},
            ended_at=timezone.now(),
        )
        ledger.change(work, "checkpoint", actor, head_sha=saved.head, changed_paths=saved.changed_paths)
        checkpoints.note_lock_files(work, saved.files, actor)
        for stored in saved.stored:
            artifacts.index(work, stored, actor, attempt=attempt)
        if failure and failure.cause == "quota":
            accounts.cool_down(attempt.resolution["account"], attempt.resolution.get("requested_model"), failure, actor)
        claim.finish(ending.job_status, reason=attempt.failure_detail, result={"attempt": attempt.id})
        conclude_job(work, actor, _apply_result(workspace, work, attempt, ending, report, saved))


def _apply_result(
    workspace: Workspace, work: Work, attempt: Attempt, ending: ConversationResult, report: Report | None, saved: _Saved
) -> Wait | Delay | None:
    actor = workspace.claim.actor
    for text in report.decisions if report else ():
        decide(work, Decision.Kind.DESIGN, text, actor, attempt=attempt)
    if saved.problem:
        return Wait(Reason.ENVIRONMENT, saved.problem)
    binding = work.bindings.get(**attempt.seat)
    # An agent's failure no longer matters once the agent has been replaced.
    if binding.revision != attempt.binding_revision and (report is None or report.outcome == Outcome.FAILED):
        return None
    if attempt.role == Role.REVIEWER and work.review_is_waived:
        return None
    if report and attempt.amendments != work.amendments:
        # The report is about a task that has since been amended, so the Role runs again.
        return None
    if report:
        ledger.change(work, "reported", actor, interruptions=0)
        return follow_report(
            work,
            attempt,
            report,
            actor,
            has_changes=bool(saved.changed_paths),
            outside_scope=saved.outside_scope,
            unresolved=saved.unresolved,
        )
    if ending.status == Attempt.Status.PARKED:
        return answers.pending_wait(work)
    return ending.wait or (handle_failure(work, ending.failure, actor, binding) if ending.failure else None)


def _save_document(workspace: Workspace, attempt: Attempt, report: Report | None, saved: _Saved) -> None:
    if report and (report.body or not attempt.writes):
        delivered = report.outcome not in (Outcome.BLOCKED, Outcome.FAILED)
        kind = _DOCUMENT_OF_ROLE.get(Role(attempt.role), Kind.REPORT) if delivered else Kind.REPORT
        saved.stored.append(artifacts.store(workspace.work, kind, f"{report.body or report.summary}\n".encode()))


def _save_tree(workspace: Workspace, attempt: Attempt, saved: _Saved) -> None:
    work, repository = workspace.work, workspace.project.repository
    if not workspace.worktree.exists():
        # The worktree is recreated before the next Attempt, but a report about lost files must not count.
        if attempt.writes and attempt.report:
            saved.problem = (
                f"The worktree {workspace.folder.tree} was deleted before its files were saved. "
                "Retry to build it again."
            )
        return
    if not attempt.writes:
        if not attempt.resolution["sandbox"]["enforced"]:
            saved.note = checkpoints.undo_changes(workspace, f"the {attempt.role}")
        return

    saved.note = format_changes(workspace)
    saved.head = checkpoints.checkpoint_attempt(workspace, attempt)
    overall = changes_between(repository, work.base_sha, saved.head)
    saved.changed_paths = recorded_paths(overall)
    saved.outside_scope = outside_scope(overall, work.allowed_paths)
    if work.parent and work.parent.allowed_paths:
        saved.outside_scope = sorted({*saved.outside_scope, *outside_scope(overall, work.parent.allowed_paths)})
    saved.unresolved = with_conflict_markers(repository, saved.head, work.conflicts, workspace.folder.tree)
    if saved.head != attempt.head_before:
        saved.files = [change.path for change in changes_between(repository, attempt.head_before, saved.head)]
        saved.stored.append(artifacts.describe_commit(work, saved.head))
        patch = patch_between(repository, attempt.head_before, saved.head, size=limits.PATCH_ARTIFACT_BYTES + 1)
        # A larger patch is not stored, since the commit already holds the change.
        if len(patch) <= limits.PATCH_ARTIFACT_BYTES:
            saved.stored.append(artifacts.store(work, Kind.PATCH, workspace.masker.binary(patch)))

    for path, patch in checkpoints.edited_submodules(workspace, saved.head).items():
        saved.stored.append(artifacts.store(work, Kind.PATCH, workspace.masker.binary(patch)))
        saved.problem += (
            f"The submodule {path} has edits, which this repository's commits cannot hold. They are saved as "
            f"{work.folder.path / saved.stored[-1].locator}. Apply that in the submodule's own repository, then undo "
            "the edits in the worktree, or retry to have the Executor undo them. "
        )
