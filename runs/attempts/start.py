"""Starts an Attempt: plans its launch, stores it with its Handoff, and runs its agent until the conversation ends."""

import subprocess
from contextlib import ExitStack
from dataclasses import asdict, replace

from asgiref.sync import async_to_sync
from django.db.models import Max

from runs.agents.inbox import Inbox
from runs.agents.launch import LaunchContext, LaunchPlan, NotSignedIn, is_lent_in_home, plan_launch
from runs.agents.launch_record import resolve
from runs.attempts.answering import Answering
from runs.attempts.briefing import Briefing
from runs.attempts.conversation import Conversation
from runs.attempts.ending import ConversationResult
from runs.failures import Failure
from runs.logs import bind_log_context
from runs.models import Job
from runs.sandbox.mounts import Confinement
from runs.worktrees.base import JobWorktree
from runs.worktrees.build_folders import VARIABLES, build_folders
from runs.worktrees.commands.metering import WorktreeMeter
from works import ledger
from works.credentials import RecognisingMasker
from works.errors import EnvironmentFault
from works.models import Attempt, Decision, Handoff, Profile
from works.vocabulary import FailureClass


def run_agent(workspace: JobWorktree, attempt: Attempt, profile: Profile) -> ConversationResult:
    """Store the new `attempt` and run it. None of its processes is left when this returns."""
    meter = WorktreeMeter(workspace)
    ending = _converse(workspace, attempt, profile, meter)
    why = meter.conclude()
    with workspace.claim.transaction():
        Attempt.objects.filter(pk=attempt.pk).update(**asdict(meter.usage))
    if why:
        return ConversationResult.failed(
            Failure(FailureClass.ENVIRONMENT, f"The agent was stopped. {why}", "resources")
        )
    return ending


def _converse(workspace: JobWorktree, attempt: Attempt, profile: Profile, meter: WorktreeMeter) -> ConversationResult:
    with ExitStack() as stack:
        plan, problem = None, Failure(FailureClass.ENVIRONMENT, "")
        try:
            plan = plan_launch(profile, _launch_context(workspace, attempt, profile, stack))
        except EnvironmentFault as error:
            problem = replace(problem, detail=error.detail, cause="sign_in" if isinstance(error, NotSignedIn) else "")
        briefing = _open(workspace, attempt, profile, plan)
        bind_log_context(attempt=attempt.id)
        if plan is None:
            return ConversationResult.failed(problem)
        confinement = plan.command.confinement
        workspace.worktree.mark_skip_worktree(
            confinement.blanked, in_copy=confinement.stand_ins[workspace.worktree.git_dir]
        )
        plan = stack.enter_context(plan.config_folder())
        stack.callback(_mask_tokens, workspace, plan)
        connection = stack.enter_context(workspace.connect(plan.command, also=plan.hosts))
        process = stack.enter_context(workspace.spawn(connection.command, (subprocess.PIPE,) * 3, meter))
        stack.callback(plan.finish_refresh)
        conversation = Answering if attempt.question else Conversation
        ending = async_to_sync(conversation(workspace, attempt, plan, connection, briefing).run)(process)
        if plan.loan and (ending.failure or ending.status == Attempt.Status.FINISHED):
            failure = plan.loan.conclude(ending.failure)
            return ConversationResult.failed(failure) if failure and failure != ending.failure else ending
        return ending


def _mask_tokens(workspace: JobWorktree, plan: LaunchPlan) -> None:
    """The agent may have put any token that it has had into the files that are saved next."""
    if plan.loan:
        workspace.masker = RecognisingMasker([*workspace.masker.secrets, *plan.loan.secrets()])


def _launch_context(workspace: JobWorktree, attempt: Attempt, profile: Profile, stack: ExitStack) -> LaunchContext:
    writes = attempt.writes
    artifacts = Confinement(readable=attempt.work.folder.readable_by(attempt.role))
    confinement = stack.enter_context(workspace.confinement(writes=writes)).plus(artifacts)
    # A question's agent must not share HOME with the Work's own if each is lent a sign-in there.
    home = workspace.folder.home if is_lent_in_home(profile) else workspace.agent_home
    return LaunchContext(
        tree=workspace.folder.tree,
        cwd=workspace.cwd,
        home=home,
        config_dir=workspace.folder.agents / f"{attempt.seat_name}-{profile.id}",
        confinement=confinement if writes else confinement.plus(stack.enter_context(build_folders(workspace))),
        variables=workspace.variables | ({} if writes else VARIABLES),
        masker=workspace.masker,
        writes=writes,
        project_env=workspace.project_env,
        work_env=attempt.work.env,
        inbox=Inbox(workspace.folder, workspace.claim.job.id),
        job=workspace.claim.job.id,
    )


def _open(workspace: JobWorktree, attempt: Attempt, profile: Profile, plan: LaunchPlan | None) -> Briefing:
    claim = workspace.claim
    attempt.resolution = resolve(attempt.work, attempt.role, profile, workspace.provider, plan)
    briefing = Briefing(workspace, attempt, profile, plan)
    with claim.on_work() as work:
        previous = None if attempt.question else work.attempts.filter(question="").order_by("number").last()
        attempt.number = (work.attempts.aggregate(last=Max("number"))["last"] or 0) + 1
        ledger.create(attempt, claim.actor, "role", "profile", "binding_revision", "status")
        Job.objects.filter(pk=claim.job.pk).update(attempt=attempt)
        record = Handoff(
            work=work,
            from_role=previous.role if previous else "",
            from_attempt=previous,
            to_role=attempt.role,
            to_attempt=attempt,
            reason=_handoff_reason(previous, attempt),
            artifact=briefing.index(work),
        )
        ledger.create(record, claim.actor, "from_role", "to_role", "reason")
    return briefing


def _handoff_reason(previous: Attempt | None, attempt: Attempt) -> str:
    if previous is None:
        return "question" if attempt.question else "start"
    if previous.is_undone:
        return Decision.Kind.REWIND
    if previous.seat == attempt.seat and previous.binding_revision != attempt.binding_revision:
        return "replacement"
    return previous.outcome if previous.has_delivered else "resume"
