"""Runs one claimed Job to its end, whatever goes wrong on the way."""

import logging
import time
from collections.abc import Callable
from importlib import import_module
from pkgutil import walk_packages
from types import ModuleType

from django.utils import timezone

from runs import jobs
from runs.agents.sign_ins.store import recover_sign_ins
from runs.approvals import answers
from runs.checks.run import close_running_checks
from runs.failures import Failure
from runs.lifecycle.claims import Claim, Fenced, Interrupted
from runs.lifecycle.next_job import conclude_job
from runs.logs import log_context
from runs.models import Job
from runs.sandbox.resources.limits import LimitPassed
from works import ledger
from works.config.capabilities import CapabilityGap
from works.errors import AgentBoxError
from works.masking import Masker, resolved_secrets
from works.models import Attempt
from works.system.database_errors import RETRY_PAUSE_S, outage_message
from works.system.full_disk import disk_problem
from works.transitions import Wait
from works.vocabulary import FailureClass, Reason

log = logging.getLogger(__name__)

# Each kind of Job has a module of its name, with `run` and `recover`.
_MODULES = {each.name.rpartition(".")[2]: each.name for each in walk_packages(jobs.__path__, "runs.jobs.")}
_HANDLERS = {kind: import_module(_MODULES[kind]) for kind in Job.Kind.values}
WORKER_LOST = Failure(FailureClass.INFRASTRUCTURE, "The worker that ran it died or froze.", retryable=True)


def execute(claim: Claim) -> None:
    job = claim.job
    with log_context(job=job.id, work=job.work_id):
        log.info("%s Job %s", job.kind, "inherited" if claim.inherited else "started")
        try:
            _run_or_recover(claim)
        except Fenced:
            log.warning("The Job was taken from this worker, which writes nothing more.")


def _run_or_recover(claim: Claim) -> None:
    handler = _HANDLERS[claim.job.kind]
    try:
        if claim.inherited:
            recover_sign_ins(claim.job.id)
        failure = WORKER_LOST if claim.inherited else _run(handler, claim)
        if failure:
            _retry_through_outages(lambda: handler.recover(claim, failure), claim)
    except Fenced:
        raise
    except Exception as error:
        cause = _classify(error)
        _retry_through_outages(lambda: _abandon(claim, cause), claim)


def _retry_through_outages(step: Callable[[], None], claim: Claim) -> None:
    """Retry `step` through outages and a full disk. If a commit did succeed unnoticed, the next try raises Fenced."""
    while True:
        try:
            if not (outage := disk_problem()):
                claim.verify()
                return step()
        except Exception as error:
            if not (outage := outage_message(error)):
                raise
        log.warning("%s Still waiting.", outage)
        time.sleep(RETRY_PAUSE_S)


def _run(handler: ModuleType, claim: Claim) -> Failure | None:
    try:
        handler.run(claim)
    except Fenced:
        raise
    except Exception as error:
        return _classify(error)
    return None


def _classify(error: Exception) -> Failure:
    clean = Masker(set(resolved_secrets)).data
    if isinstance(error, Interrupted):
        return Failure(FailureClass.INFRASTRUCTURE, "It was interrupted.")
    # Git and other programs each have their own words for a full disk.
    if outage := outage_message(error) or disk_problem():
        return Failure(FailureClass.INFRASTRUCTURE, clean(outage), retryable=True)
    if isinstance(error, LimitPassed):
        return Failure(FailureClass.ENVIRONMENT, clean(error.detail), "resources")
    if isinstance(error, CapabilityGap):
        return Failure.of_gap(error)
    if isinstance(error, AgentBoxError):
        return Failure(FailureClass.ENVIRONMENT, clean(error.detail))
    if isinstance(error, OSError):
        return Failure(FailureClass.ENVIRONMENT, clean(f"{error}. Fix that, then retry."))
    log.exception("Unexpected error")
    return Failure(
        FailureClass.INFRASTRUCTURE, clean(f"Agent-Box itself failed: {error!r}. The worker's log has the details.")
    )


def _abandon(claim: Claim, failure: Failure) -> None:
    """Even recovery failed. Close the records, leave the files as they are, and tell a person."""
    if give_up := getattr(_HANDLERS[claim.job.kind], "give_up", None):
        give_up(claim, failure.detail)
        return
    if claim.job.kind in (Job.Kind.CLEANUP, Job.Kind.PROBE, Job.Kind.INSTALL, Job.Kind.SIGN_IN, Job.Kind.SYNC):
        _HANDLERS[claim.job.kind].recover(claim, Failure(FailureClass.ENVIRONMENT, failure.detail))
        return
    actor, now = claim.actor, timezone.now()
    with claim.on_work() as work:
        for running in work.attempts.filter(status=Attempt.Status.RUNNING, question=""):
            answers.expire(work, running.approvals.all(), actor)
            fields = failure.attempt_fields | {"head_after": work.head_sha}
            ledger.change(running, "ended", actor, status=Attempt.Status.FAILED, ended_at=now, **fields)
        close_running_checks(claim)
        claim.finish(Job.Status.FAILED, reason=failure.detail)
        reason = Reason.CAPABILITY_GAP if failure.gaps else Reason.ENVIRONMENT
        conclude_job(work, actor, Wait(reason, failure.detail, failure.gaps))
