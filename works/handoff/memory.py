"""Says which earlier Attempts' trails an agent is given, and which artifact files its Handoff lists."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from works.models import ArtifactRef, Attempt, Decision, Work
from works.vocabulary import Keep

# How many of the latest Attempts' trails an agent gets when it answers a question.
TRAILS_FOR_AN_ANSWER = 10

_WORTH_READING = {
    ArtifactRef.Kind.TRAIL: "The whole trail",
    ArtifactRef.Kind.PLAN: "An earlier plan",
    ArtifactRef.Kind.REVIEW: "The review",
    ArtifactRef.Kind.REPORT: "The final message",
    ArtifactRef.Kind.PATCH: "The patch",
    ArtifactRef.Kind.SETUP_LOG: "The log of the setup",
    ArtifactRef.Kind.COMMAND_LOG: "The log of a command",
}


@dataclass(frozen=True)
class File:
    what: str
    path: str


def forgotten_attempts(attempts: Iterable[Attempt], decisions: Iterable[Decision]) -> set[int]:
    """The numbers of the Attempts whose agent was replaced without keeping its trail."""
    first_kept = {
        each.data["role"]: each.data["revision"] for each in decisions if each.data.get("keep", Keep.ALL) != Keep.ALL
    }
    return {each.number for each in attempts if each.binding_revision < first_kept.get(each.seat_name, 0)}


def attempts_in_trail(work: Work, seat: dict[str, str]) -> list[Attempt]:
    """The Role's Attempts since it last delivered a result, oldest first, without the forgotten ones."""
    newest_first = work.attempts.steps().filter(**seat).reverse()
    attempts = list(takewhile(lambda each: not each.has_delivered, newest_first))[::-1]
    forgotten = _forgotten(work, attempts)
    return [attempt for attempt in attempts if attempt.number not in forgotten]


def attempts_for_an_answer(work: Work) -> list[Attempt]:
    return list(work.attempts.steps().reverse()[:TRAILS_FOR_AN_ANSWER])[::-1]


def files_for(work: Work, role: str, *, with_patches: bool = False) -> list[File]:
    """The artifacts with details that the Handoff leaves out, oldest first."""
    kinds = [kind for kind in _WORTH_READING if with_patches or kind != ArtifactRef.Kind.PATCH]
    found = list(work.artifacts.filter(kind__in=kinds).select_related("attempt").order_by("created_at"))
    forgotten = _forgotten(work, [each.attempt for each in found if each.attempt])
    plans, setups = ([each for each in found if each.kind == kind] for kind in ("plan", "setup_log"))
    # The Handoff holds the current plan, and only the last setup made the worktree as it is.
    needless = {*plans[-1:], *(setups[:-1] if work.project.setup_command else setups)}
    files = []
    for artifact in found:
        attempt, path = artifact.attempt, work.folder.path / artifact.locator
        is_dropped = attempt and (attempt.question or attempt.number in {*forgotten, *work.undone_attempts})
        if (
            artifact.size
            and not is_dropped
            and artifact not in needless
            and path.parent in work.folder.readable_by(role)
        ):
            source = f" of Attempt {attempt.number}, {attempt.role}" if attempt else ""
            files.append(File(_WORTH_READING[ArtifactRef.Kind(artifact.kind)] + source, str(path)))
    return files


def _forgotten(work: Work, attempts: list[Attempt]) -> set[int]:
    replacements = work.decisions.filter(data__has_key="keep").order_by("number")
    return forgotten_attempts(attempts, replacements) if attempts else set()
