"""Detects that a Work was merged outside Agent-Box: on GitHub or by hand, including as a squash."""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q

from runs.actions.relations.choice import choose_candidate
from runs.background import BackgroundTasks
from runs.github.feedback import follow_pull_request
from runs.lifecycle.next_job import open_job, queue_cleanup, queue_job, set_status
from runs.lifecycle.steering import withdraw_merge
from runs.models import Job, PullRequest
from works import ledger
from works.actor import Actor, Scope
from works.decisions import accept_concerns
from works.errors import AgentBoxError
from works.evidence.allowed_paths import MAX_RECORDED_PATHS
from works.git.merges.merging import first_commit_containing
from works.git.remote import fetch, fetched_ref
from works.models import Integration, Work
from works.models.work import CURRENT
from works.system.lookups import among
from works.vocabulary import Phase, Status


@transaction.atomic
def request_sync(*, work: Work, actor: Actor) -> Job | None:
    """Check now whether the Work was merged elsewhere, and fetch its pull request's comments and failed checks."""
    work.refresh_from_db()
    if work.merged_sha or not work.head_sha:
        return None
    return queue_job(Job.Kind.SYNC, actor, project=work.project, arguments={"work": work.id})


@dataclass
class MergeSearch:
    # The branches that this search has already fetched.
    fetched: set[str] = field(default_factory=set)
    # For each (head, ref), the commit up to which earlier searches found nothing.
    reached: dict[tuple[str, str], str] = field(default_factory=dict)

    def sync(self, work: Work, actor: Actor) -> None:
        repository, target = work.project.repository, work.target_branch
        pull = PullRequest.objects.filter(work=work).exclude(url="").first()
        merged = follow_pull_request(pull, actor) if pull else None
        is_done = work.status == Status.COMPLETED and work.changed_paths
        if (merged or (is_done and work.base_on_remote)) and target not in self.fetched:
            fetch(Path(work.project.path), target)
            self.fetched.add(target)
        # A pull request's base branch can be changed, so make sure that it was merged into the target.
        if merged and repository.contains(fetched_ref(target), merged):
            _record(work, merged, f"Its pull request was merged as {merged[:12]}.", "GitHub", actor)
        elif is_done and (found := self._find(work, f"refs/heads/{target}") or self._find(work, fetched_ref(target))):
            _record(work, found, f"It was found in {target} at {found[:12]}.", "Git", actor)

    def _find(self, work: Work, ref: str) -> str | None:
        repository = work.project.repository
        tip, since = repository.resolve(ref), self.reached.get((work.head_sha, ref), work.base_sha)
        if tip is None or tip == since:
            return None
        # A name that is not UTF-8 is recorded with escapes, which Git would not find.
        is_exact = len(work.changed_paths) < MAX_RECORDED_PATHS and not any("\\" in path for path in work.changed_paths)
        found = first_commit_containing(
            repository, head=work.head_sha, paths=work.changed_paths if is_exact else [], since=since, tip=tip
        )
        self.reached[work.head_sha, ref] = since if found else tip
        return found


@transaction.atomic
def _record(seen: Work, sha: str, detail: str, by: str, actor: Actor) -> None:
    """Mark the Work merged, if it is still idle at the commit that was searched for. Else the next poll decides."""
    work = Work.objects.select_for_update().get(pk=seen.pk)
    may_have_merged = work.integration and work.integration.moving
    has_changed = work.head_sha != seen.head_sha or work.merged_sha or work.status == Status.CANCELLED
    if has_changed or open_job(work) or may_have_merged:
        return
    withdraw_merge(work, actor)
    choose_candidate(work, actor)
    merged = {"status": Integration.Status.MERGED, "commit": sha, "detail": detail}
    integration = Integration(work=work, head_sha=work.head_sha, authorised_by=f"someone with {by}", **merged)
    ledger.create(integration, actor, "head_sha", "authorised_by", "status", "commit")
    if by == "GitHub" and work.pull_request.pushed_sha == work.head_sha:
        # The pull request listed the concerns known at the push, so its merge accepts them. A Git merge shows none.
        listed = [each for each in work.open_concerns if each.created_at <= work.pull_request.job.created_at]
        accept_concerns(work, listed, replace(actor, name=integration.authorised_by))
    set_status(work, Status.COMPLETED, actor, phase=Phase.DONE, merged_sha=sha)
    if work.worktree_path:
        queue_cleanup(work, actor)


class MergePoller:
    def __init__(self) -> None:
        self._background = BackgroundTasks("merge made elsewhere")
        self._next_at = time.monotonic() + settings.AGENTBOX_POLL_SECONDS
        self._reached: dict[tuple[str, str], str] = {}

    def poll(self) -> None:
        if time.monotonic() < self._next_at:
            return
        self._next_at = time.monotonic() + settings.AGENTBOX_POLL_SECONDS
        works = works_to_poll()
        heads = {work.head_sha for work in works}
        # In place, since a search that still runs writes to it.
        for key in [key for key in self._reached.copy() if key[0] not in heads]:
            del self._reached[key]
        for project in {work.project_id for work in works}:
            self._background.start(project, partial(self._sync_project, project))

    def _sync_project(self, project: str) -> None:
        search = MergeSearch(reached=self._reached)
        for work in (work for work in works_to_poll() if work.project_id == project):
            # A pull request shows its own problem, and a repository's is in the Project's health.
            with suppress(AgentBoxError):
                search.sync(work, Actor("worker", Scope.OWNER))


def works_to_poll() -> list[Work]:
    """Return the Works that may be merged elsewhere. A cleaned-up Work needs a waiting dependent or an open PR."""
    queued = Work.objects.filter(status=Status.QUEUED).values("pk")
    awaited = Work.depends_on.through.objects.filter(from_work__in=queued).values("to_work")
    on_github = PullRequest.objects.filter(status=PullRequest.Status.OPEN).values("work")
    wanted = ~Q(cleanup=Work.Cleanup.DONE) | Q(pk__in=awaited)
    has_ended = Q(status=Status.COMPLETED) | Q(pull_request__status=PullRequest.Status.MERGED)
    # Redundant, but lets the database use indexes instead of scanning every Work.
    few = Work.objects.filter(among(Work.objects.filter(CURRENT).values("pk"), awaited, on_github))
    works = few.filter(Q(pk__in=on_github) | (wanted & has_ended), merged_sha="")
    changed = works.exclude(head_sha=F("base_sha")).exclude(status=Status.CANCELLED)
    return [work for work in changed.prefetch_related("project") if not work.project.removed_at]
