from datetime import UTC, datetime, timedelta

import pytest

from agentbox.insights.advice import recommend
from agentbox.insights.scoring import ExecutorAttempt, Median, Score, Share, WorkFacts, scores_of

START = datetime(2027, 1, 1, tzinfo=UTC)
SHARES = ("went_well", "merged", "first_round", "concerns", "failovers")


def story(fate, *turns, status="completed", concern_after=None, **fields):
    """A turn is "profile round ending". The ending is an outcome, a failure's cause, `undone` or `none`."""
    made = []
    for number, turn in enumerate(turns):
        profile, round_, ending = turn.split()
        outcome = {"done": "implemented", "undone": "implemented", "failed": "failed"}.get(ending, "")
        cause = "" if outcome or ending == "none" else ending
        usage = {"cost": 1.5, "currency": "USD"} if outcome else None
        at = START + timedelta(hours=number)
        made.append(ExecutorAttempt(profile, at, int(round_), outcome, cause, usage, 60, is_undone=ending == "undone"))
    concerns = [] if concern_after is None else [made[concern_after].created_at + timedelta(minutes=5)]
    fields = {"round": made[-1].round} | fields
    return WorkFacts(fate, status == "completed", attempts=made, concerns_at=concerns, **fields)


def shares(*stories):
    return {
        score.profile: " ".join(f"{getattr(score, name).count}/{getattr(score, name).of}" for name in SHARES)
        for score in scores_of(stories)
    }


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        (story("merged", "a 1 done"), {"a": "1/1 1/1 1/1 0/1 0/1"}),
        (story("merged", "a 1 done", "a 2 done"), {"a": "1/1 1/1 0/1 0/1 0/1"}),
        (story("merged", "a 1 undone", "a 1 done"), {"a": "1/1 1/1 0/1 0/1 0/1"}),
        (story("open", "a 1 done"), {"a": "1/1 0/0 1/1 0/1 0/1"}),
        (story("dropped", "a 1 done"), {"a": "0/1 0/1 1/1 0/1 0/1"}),
        (story("merged", "a 1 done", concern_after=0), {"a": "0/1 1/1 1/1 1/1 0/1"}),
        (story("open", "a 1 none", status="running"), {"a": "0/0 0/0 0/0 0/0 0/1"}),
        (story("dropped", "a 1 none", status="cancelled"), {"a": "0/0 0/0 0/0 0/0 0/1"}),
        (story("open", "a 1 done", status="queued", round=2), {"a": "0/0 0/0 0/1 0/1 0/1"}),
        (story("open", "a 1 failed", status="waiting"), {"a": "0/1 0/0 0/1 0/0 0/1"}),
        (story("merged", "a 1 quota", "a 1 done"), {"a": "1/1 1/1 1/1 0/1 0/1"}),
        (
            story("merged", "a 1 quota", "b 1 done", failed_over={"a"}),
            {"a": "0/0 0/0 0/0 0/0 1/1", "b": "1/1 1/1 1/1 0/1 0/1"},
        ),
        (
            story("merged", "a 1 done", "a 2 quota", "b 2 done", failed_over={"a"}),
            {"a": "0/0 0/0 0/1 0/1 1/1", "b": "1/1 1/1 1/1 0/1 0/1"},
        ),
        (
            story("merged", "a 1 stuck", "b 1 done", failed_over={"a"}),
            {"a": "0/1 0/1 0/1 0/0 1/1", "b": "1/1 1/1 1/1 0/1 0/1"},
        ),
        (
            story("merged", "a 1 done", "a 2 done", "b 3 done", concern_after=1),
            {"a": "0/1 0/1 0/1 1/1 0/1", "b": "1/1 1/1 1/1 0/1 0/1"},
        ),
        (
            story("merged", "a 1 done", "b 2 undone", round=1),
            {"a": "1/1 1/1 1/1 0/1 0/1", "b": "0/1 0/1 0/1 0/1 0/1"},
        ),
    ],
)
def test_a_work_counts_for_each_executor_by_what_that_one_did(work, expected):
    assert shares(work) == expected


def test_a_comparison_counts_once_and_a_median_only_what_is_known():
    works = [
        story("merged", "a 1 done", "a 2 done", comparison="one", is_chosen=True),
        story("dropped", "a 1 none", comparison="one", status="cancelled"),
        story("dropped", "b 1 done", comparison="one", status="cancelled"),
        story("merged", "a 1 quota", "a 1 done"),
    ]

    a, b, unused = scores_of(works, ["unused"])

    assert (a.comparisons_won, b.comparisons_won) == (Share(1, 1), Share(0, 1))
    assert (a.rounds.value, a.median_minutes.values, a.median_cost_usd.values) == (1.5, [2, 2], [3])
    assert (unused.works, unused.merged.value, unused.median_cost_usd.value) == (0, None, None)


def score(profile, well, of, first=None, cost=None):
    at_once = Share(well if first is None else first, of)
    return Score(profile, of, Share(well, of), first_round=at_once, median_cost_usd=Median([cost] if cost else []))


@pytest.mark.parametrize(
    ("scores", "chosen", "reason"),
    [
        ([], None, "too little to go on"),
        ([score("a", 4, 4)], None, "no agent has 5 results"),
        ([score("a", 2, 6), score("b", 4, 4)], None, "2 of 6 for a"),
        ([score("a", 4, 6), score("b", 4, 4)], "a", "too little to go on for b"),
        ([score("lucky", 5, 5), score("steady", 57, 60)], "steady", "For lucky, 5 of 5 went well, which is less"),
        ([score("a", 19, 20, 8, cost=1), score("b", 19, 20, 18, cost=9)], "b", "only 8 of 20 passed"),
        ([score("a", 20, 20, cost=4), score("b", 20, 20, cost=0.5)], "b", "$4.00 against $0.50"),
        ([score("a", 20, 20), score("b", 20, 20, cost=9)], "b", "a did about as well."),
    ],
)
def test_the_advice_names_the_best_or_says_why_not(scores, chosen, reason):
    advice = recommend(scores, "lately")

    assert (advice.profile, reason in " ".join(advice.reasons)) == (chosen, True), advice.reasons
