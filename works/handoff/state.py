"""Builds the Work State, which is all that the next agent needs, from the database, Git and artifact files."""

from typing import Any

from django.db.models import QuerySet
from django.utils.text import Truncator
from pydantic import BaseModel

from works.actor import describe_actor
from works.decisions import ABOUT_THE_TASK, MESSAGES, open_comments, open_requests, undelivered_messages
from works.errors import EnvironmentFault
from works.evidence import artifacts
from works.evidence.concerns import Found
from works.git.changes import changes_between
from works.handoff.check_state import CheckState, check_states, describe_tests
from works.handoff.memory import forgotten_attempts
from works.models import ArtifactRef, Attempt, Concern, Decision, Work
from works.vocabulary import Outcome, Role
from works.workflows.report import Report, ReviewFinding, Verdict

MAX_COMMITS = 50
MAX_FILES = 200
MAX_ARTIFACTS = 50
DEPENDENCY_REPORT_CHARACTERS = 20_000
_UNLISTED = (ArtifactRef.Kind.COMMIT, ArtifactRef.Kind.PROMPT, ArtifactRef.Kind.ATTACHMENT)


class ChangedFile(BaseModel):
    path: str
    old_path: str | None
    status: str
    additions: int | None
    deletions: int | None


class GitState(BaseModel):
    branch: str
    base: str
    target_branch: str
    base_sha: str | None
    head_sha: str | None
    commits: list[dict[str, str]] = []
    changed_files: list[ChangedFile] = []
    changed_file_count: int = 0
    error: str | None = None


class DecisionState(BaseModel):
    number: int
    kind: str
    actor: str
    text: str
    pending: bool
    # The number of the Attempt whose agent made it.
    attempt: int | None = None
    undone: bool = False


class AttemptState(BaseModel):
    id: str
    number: int
    role: str
    review: str
    profile: str
    status: str
    outcome: str
    failure_class: str
    failure_cause: str
    failure_detail: str
    head_before: str
    head_after: str
    summary: str
    activity: dict[str, Any]
    question: str
    undone: bool


class NoteState(BaseModel):
    attempt: int
    role: str
    text: str
    undone: bool


class ArtifactState(BaseModel):
    kind: str
    path: str
    digest: str
    producer: str


class DependencyState(BaseModel):
    id: str
    title: str
    project: str
    status: str
    merged_sha: str | None
    summary: str
    changed_paths: list[str]
    report: str | None


class ParentState(BaseModel):
    id: str
    objective: str
    criteria: list[str]
    plan: str | None
    decisions: list[str]
    other_tasks: list[str]


class WorkState(BaseModel):
    id: str
    project: str
    objective: str
    criteria: list[str]
    workflow: str
    phase: str
    status: str
    round: int
    max_rounds: int
    role: str | None
    bindings: dict[str, dict[str, Any]]
    plan: str | None
    parent: ParentState | None
    dependencies: list[DependencyState]
    decisions: list[DecisionState]
    open_findings: list[ReviewFinding]
    verdicts: list[Verdict]
    concerns: list[Found]
    open_questions: list[str]
    # The latest report's questions, once the user has written since.
    answered_questions: list[str]
    notes: list[NoteState]
    next_actions: list[str]
    git: GitState
    checks: list[CheckState]
    test_changes: list[str]
    artifacts: list[ArtifactState]
    attachments: list[ArtifactState]
    allowed_paths: list[str]
    # None if the network is unrestricted.
    allowed_domains: list[str] | None
    accepted_gaps: list[str]
    approval_policy: str
    attempts: list[AttemptState]


def work_state(work: Work) -> WorkState:
    attempts = list(work.attempts.defer("resolution").order_by("number"))
    decisions = list(work.decisions.order_by("number"))
    numbers = {attempt.id: attempt.number for attempt in attempts}
    reporter = next((each for each in reversed(attempts) if each.report and each.is_step), None)
    latest = Report.model_validate(reporter.report) if reporter else None
    questions = latest.open_questions if latest else []
    is_answered = reporter is not None and any(_answers(decision, reporter) for decision in decisions)
    review = last_review(work, attempts)
    pending = {*undelivered_messages(work), *(open_requests(work) if work.role == Role.EXECUTOR else ())}
    last_handled = max((each.last_decision for each in attempts if each.is_step and each.has_delivered), default=0)
    new_rewinds = [each for each in decisions if each.kind == Decision.Kind.REWIND and each.number > last_handled]
    pending.update(new_rewinds[-1:])
    needed, tasks = work.depends_on.order_by("created_at"), work.current_tasks()
    forgotten = forgotten_attempts(attempts, decisions)
    return WorkState(
        id=work.id,
        project=work.project.name,
        objective=work.objective,
        criteria=work.criteria,
        workflow=work.workflow,
        phase=work.phase,
        status=work.status,
        round=work.round,
        max_rounds=work.max_rounds,
        role=work.role,
        bindings={
            b.seat_name: {"profile": b.profile, "revision": b.revision, "fallbacks": b.fallbacks}
            for b in work.bindings.all()
        },
        plan=current_plan(work),
        parent=_parent(work.parent, work) if work.parent else None,
        dependencies=[_dependency(each) for each in needed if each.parent_id != work.id or each in tasks],
        decisions=[_decision(work, each, numbers.get(each.attempt_id or ""), each in pending) for each in decisions],
        open_findings=open_findings(work, attempts),
        verdicts=review.criteria if review else [],
        concerns=[Found(Concern.Kind(each.kind), each.detail, each.paths) for each in work.open_concerns],
        open_questions=[] if is_answered else questions,
        answered_questions=questions if is_answered else [],
        notes=[
            NoteState(attempt=each.number, role=each.role, text=text, undone=each.is_undone)
            for each in attempts
            if not (each.is_undone and each.number in forgotten)
            for text in each.activity.get("notes", ())
        ],
        next_actions=latest.next_actions if latest else [],
        git=_git(work),
        checks=check_states(work),
        test_changes=describe_tests(work),
        artifacts=_artifacts(work.artifacts.exclude(kind__in=_UNLISTED)),
        attachments=_artifacts(work.artifacts.filter(kind=ArtifactRef.Kind.ATTACHMENT)),
        allowed_paths=work.allowed_paths,
        allowed_domains=work.network_limit,
        accepted_gaps=sorted(work.all_accepted_gaps),
        approval_policy=work.approval_policy,
        attempts=[_attempt(attempt) for attempt in attempts],
    )


def _last_reviews(work: Work, attempts: list[Attempt]) -> dict[str, Report]:
    """Each review's last report in `attempts` (oldest first), except those from before the task was last amended."""
    attempts = [attempt for attempt in attempts if attempt.amendments == work.amendments and attempt.is_step]
    judged = (Outcome.APPROVED, Outcome.NEEDS_FIX, Outcome.NEEDS_REPLAN)
    latest = {each.review: each for each in attempts if each.outcome in judged}
    return {name: Report.model_validate(each.report) for name, each in latest.items()}


def last_review(work: Work, attempts: list[Attempt]) -> Report | None:
    """The last report of the Reviewer that judges the criteria."""
    return _last_reviews(work, attempts).get("")


def open_findings(work: Work, attempts: list[Attempt]) -> list[ReviewFinding]:
    objections = [each for each in _last_reviews(work, attempts).values() if each.outcome != Outcome.APPROVED]
    demanded = [finding for review in objections for finding in review.findings]
    return [*demanded, *map(ReviewFinding.model_validate, open_comments(work))]


def current_plan(work: Work) -> str | None:
    artifact = work.artifacts.filter(kind=ArtifactRef.Kind.PLAN).order_by("created_at").last()
    if artifact is None:
        return None
    return artifacts.read_text(artifact) or "(The plan's file is missing or was altered.)"


def _parent(parent: Work, task: Work) -> ParentState:
    decisions = parent.decisions.filter(kind__in=ABOUT_THE_TASK).order_by("number")
    others = [each for each in parent.current_tasks() if each != task]
    return ParentState(
        id=parent.id,
        objective=parent.objective,
        criteria=parent.criteria,
        plan=current_plan(parent),
        decisions=[
            f"{each.kind}, by {each.actor if each.attempt_id else describe_actor(each.actor)}: {each.text}"
            for each in decisions
        ],
        other_tasks=[f"{each.title} ({'landed' if each.is_delivered else 'not landed yet'})" for each in others],
    )


def _dependency(work: Work) -> DependencyState:
    """Describe a dependency, preferring its Executor's summary: a review says little about what was built."""
    built = work.attempts.steps().filter(outcome=Outcome.IMPLEMENTED).last()
    documents = work.artifacts.filter(kind=ArtifactRef.Kind.REPORT, attempt__in=work.attempts.steps())
    document = documents.order_by("created_at").last()
    report = artifacts.read_text(document) if document else None
    return DependencyState(
        id=work.id,
        title=work.title,
        project=work.project.name,
        status=work.status,
        merged_sha=work.merged_sha or None,
        summary=((built.report if built else work.result) or {}).get("summary", ""),
        changed_paths=work.changed_paths[:MAX_FILES],
        report=report and Truncator(report).chars(DEPENDENCY_REPORT_CHARACTERS),
    )


def _answers(decision: Decision, asker: Attempt) -> bool:
    is_from_user = decision.kind in MESSAGES and "approval" not in decision.data
    return is_from_user and decision.number > asker.last_decision


def _decision(work: Work, decision: Decision, attempt: int | None, pending: bool) -> DecisionState:
    stored = {name: getattr(decision, name) for name in ("number", "kind", "actor", "text")}
    return DecisionState(**stored, pending=pending, attempt=attempt, undone=attempt in work.undone_attempts)


def _attempt(attempt: Attempt) -> AttemptState:
    derived = {"summary": (attempt.report or {}).get("summary", ""), "undone": attempt.is_undone}
    stored = {name: getattr(attempt, name) for name in AttemptState.model_fields if name not in derived}
    return AttemptState(**stored, **derived)


def _git(work: Work) -> GitState:
    state = GitState(
        branch=work.branch,
        base=work.base,
        target_branch=work.target_branch,
        base_sha=work.base_sha or None,
        head_sha=work.head_sha or None,
    )
    if work.head_sha == work.base_sha:
        return state
    repository = work.project.repository
    try:
        commits = repository.commits(work.base_sha, work.head_sha, limit=MAX_COMMITS)
        changes = changes_between(repository, work.base_sha, work.head_sha)
    except EnvironmentFault as error:
        state.error = error.detail
        return state
    state.commits = [vars(commit) for commit in commits]
    state.changed_files = [ChangedFile.model_validate(change, from_attributes=True) for change in changes[:MAX_FILES]]
    state.changed_file_count = len(changes)
    return state


def _artifacts(found: QuerySet[ArtifactRef]) -> list[ArtifactState]:
    newest = [artifact for artifact in found.order_by("-created_at")[:MAX_ARTIFACTS] if not artifact.pruned]
    return [ArtifactState(kind=a.kind, path=str(a.path), digest=a.digest, producer=a.producer) for a in newest[::-1]]
