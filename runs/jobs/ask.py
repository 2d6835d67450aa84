"""Answers a question about a Work, in a scratch worktree at its head, alongside whatever else the Work is doing."""

from contextlib import suppress
from pathlib import Path

from django.utils import timezone

from runs.agents import accounts
from runs.attempts.close_log import close_log
from runs.attempts.ending import ConversationResult
from runs.attempts.start import run_agent
from runs.failures import Failure
from runs.lifecycle.claims import Claim
from runs.worktrees.scratch import ScratchWorktree
from works import ledger
from works.errors import AgentBoxError, EnvironmentFault
from works.evidence import artifacts
from works.models import Attempt, Profile, Work
from works.vocabulary import FailureClass, Role


class AnswerWorktree(ScratchWorktree):
    work: Work

    def __init__(self, claim: Claim) -> None:
        work = Work.objects.select_related("project").get(pk=claim.job.about_work)
        super().__init__(claim, work, work.head_sha)

    @property
    def agent_home(self) -> Path:
        """The Work's own HOME if it still exists, since its agents have left their caches there."""
        return self.work.folder.home if self.work.folder.home.is_dir() else self.folder.home

    def _set_up(self) -> None:
        """Reading needs no dependencies, and a person is waiting."""


def run(claim: Claim) -> None:
    scratch, name = AnswerWorktree(claim), claim.job.arguments["profile"]
    profile, work = Profile.objects.filter(name=name).first(), scratch.work
    if profile is None:
        raise EnvironmentFault(f"The Profile {name} was deleted. Ask another.")
    attempt = Attempt(
        work=work,
        round=work.round,
        role=Role.EXPLORER,
        profile=name,
        binding_revision=0,
        question=claim.job.arguments["text"],
        amendments=work.amendments,
        head_before=work.head_sha,
    )
    with scratch.prepared():
        ending = run_agent(scratch, attempt, profile)
    _finish(scratch, ending)


def recover(claim: Claim, failure: Failure) -> None:
    """Fail without a retry: asking again is one step for the person, and they may no longer be waiting."""
    scratch = AnswerWorktree(claim)
    with suppress(AgentBoxError):
        scratch.discard()
    _finish(scratch, ConversationResult.failed(failure))


def give_up(claim: Claim, why: str) -> None:
    _store(claim, ConversationResult.failed(Failure(FailureClass.ENVIRONMENT, why)), {}, [])


def _finish(scratch: AnswerWorktree, ending: ConversationResult) -> None:
    attempt = Attempt.objects.filter(job=scratch.claim.job).first()
    if ending.wait and not ending.failure:
        ending = ConversationResult.failed(Failure(FailureClass.PROVIDER, "The agent gave no answer."))
    if attempt and attempt.report:
        ending = ConversationResult(Attempt.Status.FINISHED)
    _store(scratch.claim, ending, *(close_log(scratch, attempt, ending) if attempt else ({}, [])))


def _store(
    claim: Claim, ending: ConversationResult, activity: dict[str, object], files: list[artifacts.Stored]
) -> None:
    failure, actor = ending.failure, claim.actor
    with claim.on_work() as work:
        attempt, result = Attempt.objects.filter(job=claim.job).first(), None
        if attempt:
            report = attempt.report or {}
            parts = dict.fromkeys(filter(None, (report.get("summary"), report.get("body"))))
            result = {"attempt": attempt.id, "answer": "\n\n".join(parts) or None}
            ledger.change(
                attempt,
                "ended",
                actor,
                status=ending.status,
                outcome=report.get("outcome", ""),
                head_after=attempt.head_before,
                activity=activity,
                ended_at=timezone.now(),
                **ending.failure_fields,
            )
            for stored in files:
                artifacts.index(work, stored, actor, attempt=attempt)
            if failure and failure.cause == "quota":
                accounts.cool_down(
                    attempt.resolution["account"], attempt.resolution.get("requested_model"), failure, actor
                )
        claim.finish(ending.job_status, reason=failure.detail if failure else "", result=result)
        # Its event log is new, although the Work itself has not changed.
        Work.objects.filter(pk=work.pk).update(swept_at=None)
        ledger.note(work, "answered", actor, new={"job": claim.job.id, "status": ending.job_status})
