"""Orders the queue and decides what fits within the limits, as a pure function.

A Ticket is a queued Job, and a lane holds the Tickets of one Project and priority. The best priority goes first,
then the Project that holds the fewest slots, then the lane that has gone longest without an agent.
A lane ages as a whole, so that an old backlog gets a share of the slots and not all of them.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

# A lane gains one priority level for each such period in which none of its agents has started.
AGING_S = 600
# A ticket that has waited this long reserves its Project's free slot until its other resources are free too.
OVERDUE_S = 5 * AGING_S

AGENTS = "agents"
ACTIVE_PROJECTS = "active-projects"

Lane = tuple[str, int]


def project_slots(project: str) -> str:
    return f"project:{project}"


@dataclass(frozen=True)
class Need:
    resource: str
    limit: int = 1


@dataclass(frozen=True)
class Ticket:
    id: str
    project: str
    priority: int
    # `rank` orders the tickets within a lane. `since` is when the ticket began to wait.
    rank: float
    since: float
    needs: tuple[Need, ...]
    # Resources that its Work will need next, so that no more Works are started than could continue.
    next_needs: tuple[str, ...] = ()

    @property
    def lane(self) -> Lane:
        return self.project, self.priority

    def need(self, resource: str) -> Need | None:
        return next((need for need in self.needs if need.resource == resource), None)


@dataclass(frozen=True)
class Hold:
    """The resource that a ticket waits for."""

    need: Need
    # The ids of the Jobs that hold the resource now.
    holders: tuple[str, ...]


def plan(
    tickets: Iterable[Ticket],
    *,
    holders: Mapping[str, Sequence[str]],
    served: Mapping[Lane, float],
    now: float,
    most_active: int,
) -> Iterator[tuple[Ticket, Hold | None]]:
    """Yield each ticket in order, with what blocks it or None. `served` is when each lane last got an agent."""
    capacity = _Capacity(holders, most_active, now)
    lanes: dict[Lane, list[Ticket]] = defaultdict(list)
    for ticket in sorted(tickets, key=lambda ticket: ticket.rank, reverse=True):
        lanes[ticket.lane].append(ticket)
    since = {lane: max(served.get(lane, 0.0), min(t.since for t in waiting)) for lane, waiting in lanes.items()}

    def order() -> list[tuple[float, int, float, Lane]]:
        return sorted(
            (lane[1] - max(now - since[lane], 0) // AGING_S, capacity.used(project_slots(lane[0])), since[lane], lane)
            for lane, waiting in lanes.items()
            if waiting
        )

    turns = order()
    while turns:
        priority, slots, _, lane = heapq.heappop(turns)
        ticket = lanes[lane].pop()
        hold = capacity.offer(ticket)
        yield ticket, hold
        if hold is None:
            since[lane] = now if ticket.need(AGENTS) else since[lane]
            turns = order()
        elif lanes[lane]:
            # Count an extra slot, so that this lane's next ticket comes after those of the other Projects.
            heapq.heappush(turns, (priority, slots + 1, since[lane], lane))


class _Capacity:
    def __init__(self, holders: Mapping[str, Sequence[str]], most_active: int, now: float) -> None:
        self._holders = defaultdict(tuple[str, ...], {resource: tuple(ids) for resource, ids in holders.items()})
        self._most_active = most_active
        self._now = now
        # For each Project, the holds of its tickets that lack something other than its own slots.
        self._stalled: dict[str, list[Hold]] = defaultdict(list)
        self._reserved: dict[str, list[Hold]] = defaultdict(list)
        self._draining: Hold | None = None

    def used(self, resource: str) -> int:
        return len(self._holders[resource])

    def offer(self, ticket: Ticket) -> Hold | None:
        hold = self._hold_of(ticket)
        if hold is None:
            for need in ticket.needs:
                self._holders[need.resource] += (ticket.id,)
        return hold

    def _hold_of(self, ticket: Ticket) -> Hold | None:
        slots = ticket.need(project_slots(ticket.project))
        if slots and (hold := self._project_hold(ticket, slots)):
            return hold
        full = next((need for need in ticket.needs if self.used(need.resource) >= need.limit), None)
        if full is None:
            return None
        hold = Hold(full, self._holders[full.resource])
        if slots:
            self._stalled[ticket.project].append(hold)
            if self._now - ticket.since >= OVERDUE_S and not self._reserved[ticket.project]:
                self._reserved[ticket.project].append(hold)
        return hold

    def _project_hold(self, ticket: Ticket, slots: Need) -> Hold | None:
        free = slots.limit - self.used(slots.resource)
        if free <= 0:
            return Hold(slots, self._holders[slots.resource])
        if free == slots.limit and not self._draining:
            active = [ids for resource, ids in self._holders.items() if resource.startswith(project_slots("")) and ids]
            if len(active) >= self._most_active:
                # Admit nothing more until an active Project has drained, or this Project would starve.
                everyone = tuple(holder for ids in active for holder in ids)
                self._draining = Hold(Need(ACTIVE_PROJECTS, self._most_active), everyone)
        if self._draining:
            return self._draining
        in_the_way = [hold for hold in self._stalled[ticket.project] if hold.need.resource in ticket.next_needs]
        for holds in (in_the_way, self._reserved[ticket.project]):
            if len(holds) >= free:
                return holds[0]
        return None
