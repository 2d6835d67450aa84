"""Notices that a Work was merged without us: on GitHub, or by hand, also as a squash."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet

from runs.github.following import follow_pull_request
from runs.lookouts import Lookouts
from runs.models import Job, PullRequest
from runs.progress import open_job, queue_cleanup, queue_job, set_status
from runs.steering import withdraw_merge
from works import ledger
from works.actor import Actor
from works.errors import AgentBoxError
from works.git.merging import first_holding
from works.git.remote import fetch
from works.models import Integration, Work
from works.vocabulary import Phase, Status


@transaction.atomic
def request_sync(*, work: Work, actor: Actor) -> Job | None:
    """Look now for what happened elsewhere: a merge, and its pull request's comments and failed checks."""
    work.refresh_from_db()
    if work.merged_sha or not work.head_sha:
        return None
    return queue_job(Job.Kind.SYNC, actor, project=work.project, arguments={"work": work.id})


def sync(work: Work, actor: Actor, *, fetched: set[str], searched: dict[str, str]) -> None:
    """`fetched` has the branches that are fresh, and `searched` how far each head was looked for. Both are added to."""

    def fetch_once() -> None:
        if work.target_branch not in fetched:
            fetch(Path(work.project.path), work.target_branch)
            fetched.add(work.target_branch)

    pull = PullRequest.objects.filter(work=work).exclude(url="").first()
    if pull and (merged := follow_pull_request(pull, actor)):
        fetch_once()
        return _record(work, merged, f"Its pull request was merged as {merged[:12]}.", "GitHub", actor)
    if work.status != Status.COMPLETED or not work.changed_paths:
        return None
    if work.base_on_remote:
        fetch_once()
    repository, tip = work.project.repository, work.target_tip()
    since = searched.get(work.head_sha, work.base_sha)
    if tip and tip != since:
        if found := first_holding(repository, head=work.head_sha, since=since, tip=tip):
            return _record(work, found, f"It was found in {work.target_branch} at {found[:12]}.", "Git", actor)
        searched[work.head_sha] = tip
    return None


@transaction.atomic
def _record(seen: Work, sha: str, detail: str, by: str, actor: Actor) -> None:
    """Only if the Work is still at rest at the commit that was looked for. Otherwise the next look decides."""
    work = Work.objects.select_for_update().get(pk=seen.pk)
    unsure = work.integration and work.integration.moving
    if work.head_sha != seen.head_sha or work.merged_sha or work.status == Status.CANCELLED or open_job(work) or unsure:
        return
    withdraw_merge(work, actor)
    merged = {"status": Integration.Status.MERGED, "commit": sha, "detail": detail}
    integration = Integration(work=work, head_sha=work.head_sha, authorised_by=f"someone with {by}", **merged)
    ledger.create(integration, actor, "head_sha", "authorised_by", "status", "commit")
    set_status(work, Status.COMPLETED, actor, phase=Phase.DONE, merged_sha=sha)
    if work.worktree_path:
        queue_cleanup(work, actor)


class Poller:
    def __init__(self) -> None:
        self._lookouts = Lookouts("merge made elsewhere")
        self._next_at = time.monotonic() + settings.AGENTBOX_POLL_SECONDS
        self._searched: dict[str, str] = {}

    def look_around(self) -> None:
        if time.monotonic() < self._next_at:
            return
        self._next_at = time.monotonic() + settings.AGENTBOX_POLL_SECONDS
        for project in set(_worth_a_look().values_list("project", flat=True)):
            self._lookouts.send(project, partial(self._look_at, project))

    def _look_at(self, project: str) -> None:
        fetched: set[str] = set()
        for work in _worth_a_look().filter(project=project).select_related("project"):
            # A pull request shows its own problem, and a repository's is in the Project's health.
            with suppress(AgentBoxError):
                sync(work, Actor("worker"), fetched=fetched, searched=self._searched)


def _worth_a_look() -> QuerySet[Work]:
    """A Work that was put aside is left alone, unless another waits for it."""
    unmerged = Work.objects.filter(merged_sha="", project__removed_at=None).exclude(head_sha=F("base_sha"))
    wanted = ~Q(cleanup=Work.Cleanup.DONE) | Q(dependents__status=Status.QUEUED)
    on_github = Q(pull_request__status__in=(PullRequest.Status.OPEN, PullRequest.Status.MERGED))
    return unmerged.filter(on_github | Q(wanted, status=Status.COMPLETED)).exclude(status=Status.CANCELLED).distinct()
