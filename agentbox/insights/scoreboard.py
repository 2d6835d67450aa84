"""Reads Works for the scoreboard, in a fixed number of queries."""

from django.db.models import QuerySet

from agentbox.insights.fate import fate_of
from agentbox.insights.period import Period
from agentbox.insights.scoring import ExecutorAttempt, Score, WorkFacts, scores_of
from works.models import Attempt, Concern, Decision, Profile, Work
from works.models.history import FAILOVERS
from works.system.lookups import besides
from works.vocabulary import Role, Status


def scoreboard_in(period: Period) -> list[Score]:
    """Scores the Works that were created in the period."""
    return scoreboard_of(Work.objects.filter(period.covers(), period.in_project()))


def scoreboard_of(works: QuerySet[Work]) -> list[Score]:
    """Each of the user's Profiles has a row, also one that took part in none of the Works."""
    facts_by_work, undone = {}, {}
    columns = ("pk", "status", "round", "comparison", "comparison__chosen", "undone_attempts")
    for key, status, round_, comparison, chosen, numbers, fate in works.values_list(*columns, fate_of()):
        facts_by_work[key] = WorkFacts(
            fate, status == Status.COMPLETED, round_, chosen and comparison, is_chosen=chosen == key
        )
        undone[key] = numbers
    keys = works.values("pk")

    # A Work that was created since the first query has no facts.
    attempts = Attempt.objects.filter(work__in=keys, question="").order_by("work", "number")
    for key, number, role, *values in attempts.values_list(
        "work", "number", "role", *ExecutorAttempt._fields[:-1]
    ).iterator():
        if facts := facts_by_work.get(key):
            facts.profiles.add(values[0])
            if role == Role.EXECUTOR:
                facts.attempts.append(ExecutorAttempt._make([*values, number in undone[key]]))
    # A criterion that was not judged is the Reviewer's fault.
    concerns = Concern.objects.filter(work__in=keys, inherited=False, withdrawn=False).exclude(
        kind=Concern.Kind.NOT_JUDGED
    )
    for key, at in concerns.values_list("work", "created_at"):
        if facts := facts_by_work.get(key):
            facts.concerns_at.append(at)
    for key, data in Decision.objects.filter(besides(FAILOVERS), work__in=keys).values_list("work", "data"):
        if facts := facts_by_work.get(key):
            facts.failed_over.add(data["previous"])
    return scores_of(facts_by_work.values(), Profile.objects.filter(for_demo=False).values_list("name", flat=True))
