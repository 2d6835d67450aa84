"""What an Attempt is told at its start, and which of the agent's earlier sessions it resumes."""

from dataclasses import dataclass, replace

from runs.agents.launch import LaunchPlan
from runs.attempts.trails import read_trail
from runs.harnesses import HARNESSES
from runs.worktrees.base import JobWorktree
from works.errors import EnvironmentFault
from works.evidence import artifacts
from works.evidence.artifacts import Kind, Stored
from works.handoff import memory
from works.handoff.render import HandoffText, render_prompt
from works.handoff.state import WorkState, work_state
from works.handoff.tidy import tidied
from works.models import ArtifactRef, Attempt, Decision, Profile, Work
from works.trail.text import fitted_text
from works.vocabulary import Capability, Outcome, Role

# A session that failed for one of these causes would fail again if it were resumed.
_UNRESUMABLE_CAUSES = ("context", "stuck", "refusal")


@dataclass(frozen=True)
class Written:
    prompt: str
    handoff: Stored
    others: list[Stored]


class Briefing:
    def __init__(self, job_tree: JobWorktree, attempt: Attempt, profile: Profile, plan: LaunchPlan | None) -> None:
        """`attempt` is not stored yet, so that its own Handoff does not list it."""
        self._job_tree, self._attempt, self._profile = job_tree, attempt, profile
        self._reads_itself = plan.harness.reads_itself if plan else ()
        self._masker = plan.masker.known_only() if plan else job_tree.masker
        self._has_tools = bool(plan and plan.inbox)
        work = attempt.work
        state = work_state(work)
        if state.git.error:
            raise EnvironmentFault(state.git.error)
        self.last_decision = max((decision.number for decision in state.decisions), default=0)
        self.resumable = _resumable(attempt)
        earlier = (
            memory.attempts_for_an_answer(work) if attempt.question else memory.attempts_in_trail(work, attempt.seat)
        )
        trails = {each: read_trail(each, self._masker) for each in earlier}
        state = WorkState.model_validate(self._masker.data(state.model_dump() | {"role": attempt.role}))
        self._handoff = HandoffText(
            tidied(state, for_answer=bool(attempt.question)),
            files=memory.files_for(work, attempt.role, with_patches=bool(attempt.question)),
            trail=fitted_text(list(trails.values())),
            question=attempt.question,
        )
        # A session that got as far as a first step has read its own Handoff, and remembers what followed.
        self._is_abridged = self.resumable is not None and (
            Capability.SESSION_RESUME in self.resumable.resolution["capabilities"]["available"]
            and any(
                trails[each].steps for each in earlier if each.native_session_id == self.resumable.native_session_id
            )
        )
        known = replace(self._handoff, trail="", state=self._handoff.state.model_copy(update={"notes": []}))
        self._written = self._write(known if self._is_abridged else self._handoff)

    def index(self, work: Work) -> ArtifactRef:
        """Record what was written, and return the Handoff's artifact. Call in a transaction."""
        actor = self._job_tree.claim.actor
        indexed = [
            artifacts.index(work, stored, actor, attempt=self._attempt, by_agent=False)
            for stored in (self._written.handoff, *self._written.others)
        ]
        return indexed[0]

    def prompt(self, *, resumed: bool) -> str:
        """If the session that knew the trail could not be resumed, this writes a second Handoff, with the trail."""
        if self._is_abridged and not resumed:
            self._is_abridged, self._written = False, self._write(self._handoff)
            with self._job_tree.claim.transaction():
                self.index(self._attempt.work)
        return self._written.prompt

    def _write(self, handoff: HandoffText) -> Written:
        attempt, work, others = self._attempt, self._attempt.work, []
        text = handoff.whole()
        if not handoff.fits(text):
            others.append(
                artifacts.store(work, Kind.HISTORY, text.encode(), for_reviewer=attempt.role == Role.REVIEWER)
            )
            text = handoff.short(work.folder.path / others[0].locator)
        prompt = self._masker.data(
            render_prompt(
                attempt,
                self._profile,
                tree=self._job_tree.folder.tree,
                skill_folders=HARNESSES.every("skill_folders"),
                handoff=text,
                reads_itself=self._reads_itself,
                has_tools=self._has_tools,
            )
        )
        others.append(artifacts.store(work, Kind.PROMPT, prompt.encode(), for_reviewer=False))
        return Written(prompt, artifacts.store(work, Kind.HANDOFF, text.encode(), for_reviewer=False), others)


def _resumable(attempt: Attempt) -> Attempt | None:
    """Return the previous Attempt if it was cut short or asked a question, and its session still fits the Work."""
    earlier, work = attempt.supersedes, attempt.work
    if earlier is None or not earlier.native_session_id or earlier.failure_cause in _UNRESUMABLE_CAUSES:
        return None
    unchanged = (earlier.binding_revision, earlier.resolution["profile_digest"]) == (
        attempt.binding_revision,
        attempt.resolution["profile_digest"],
    )
    unfinished = earlier.status != Attempt.Status.FINISHED or earlier.outcome == Outcome.BLOCKED
    if not unchanged or not unfinished or work.attempts.filter(question="", number__gt=earlier.number).exists():
        return None
    # After a rewind, the session would remember files that are no longer there.
    was_rewound = work.decisions.filter(kind=Decision.Kind.REWIND, created_at__gt=earlier.created_at).exists()
    return None if was_rewound else earlier
