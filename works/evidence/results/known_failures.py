"""The tests that a Project lets fail, until they pass on its target branch again."""

from works import ledger
from works.actor import Actor
from works.evidence.checks import must_fix
from works.evidence.results.junit import results_of
from works.models import CheckRun, Project, Work


def failed_tests(run: CheckRun) -> list[str]:
    """The failed tests of a failed run. Empty after a timeout, since some tests may not have run."""
    results = results_of(run) if run.status == CheckRun.Status.FAILED else None
    return results.failed if results else []


def has_only_known_failures(work: Work, run: CheckRun) -> bool:
    known = Project.objects.get(pk=work.project_id).known_failures.get(run.name, ())
    failed = failed_tests(run) if known and run.name not in must_fix(work) else []
    return bool(failed) and set(failed) <= set(known)


def tolerate(run: CheckRun, actor: Actor) -> None:
    """Mark a failed run as having only known failures, which counts as a pass."""
    detail = "Only tests fail that a person accepted as known failures. Leave them alone."
    ledger.change(run, "tolerated", actor, status=CheckRun.Status.KNOWN_FAILURES, detail=detail)


def add_known(run: CheckRun, actor: Actor) -> None:
    """Accept the run's failed tests. Call in a transaction."""
    project = Project.objects.select_for_update().get(pk=run.project_id)
    names = sorted({*project.known_failures.get(run.name, ()), *failed_tests(run)})
    ledger.change(project, "failures_accepted", actor, known_failures=project.known_failures | {run.name: names})


def forget_passing(run: CheckRun, actor: Actor) -> None:
    """Drop the known failures that passed in a run on the target branch. Call in a transaction."""
    project = Project.objects.select_for_update().get(pk=run.project_id)
    if run.name in project.known_failures and (results := results_of(run)):
        left = [name for name in project.known_failures[run.name] if results.outcomes.get(name) != "passed"]
        known = project.known_failures | {run.name: [] if run.status == CheckRun.Status.PASSED else left}
        ledger.change(project, "failures_passed", actor, known_failures={k: v for k, v in known.items() if v})
