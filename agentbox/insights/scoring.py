"""The pure rules by which a Work counts for or against each of its Executors."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from statistics import fmean, median
from typing import Any, NamedTuple

from agentbox.insights.fate import Fate
from agentbox.status.usage import Spend
from works.vocabulary import Outcome

# Failures that are the model's own. The others, such as a quota or a crash, say nothing about its work.
_OWN_FAULTS = ("stuck", "context", "refusal")


class ExecutorAttempt(NamedTuple):
    """One Attempt of an Executor."""

    profile: str
    created_at: datetime
    round: int
    outcome: str
    failure_cause: str
    usage: dict[str, Any] | None
    active_s: float
    is_undone: bool


@dataclass
class WorkFacts:
    """What the scoreboard needs to know of one Work."""

    fate: str
    is_completed: bool
    round: int
    # The id of its Comparison, once that is decided.
    comparison: str | None = None
    is_chosen: bool = False
    # Oldest first.
    attempts: list[ExecutorAttempt] = field(default_factory=list)
    concerns_at: list[datetime] = field(default_factory=list)
    # The Profiles that ran in any Role, and those that a failover replaced.
    profiles: set[str] = field(default_factory=set)
    failed_over: set[str] = field(default_factory=set)


@dataclass
class Share:
    count: int = 0
    of: int = 0

    def add(self, counts: bool) -> None:
        self.count += counts
        self.of += 1

    @property
    def value(self) -> float | None:
        return self.count / self.of if self.of else None


@dataclass
class Median:
    values: list[float] = field(default_factory=list)

    @property
    def of(self) -> int:
        return len(self.values)

    @property
    def value(self) -> float | None:
        return median(self.values) if self.values else None


class Mean(Median):
    @property
    def value(self) -> float | None:
        return fmean(self.values) if self.values else None


@dataclass
class Score:
    profile: str
    # How many Works this Profile was an Executor of.
    works: int = 0
    went_well: Share = field(default_factory=Share)
    merged: Share = field(default_factory=Share)
    first_round: Share = field(default_factory=Share)
    concerns: Share = field(default_factory=Share)
    failovers: Share = field(default_factory=Share)
    rounds: Mean = field(default_factory=Mean)
    median_minutes: Median = field(default_factory=Median)
    median_cost_usd: Median = field(default_factory=Median)
    # By Comparison. A Profile may have several candidates in one.
    wins: dict[str, bool] = field(default_factory=dict)

    @property
    def comparisons_won(self) -> Share:
        return Share(sum(self.wins.values()), len(self.wins))


def scores_of(works: Iterable[WorkFacts], profiles: Iterable[str] = ()) -> list[Score]:
    """A Score for each Profile that took part or is in `profiles`, with the most used Executor first."""
    scores = {name: Score(name) for name in profiles}
    for work in works:
        attempts = defaultdict(list)
        for attempt in work.attempts:
            attempts[attempt.profile].append(attempt)
        for name in {*work.profiles, *work.failed_over, *attempts}:
            score = scores.get(name) or scores.setdefault(name, Score(name))
            score.failovers.add(name in work.failed_over)
            if name in attempts:
                _count(score, work, attempts[name])
    return sorted(scores.values(), key=lambda score: (-score.works, score.profile))


def _count(score: Score, work: WorkFacts, attempts: list[ExecutorAttempt]) -> None:
    score.works += 1
    kept = [attempt for attempt in work.attempts if not attempt.is_undone]
    is_last = bool(kept) and kept[-1].profile == score.profile
    has_delivered = any(attempt.outcome == Outcome.IMPLEMENTED for attempt in attempts)
    has_failed = attempts[-1].outcome == Outcome.FAILED or attempts[-1].failure_cause in _OWN_FAULTS
    was_sent_back = work.round > attempts[0].round or attempts[-1].round > attempts[0].round
    has_concern = any(_author_at(work, moment) == score.profile for moment in work.concerns_at)
    if has_delivered:
        score.concerns.add(has_concern)
    was_cut_off = bool(attempts[-1].failure_cause) or (score.profile in work.failed_over and not is_last)
    if was_cut_off and not has_failed:
        # Its earlier rounds still count.
        if has_delivered and was_sent_back:
            score.first_round.add(False)
        return

    has_completed = is_last and work.is_completed
    is_over = not is_last or work.fate in (Fate.MERGED, Fate.DROPPED)
    # A Work that was cancelled during its first Attempt is no loss, since nobody has seen a result.
    has_lost = not is_last or has_failed or (work.fate == Fate.DROPPED and has_delivered)
    rounds = len({attempt.round for attempt in attempts})
    if has_completed or has_lost:
        score.went_well.add(has_completed and not has_concern and work.fate != Fate.DROPPED)
    if has_completed or has_failed or was_sent_back or not is_last:
        score.first_round.add(has_completed and rounds == 1 and not any(attempt.is_undone for attempt in attempts))
    if is_over and (has_completed or has_lost):
        score.merged.add(is_last and work.fate == Fate.MERGED)
    if work.comparison:
        score.wins[work.comparison] = score.wins.get(work.comparison) or (is_last and work.is_chosen)
    if has_completed:
        _measure(score, attempts, rounds)


def _measure(score: Score, attempts: list[ExecutorAttempt], rounds: int) -> None:
    spend = Spend()
    for attempt in attempts:
        spend.add(attempt.usage, attempt.active_s)
    score.rounds.values.append(rounds)
    score.median_minutes.values.append(spend.agent_minutes)
    if not spend.attempts_without_cost and set(spend.costs) == {"USD"}:
        score.median_cost_usd.values.append(spend.costs["USD"])


def _author_at(work: WorkFacts, moment: datetime) -> str:
    return next((attempt.profile for attempt in reversed(work.attempts) if attempt.created_at <= moment), "")
