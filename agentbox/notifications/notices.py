"""Lists what needs a person now. A notice holds no command and no output, since it leaves the machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from agentbox.status.comparison import READY, status_of
from agentbox.status.groups import needing_you, paused_schedules, ready_to_merge
from agentbox.status.reading import notification_title, prefetch_for_reading
from runs.models import Approval, Job, Release
from schedules.models import Occurrence, Schedule
from schedules.occurrences.last_work import FAILURES
from works.models import Integration, Work
from works.vocabulary import Reason


@dataclass(frozen=True)
class Notice:
    # Stays the same while the same thing is needed, so that it is sent only once.
    key: str
    title: str
    about: str
    path: str


def notices_since(moment: datetime) -> Iterator[Notice]:
    yield from _of_works(moment)
    yield from _of_schedules(moment)
    for release in Release.objects.filter(status=Release.Status.READY).select_related("project"):
        about, path = f"{release.name}, in {release.project.name}", reverse("release", args=[release.id])
        yield Notice(f"{release.id} {release.revision}", "Ready to release", about, path)


def _of_works(moment: datetime) -> Iterator[Notice]:
    merges = Integration.objects.filter(work=OuterRef("pk"), created_at__gt=moment)
    for works in (needing_you(), ready_to_merge()):
        fresh = works.filter(Q(updated_at__gt=moment) | Exists(merges)).exclude(reason=Reason.EDIT)
        for work in prefetch_for_reading(fresh):
            title, path = notification_title(work), reverse("work", args=[work.id])
            notice = Notice(f"{work.id} {title} {_cause(work)}", title, f"{work.title}, in {work.project.name}", path)
            if work.comparison and work.awaits_choice and work.has_ended:
                if status_of(work.comparison) != READY:
                    continue
                # One notice for all the candidates.
                page = reverse("comparison", args=[work.comparison_id])
                notice = Notice(f"{work.comparison_id} ready", "Ready to choose", notice.about, page)
            # Check last that the Work has not changed while its related records were read.
            if not _is_left_to_its_schedule(work) and fresh.filter(pk=work.pk, updated_at=work.updated_at).exists():
                yield notice


def _cause(work: Work) -> object:
    """The id that distinguishes this wait from an earlier one of the same kind."""
    if work.integration:
        return work.integration.id
    if work.has_ended:
        return work.round, work.head_sha
    records = work.approvals.filter(status=Approval.Status.PENDING) or work.jobs.exclude(kind=Job.Kind.CLEANUP)
    return records.order_by("created_at").values_list("pk").last()


def _is_left_to_its_schedule(work: Work) -> bool:
    """Whether the Work's Schedule handles this failure, by a retry or by a pause that has its own notice."""
    if work.reason not in (*FAILURES, Reason.NO_CHANGES) or work.reason == Reason.BUDGET:
        return False
    following = work.occurrences.filter(follows_work=True)
    counted = Q(status=Occurrence.Status.FAILED, ended_at__gte=work.updated_at)
    is_handled = Q(schedule__status=Schedule.Status.ACTIVE) | ~Q(schedule__pause_reason="")
    return following.filter(Q(status=Occurrence.Status.RUNNING) | counted & is_handled).exists()


def _of_schedules(moment: datetime) -> Iterator[Notice]:
    def notice(schedule: Schedule, key: object, title: str, why: str) -> Notice:
        about = f"{schedule.name}, in {schedule.project.name}. {why}"
        return Notice(f"{schedule.id} {key}", title, about, reverse("schedule", args=[schedule.id]))

    for schedule in paused_schedules().filter(paused_at__gt=moment):
        yield notice(schedule, schedule.paused_at, "A Schedule paused itself", schedule.pause_reason)
    for schedule in Schedule.objects.filter(status=Schedule.Status.ACTIVE, failures=1, shadow=False):
        failed = schedule.occurrences.filter(status=Occurrence.Status.FAILED, ended_at__gt=moment)
        last = failed.order_by("created_at").last()
        if last and last.decision == Occurrence.Decision.HUMAN_ATTENTION_REQUIRED:
            yield notice(schedule, last.id, "A Schedule needs you", "It cannot do its job as it is set up.")
