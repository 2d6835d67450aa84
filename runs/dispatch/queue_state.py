"""Computes which Jobs are next and why the others wait. It only reads the database, and never calls Git."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from runs.dispatch.fair_order import Hold, Lane, Ticket, plan
from runs.dispatch.gates import Gates, WaitReason
from runs.dispatch.resources import explain, resource_of, ticket_for, worktree
from runs.dispatch.waiting_jobs import SHORTEST_FRONT, Waiting, front_and_rest, waiting_jobs
from runs.models import Job, Lease
from works.models import Profile, Work

LISTED_AHEAD = 20


@dataclass(frozen=True)
class QueueEntry:
    job: Job
    ticket: Ticket | None = None
    # None if it can be admitted now.
    why: WaitReason | None = None
    hold: Hold | None = None
    # Its position among the Jobs that wait for the same resource, starting at 1.
    position: int | None = None


def queue_entries() -> list[QueueEntry]:
    """Return the Jobs that compete for slots, in order, followed by those that a gate holds back."""
    return _entries(waiting_jobs()) if waiting_jobs().exists() else []


def front_entries() -> list[QueueEntry]:
    """Like `queue_entries`, but with only the first few of the Jobs that are alike, however many wait."""
    if (count := waiting_jobs().count()) <= SHORTEST_FRONT:
        return _entries(waiting_jobs()) if count else []
    return _entries(waiting_jobs().filter(pk__in=[each.job for front, _ in front_and_rest() for each in front]))


def queue_entry_of(work: Work) -> QueueEntry | None:
    own = work.jobs.filter(status=Job.Status.QUEUED, admitted_at=None).values_list("pk", flat=True).first()
    if own is None:
        return None
    groups = front_and_rest()
    loaded = waiting_jobs().filter(pk__in=[own, *(each.job for front, _ in groups for each in front)])
    return next((entry for entry in _entries(loaded, groups) if entry.job.id == own), None)


def _entries(loaded: QuerySet[Job], groups: Iterable[tuple[list[Waiting], list[Waiting]]] = ()) -> list[QueueEntry]:
    """The entries of the `loaded` Jobs. The other Jobs of `groups` only take up their places in the queue."""
    now = timezone.now()
    related = loaded.select_related("project", "work__project").prefetch_related("work__bindings", "work__depends_on")
    jobs = {job.id: job for job in related.order_by("priority", "created_at")}
    gates, profiles = Gates(now), Profile.objects.in_bulk(field_name="name")
    closed = {job.id: why for job in jobs.values() if (why := gates.wait_reason_for(job))}
    tickets = {job.id: ticket_for(job, profiles) for job in jobs.values() if job.id not in closed}
    holders, work_of = defaultdict(list), {job.id: job.work_id for job in jobs.values()}
    for front, rest in groups:
        if alike := next((tickets[each.job] for each in front if each.job in tickets), None):
            shared = tuple(need for need in alike.needs if need != worktree(work_of[alike.id]))
            for each in (each for each in rest if each.job not in jobs):
                tickets[each.job] = replace(alike, id=each.job, rank=each.rank.timestamp(), needs=shared)
                work_of[each.job] = each.work

    for lease, job_id, work_id in Lease.objects.values_list("resource", "job", "job__work"):
        holders[resource_of(lease)].append(job_id)
        work_of[job_id] = work_id
    served = {lane: _last_served(lane) for lane in {ticket.lane for ticket in tickets.values()}}
    most_active = settings.AGENTBOX_MAX_ACTIVE_PROJECTS

    entries, earlier = [], defaultdict[str, list[str]](list)
    order = plan(tickets.values(), holders=holders, served=served, now=now.timestamp(), most_active=most_active)
    for ticket, hold in order:
        job = jobs.get(ticket.id)
        if hold is None:
            entries += [QueueEntry(job, ticket)] if job else []
            continue
        if job:
            line = earlier[hold.need.resource]
            ahead = tuple(filter(None, (work_of[each] for each in (*hold.holders, *line[:LISTED_AHEAD]))))
            why = WaitReason(*explain(hold.need), ahead[:LISTED_AHEAD])
            entries.append(QueueEntry(job, ticket, why, hold, len(line) + 1))
        for resource in {*(need.resource for need in ticket.needs), *ticket.next_needs, hold.need.resource}:
            earlier[resource].append(ticket.id)
    return [*entries, *(QueueEntry(jobs[job_id], why=closed[job_id]) for job_id in _after_dependencies(jobs, closed))]


def _after_dependencies(jobs: dict[str, Job], held: Collection[str]) -> Iterator[str]:
    """The ids of the held Jobs, each after those of the Works that it waits for."""
    job_of = {jobs[key].work_id: key for key in held}
    order = TopologicalSorter[str](dict.fromkeys(held, ()))
    for key in held:
        if work := jobs[key].work:
            order.add(key, *(job_of[each.id] for each in work.depends_on.all() if each.id in job_of))
    return iter(order.static_order())


def _last_served(lane: Lane) -> float:
    attempts = Job.objects.filter(project=lane[0], kind=Job.Kind.ATTEMPT, priority=lane[1]).exclude(admitted_at=None)
    latest = attempts.order_by("-admitted_at").values_list("admitted_at", flat=True).first()
    return latest.timestamp() if latest else 0.0
