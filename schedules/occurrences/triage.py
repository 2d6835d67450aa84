"""Decides what an Occurrence does, by fixed rules. Pure: no agent and no I/O."""

from dataclasses import dataclass
from enum import Enum, auto

from schedules.models import Occurrence

Decision = Occurrence.Decision
Status = Occurrence.Status


class LastWorkState(Enum):
    """The state of the previous Work for the same key. Each value completes the sentence "The Work X ..."."""

    UNDER_WAY = "is under way"
    READY = "waits for you to merge it"
    JUST_MERGED = "was merged after this commit"
    SHADOW_ONLY = "would be open already"
    DECLINED = "was turned down, so none is made until the check has passed again"
    NEEDS_PERSON = "waits for you"
    OUT_OF_BUDGET = "had run out of budget, and is resumed"
    INTERRUPTED = "was interrupted by a problem unrelated to its task, and is retried"
    OUTDATED = "is outdated, and a new one takes its place"
    GAVE_UP = "failed, and a new one takes its place"


class TriageAction(Enum):
    CREATE = auto()
    RESUME = auto()


@dataclass(frozen=True)
class TriageInput:
    # What the Occurrence observed, as a sentence.
    observation: str
    # The decision that this calls for, if any, and whether its Work may change files.
    need: Decision | None = None
    writes: bool = False
    # Why a person must step in before anything can be done.
    problem: str = ""
    earlier_state: LastWorkState | None = None
    # How to name the previous Work in a sentence.
    earlier: str = ""
    # Each is a message if its condition holds, and otherwise empty.
    freeze: str = ""
    budget_problem: str = ""
    ready_release: str = ""


@dataclass(frozen=True)
class TriageResult:
    decision: Decision
    reason: str
    status: Status = Status.DONE
    act: TriageAction | None = None


def triage(snapshot: TriageInput) -> TriageResult:
    """The first rule that applies decides."""
    observation, earlier_state = snapshot.observation, snapshot.earlier_state
    if snapshot.problem:
        return TriageResult(
            Decision.HUMAN_ATTENTION_REQUIRED, f"{observation} {snapshot.problem}".strip(), Status.FAILED
        )
    if snapshot.need is None:
        if snapshot.ready_release:
            return TriageResult(Decision.RELEASE_READY, f"{observation} {snapshot.ready_release}")
        return TriageResult(Decision.NOTHING_TO_DO, observation)

    reason = f"{observation} {snapshot.earlier} {earlier_state.value}." if earlier_state else observation
    if earlier_state in (LastWorkState.DECLINED, LastWorkState.JUST_MERGED):
        return TriageResult(Decision.NOTHING_TO_DO, reason)
    if earlier_state in (LastWorkState.UNDER_WAY, LastWorkState.READY, LastWorkState.SHADOW_ONLY):
        return TriageResult(Decision.CONTINUE_EXISTING_WORK, reason)
    if earlier_state == LastWorkState.NEEDS_PERSON:
        return TriageResult(Decision.HUMAN_ATTENTION_REQUIRED, reason)
    if obstacle := (snapshot.freeze if snapshot.writes else "") or snapshot.budget_problem:
        return TriageResult(Decision.NOTHING_TO_DO, f"{observation} {obstacle}", Status.SKIPPED)
    if earlier_state == LastWorkState.OUT_OF_BUDGET:
        return TriageResult(Decision.CONTINUE_EXISTING_WORK, reason, act=TriageAction.RESUME)
    if earlier_state == LastWorkState.INTERRUPTED:
        return TriageResult(Decision.RETRY_INFRASTRUCTURE_FAILURE, reason, act=TriageAction.RESUME)
    return TriageResult(snapshot.need, reason, act=TriageAction.CREATE)
