"""Runs an Attempt of the Role whose turn it is: resolves its Profile, runs the agent and stores the result."""

from runs.agents import accounts
from runs.agents.launch_record import capability_report
from runs.attempts.ending import ConversationResult
from runs.attempts.finish import finish_attempt
from runs.attempts.start import run_agent
from runs.dispatch import placement
from runs.dispatch.resources import account_slots, resource_of
from runs.failures import Failure
from runs.jobs.early_exit import end_interrupted, fail
from runs.lifecycle.claims import Claim
from runs.lifecycle.profile_choice import choose_before_attempt, may_change
from runs.worktrees import checkpoints
from runs.worktrees.workspace import Workspace
from works.config.capabilities import CapabilityGap
from works.errors import EnvironmentFault
from works.models import Attempt, Binding, Profile
from works.planning.budgets import budget_wait
from works.vocabulary import Capability, FailureClass


def run(claim: Claim) -> None:
    workspace = Workspace(claim)
    if claim.interruption() or not checkpoints.is_ready(workspace):
        return end_interrupted(claim)
    if wait := budget_wait(workspace.work):
        return end_interrupted(claim, wait)
    binding = workspace.work.bindings.get(**workspace.work.seat)
    if may_change(workspace.work, binding):
        with claim.on_work() as current:
            binding.refresh_from_db()
            choose_before_attempt(current, binding, claim.actor)
    profile = Profile.objects.filter(name=binding.profile).first()
    if profile is None:
        raise EnvironmentFault(f"The Profile {binding.profile} was deleted. Replace the {binding.seat_label.lower()}.")
    if account_slots(profile) not in map(resource_of, claim.job.leases.values_list("resource", flat=True)):
        # The Role was rebound after this Job was admitted, and the new account has a limit of its own.
        return end_interrupted(claim)
    if not placement.is_installed_here(placement.agent_of(profile)) and placement.is_elsewhere(profile):
        return end_interrupted(claim)
    if obstacle := _known_obstacle(workspace, binding, profile):
        return fail(claim, obstacle, blamed=binding)

    work = workspace.work
    attempt = Attempt(
        work=work,
        round=work.round,
        **binding.seat,
        profile=profile.name,
        binding_revision=binding.revision,
        supersedes=work.attempts.filter(**binding.seat, question="").order_by("number").last(),
        amendments=work.amendments,
        head_before=work.head_sha,
        budget_id=work.budget_id,
    )
    return finish_attempt(workspace, attempt, run_agent(workspace, attempt, profile))


def recover(claim: Claim, failure: Failure) -> None:
    workspace = Workspace(claim)
    workspace.wait_until_unlocked()
    attempt = workspace.work.attempts.filter(status=Attempt.Status.RUNNING, question="").first()
    if attempt is None:
        return fail(claim, failure)
    return finish_attempt(workspace, attempt, ConversationResult.failed(failure))


def _known_obstacle(workspace: Workspace, binding: Binding, profile: Profile) -> Failure | None:
    """Return a capability gap or a cooldown that would doom the launch, so that no Attempt is spent on it."""
    try:
        report = capability_report(workspace.work, binding.role, profile, workspace.provider)
        report.require(except_for=[Capability.SESSION_RESUME])
    except CapabilityGap as gap:
        return Failure.of_gap(gap)
    if cooldown := accounts.cooldown_for(profile):
        return Failure(FailureClass.PROVIDER, cooldown.detail, "quota")
    return None
