"""The main actions on a Work: create, start, stop, send a message, accept and merge."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction

from runs.actions.relations.choice import choose_candidate
from runs.actions.relations.dependencies import supersede
from runs.actions.relations.splits import start_tasks
from runs.lifecycle.next_job import (
    open_job,
    pause,
    queue_cleanup,
    queue_integration,
    queue_job,
    queue_next_job,
    set_status,
    wait_for_person,
    withdraw_job,
)
from runs.lifecycle.profile_choice import end_quota_wait
from runs.lifecycle.steering import cancel, deliver, is_busy, lock, lock_for_merge, resume
from runs.models import Job
from works import ledger
from works.actor import Actor
from works.config.secrets import masker_for
from works.decisions import accept_concerns, decide, undelivered_messages
from works.errors import Invalid, WrongState
from works.evidence import artifacts
from works.evidence.attachments import Attachment, attach
from works.evidence.flags import planner_questions
from works.handoff.state import current_plan
from works.models import Decision, Work
from works.planning.budgets import budget_wait
from works.planning.create import draft_work
from works.planning.dependencies import set_dependencies
from works.planning.relatives import as_task_of
from works.planning.splits import open_tasks
from works.transitions import Wait, follow
from works.vocabulary import Intent, Outcome, Phase, Reason, Role, Status
from works.workflows.report import ReviewFinding


@transaction.atomic
def create_work(
    *,
    actor: Actor,
    start: bool = True,
    depends_on: Sequence[Work] = (),
    supersedes: Work | None = None,
    attachments: Sequence[Attachment] = (),
    **request: Any,
) -> Work:
    if supersedes and supersedes.parent:
        request |= as_task_of(supersedes.parent)
    work = draft_work(actor=actor, **request)
    attach(work, attachments, actor)
    set_dependencies(work, depends_on, actor)
    if supersedes:
        supersede(work=supersedes, by=work, actor=actor, field="supersedes")
    if start:
        queue_next_job(work, actor)
    return work


@transaction.atomic
def start_work(*, work: Work, actor: Actor) -> Job | None:
    """Start a draft, or resume a Work that is stopped or waiting."""
    lock(work, actor, to="start")
    _start_stopped_tasks(work, actor)
    if work.intent == Intent.STOP:
        job = open_job(work)
        must_still_end = work.pending_rewind and job and job.kind != Job.Kind.REWIND
        ledger.change(work, "resumed", actor, intent=Intent.REWIND if must_still_end else "")
        return job
    if work.status == Status.WAITING and work.reason != Reason.APPROVAL:
        return retry_work(work=work, actor=actor)
    if work.status not in (Status.DRAFT, Status.STOPPED):
        raise WrongState("This Work has started already.")
    if work.paused_wait and not undelivered_messages(work).exists():
        wait_for_person(work, Wait(**work.paused_wait), actor)
        return None
    return resume(work, actor)


def _start_stopped_tasks(work: Work, actor: Actor) -> None:
    for task in open_tasks(work) if work.status == Status.STOPPED else ():
        if task.status == Status.STOPPED or task.intent == Intent.STOP:
            start_work(work=task, actor=actor)


@transaction.atomic
def stop_work(*, work: Work, actor: Actor) -> Job | None:
    """Pause the Work, and the tasks of a split. A running Attempt or check is ended, and the files are saved."""
    lock(work, actor, to="stop")
    if work.status == Status.DRAFT:
        raise WrongState("This Work has not started.")
    for task in open_tasks(work):
        if task.status not in (Status.DRAFT, Status.COMPLETED) and task.intent != Intent.CANCEL:
            stop_work(work=task, actor=actor)
    if is_busy(work):
        ledger.change(work, "stopping", actor, intent=Intent.STOP)
        return open_job(work)
    if work.status != Status.STOPPED:
        if work.in_queue:
            withdraw_job(work, actor)
        pause(work, actor, Wait(work.reason, work.reason_detail))
    return None


@transaction.atomic
def cancel_work(*, work: Work, actor: Actor) -> Job | None:
    """End the Work permanently and remove its worktree. Its branch and records are kept."""
    lock(work, actor, to="cancel")
    return cancel(work, actor)


@transaction.atomic
def retry_work(*, work: Work, actor: Actor) -> Job | None:
    """Run the current phase of a stopped or waiting Work again, allowing one more round if needed."""
    lock(work, actor, to="retry")
    if is_busy(work) or (work.status not in (Status.WAITING, Status.STOPPED) and work.reason != Reason.BACKOFF):
        raise WrongState(f"Only a Work that is stopped or has failed can be retried. This one is {work.status}.")
    _start_stopped_tasks(work, actor)
    if work.awaits_quota:
        end_quota_wait(work, actor)
    after = f" after: {Reason(work.reason).label}" if work.reason else ""
    if work.reason == Reason.BUDGET and work.budget_id:
        actor.require_owner("take a Work out of its budget")
        ledger.change(work, "budget_lifted", actor, budget=None)
    if work.reason == Reason.BUDGET and (wait := budget_wait(work)):
        raise WrongState(f"{wait.detail} A retry raises no limit.", code="budget")
    if work.reason == Reason.RED_ON_BASE and work.base == work.target_branch:
        # The check may have been fixed on the target branch since.
        ledger.change(work, "retried", actor, merging_target=True)
    decide(work, Decision.Kind.RETRY, f"Retried the {work.phase} phase{after}.", actor)
    return resume(work, actor)


@transaction.atomic
def send_findings(*, work: Work, findings: list[dict[str, Any]], text: str = "", actor: Actor) -> Job | None:
    """Send comments on lines of the diff to the Executor. They stay open findings until it has answered them."""
    listed = "\n".join(f"- {ReviewFinding(**finding)}" for finding in findings)
    message = f"{text}\n\nComments on the changes:\n{listed}".strip()
    return send_message(work=work, text=message, findings=masker_for(work).data(findings), actor=actor)


@transaction.atomic
def send_message(
    *, work: Work, text: str, attachments: Sequence[Attachment] = (), actor: Actor, **data: Any
) -> Job | None:
    """Send the agent an instruction or an answer. This reopens a completed Work that is not merged."""
    lock(work, actor, to="send a message to", also_when_completed=True)
    if work.is_direct_edit:
        raise WrongState("A direct edit has no agent to read a message. Edit its files instead.")
    if attached := attach(work, attachments, actor):
        data["attachments"] = [artifact.id for artifact in attached]
    if work.role == Role.REVIEWER and work.reason == Reason.QUESTION:
        data["answers"] = Role.REVIEWER
    decide(work, Decision.Kind.MESSAGE, text, actor, **data)
    return deliver(work, actor)


@transaction.atomic
def accept_result(
    *, work: Work, plan: str = "", answers: str = "", tasks: Sequence[Mapping[str, Any]] | None = None, actor: Actor
) -> Job | None:
    """Accept the plan and any tasks, as they are or edited and with `answers`, or accept that nothing had to change."""
    actor.require_owner("accept a plan or a result")
    lock(work, actor, to="accept")
    if tasks is not None and not (work.is_split and work.reason == Reason.PLAN_APPROVAL):
        raise Invalid("tasks", "Only a split whose plan waits to be accepted takes tasks.")
    if work.reason == Reason.PLAN_APPROVAL:
        plan = "" if plan.strip() == (current_plan(work) or "").strip() else plan
        if plan:
            artifacts.index(
                work, artifacts.store(work, artifacts.Kind.PLAN, masker_for(work).text(plan).encode()), actor
            )
        if plan or not work.is_split:
            decide(work, Decision.Kind.ACCEPTANCE, f"{'Edited and accepted' if plan else 'Accepted'} the plan.", actor)
        if answers.strip():
            asked = [f"{number}. {text}" for number, text in enumerate(planner_questions(work), 1)]
            text = "\n".join(["The Planner asked:", *asked, "", f"My answers:\n{answers}"]) if asked else answers
            decide(work, Decision.Kind.MESSAGE, text, actor, answers=Role.PLANNER)
        if work.is_split:
            start_tasks(work, tasks, actor)
        follow(work, Outcome.PLANNED, actor)
    elif work.reason == Reason.NO_CHANGES:
        decide(work, Decision.Kind.ACCEPTANCE, "Accepted that nothing had to change.", actor)
        ledger.change(
            work, "moved", actor, phase=Phase.CHECKS, accepted_sha=work.attempts.steps().latest("number").head_after
        )
    else:
        raise WrongState("This Work has no plan and no empty result that waits to be accepted.")
    return resume(work, actor)


@transaction.atomic
def accept_gap(*, work: Work, capabilities: list[str], for_project: bool = False, actor: Actor) -> Job | None:
    """Let the Work, or with `for_project` its whole Project, continue without the named required capabilities."""
    actor.require_owner("accept a capability gap")
    lock(work, actor, to="accept a gap for", also_when_completed=True)
    holder = work.project if for_project else work
    ledger.change(holder, "gap_accepted", actor, accepted_gaps=sorted({*holder.accepted_gaps, *capabilities}))
    text = f"Accepted going without {', '.join(capabilities)}, for this {'Project' if for_project else 'Work'}."
    decide(work, Decision.Kind.ACCEPTED_GAP, text, actor, capabilities=capabilities)
    if work.reason != Reason.CAPABILITY_GAP:
        return None
    if remaining := [name for name in work.gaps if name not in work.all_accepted_gaps]:
        set_status(work, Status.WAITING, actor, reason=work.reason, detail=work.reason_detail, gaps=remaining)
        return None
    return resume(work, actor)


@transaction.atomic
def integrate_work(*, work: Work, head_sha: str = "", message: str | None = None, actor: Actor) -> Job | None:
    """Authorise merging the Work's head into its target branch. With `head_sha`, refuse if the head has moved."""
    actor.require_owner("merge")
    lock_for_merge(work, actor, to="merge", head_sha=head_sha)
    job = open_job(work)
    if job and job.kind == Job.Kind.CHECKPOINT:
        raise WrongState("Edits in its worktree are being saved. Try again in a moment.")
    if job and job.kind == Job.Kind.CLEANUP:
        raise WrongState("Its worktree is being removed. Try again in a moment.")
    if message is not None and not job:
        ledger.change(work, "merge_message", actor, merge_message=masker_for(work).text(message))
    if not job:
        choose_candidate(work, actor)
        accept_concerns(work, work.open_concerns, actor)
    return job or queue_integration(work, actor, authorised_by=actor.name)


@transaction.atomic
def request_checkpoint(*, work: Work, actor: Actor) -> Job | None:
    """Commit edits made by hand in the Work's worktree. A completed Work is then checked again."""
    lock(work, actor, to="save edits of", also_when_completed=True)
    if not work.writes or not work.worktree_path:
        raise WrongState("This Work has no worktree to edit.")
    if open_job(work):
        raise WrongState("This Work is using its worktree. Its next step saves any edits, or stop it first.")
    return queue_job(Job.Kind.CHECKPOINT, actor, work=work)


@transaction.atomic
def request_cleanup(*, work: Work, save: bool = False, actor: Actor) -> Job | None:
    """Remove the Work's worktree and keep its branch. With `save`, commit any uncommitted files first."""
    work.refresh_from_db(from_queryset=Work.objects.select_for_update())
    if (job := open_job(work)) and job.kind == Job.Kind.INTEGRATE:
        raise WrongState("This Work is being merged, and is cleaned up after that.")
    if is_busy(work) or work.in_queue or (job and job.kind == Job.Kind.CHECKPOINT):
        raise WrongState("This Work is using its worktree. Stop it first.")
    return queue_cleanup(work, actor, save=save) if work.worktree_path else None
