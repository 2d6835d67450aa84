"""The action that accepts the tests that already fail on a Work's base, for the whole Project."""

from django.db import transaction

from runs.lifecycle.next_job import conclude_job, open_job
from runs.lifecycle.steering import lock
from runs.models import Job
from works.actor import Actor
from works.decisions import decide
from works.errors import WrongState
from works.evidence.checks import checks_pass_at_head, runs_at_head, some_names
from works.evidence.results.known_failures import add_known, failed_tests, tolerate
from works.models import CheckRun, Decision, Work
from works.transitions import follow_checks
from works.vocabulary import Reason, Status


def acceptable_runs(work: Work) -> list[CheckRun]:
    """The runs that keep the Work waiting, and whose failed tests are known by name."""
    is_waiting = (work.status, work.reason) == (Status.WAITING, Reason.RED_ON_BASE)
    return [run for run in runs_at_head(work).values() if failed_tests(run)] if is_waiting else []


@transaction.atomic
def accept_failures(*, work: Work, actor: Actor) -> Job | None:
    """Accept the tests that already fail on the base as known, for the whole Project, until they pass again."""
    actor.require_owner("accept failing tests")
    lock(work, actor, to="accept failing tests for")
    runs = acceptable_runs(work)
    if not runs:
        raise WrongState(
            "Only a Work that waits because tests already fail on its base has failures to accept, "
            "and their check must name its JUnit report."
        )
    for run in runs:
        text = f"Accepted as known failures of the check {run.name}, for this Project: {some_names(failed_tests(run))}"
        decide(work, Decision.Kind.WAIVER, text, actor, known_failures=run.name)
        add_known(run, actor)
        tolerate(run, actor)
    if checks_pass_at_head(work):
        conclude_job(work, actor, follow_checks(work, [], actor))
    return open_job(work)
