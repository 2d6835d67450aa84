"""Conditions that keep a Job from competing for a slot: a backoff, dependency, freeze, overlap or low memory."""

import os
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import psutil
from django.conf import settings

from runs.dispatch import placement
from runs.lifecycle.release_freeze import Freeze, open_releases
from runs.limits import MIB
from runs.models import Job
from works.models import Work
from works.planning.comparisons import plan_wait
from works.planning.dependencies import dependency_wait, mentions
from works.planning.overlap import may_collide, unmerged_works
from works.planning.splits import landing_wait
from works.system import shell_lock
from works.vocabulary import Reason

_LIGHT_KINDS = (
    Job.Kind.CLEANUP,
    Job.Kind.PROBE,
    Job.Kind.INSTALL,
    Job.Kind.SIGN_IN,
    Job.Kind.CHECKPOINT,
    Job.Kind.PULL_REQUEST,
    Job.Kind.SYNC,
    Job.Kind.REWIND,
)


@dataclass(frozen=True)
class WaitReason:
    reason: str
    detail: str
    # The ids of the Works that it waits for.
    behind: tuple[str, ...] = ()


class Gates:
    """Checks the conditions for all Jobs of one dispatcher pass, and caches the queries that they share."""

    def __init__(self, now: datetime) -> None:
        self._now = now

    def wait_reason_for(self, job: Job) -> WaitReason | None:
        if job.not_before and job.not_before > self._now:
            return WaitReason(Reason.BACKOFF, job.work.reason_detail if job.work else "")
        if os.path.exists(job.arguments.get("until_gone", "")):
            return WaitReason(Reason.BACKOFF, "")
        if job.work and job.kind != Job.Kind.CHECKPOINT and shell_lock.is_held(job.work.folder.tree):
            return WaitReason(
                Reason.CAPACITY, "A person's shell is open in its worktree. It goes on when that is closed."
            )
        if job.kind in _LIGHT_KINDS:
            return None
        if work := job.work:
            if wait := dependency_wait(work):
                return WaitReason(
                    wait.reason, wait.detail, tuple(w.id for w in work.depends_on.all() if not w.is_delivered)
                )
            if wait := plan_wait(work):
                return WaitReason(wait.reason, wait.detail)
            if job.kind == Job.Kind.INTEGRATE and (detail := landing_wait(work)):
                return WaitReason(Reason.DEPENDENCY, detail)
            freeze = self._freezes.get(work.project_id)
            if freeze and (wait := freeze.wait_of(work)):
                return WaitReason(wait.reason, wait.detail)
            if why := self.overlap(work):
                return why
            if job.kind == Job.Kind.ATTEMPT and self._offline_agent_waits and (why := self._awaited_machine(work)):
                return why
        if self._is_short_of_memory:
            floor = f"{settings.AGENTBOX_MIN_FREE_MEMORY_MB} MiB"
            return WaitReason(Reason.CAPACITY, f"Less than {floor} of memory is free (AGENTBOX_MIN_FREE_MEMORY_MB).")
        return None

    def overlap(self, work: Work) -> WaitReason | None:
        """Hold an unstarted Work behind started Works that may touch its files, unless those await dependencies."""
        freeze = self._freezes.get(work.project_id)
        if work.base_sha or not work.serialize_overlapping or (freeze and work.id in freeze.exempt):
            return None
        if blockers := [other for other in self.begun if may_collide(work, other)]:
            fix = "It starts once that is merged, cancelled or cleaned up."
            detail = f"It may touch the same files as {mentions(blockers)}. {fix}"
            return WaitReason(Reason.OVERLAP, detail, tuple(other.id for other in blockers))
        return None

    def _awaited_machine(self, work: Work) -> WaitReason | None:
        bound = (self._offline_agent_waits.get(each.profile) for each in work.bindings.all() if each.seat == work.seat)
        return WaitReason(Reason.CAPACITY, detail) if (detail := next(bound, None)) else None

    @cached_property
    def _offline_agent_waits(self) -> dict[str, str]:
        return placement.offline_agent_waits()

    @cached_property
    def begun(self) -> list[Work]:
        admitted = Job.objects.filter(status__in=Job.OPEN).exclude(admitted_at=None).values("work")
        works = unmerged_works().exclude(base_sha="") | unmerged_works().filter(pk__in=admitted)
        return [work for work in works.prefetch_related("depends_on") if not dependency_wait(work)]

    @cached_property
    def _freezes(self) -> dict[str, Freeze]:
        return {release.project_id: Freeze(release) for release in open_releases()}

    @cached_property
    def _is_short_of_memory(self) -> bool:
        return bool(psutil.virtual_memory().available < settings.AGENTBOX_MIN_FREE_MEMORY_MB * MIB)
