"""The Prometheus metrics. They are read from the records at each scrape, so all web processes agree."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import SupportsFloat

from django.utils import timezone
from prometheus_client import CollectorRegistry
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from agentbox.status.profile_usage import ProfileUsage, failovers_by_profile, usage_by_profile
from runs.lifecycle.liveness import live_workers
from runs.models import Job
from works.models import Attempt, Profile, Work
from works.models.work import CURRENT
from works.vocabulary import Reason, Status

# A script may make a Profile for each task, so only this many deleted Profiles keep their series.
DELETED_PROFILES = 50
# The waits that end by themselves. A person ends the others.
QUEUE_REASONS = (
    *(Reason.CAPACITY, Reason.DEPENDENCY, Reason.OVERLAP),
    *(Reason.HEAVY_CHECK, Reason.RELEASE_FREEZE, Reason.BACKOFF),
)
OTHER = "other"


def scrape(accept: str) -> tuple[bytes, str]:
    """The metrics and their content type, in a format that the Accept header allows."""
    encode, content_type = choose_encoder(accept)
    registry = CollectorRegistry()
    registry.register(_Records())
    return encode(registry), content_type


class _Records(Collector):
    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("agentbox_workers", "Workers that are alive.", len(live_workers()))
        yield from _jobs()
        yield from _works()
        yield from _profiles()


def _jobs() -> Iterator[Metric]:
    now, running = timezone.now(), Counter[str]()
    ages: dict[str, list[float]] = {reason: [] for reason in (*QUEUE_REASONS, OTHER)}
    jobs = Job.objects.filter(status__in=Job.OPEN).values_list("status", "kind", "created_at", "work__reason")
    for status, kind, created_at, reason in jobs:
        if status == Job.Status.RUNNING:
            running[kind] += 1
        else:
            ages[reason if reason in ages else OTHER].append((now - created_at).total_seconds())
    depth = {reason: len(each) for reason, each in ages.items()}
    oldest = {reason: max([0, *each]) for reason, each in ages.items()}
    yield _gauge("queue_depth", "Queued Jobs, by why they wait.", "reason", depth)
    yield _gauge("queue_oldest_age_seconds", "Age of the oldest queued Job, or 0.", "reason", oldest)
    yield _gauge("jobs_running", "Running Jobs.", "kind", running, always=Job.Kind.values)


def _works() -> Iterator[Metric]:
    works = list(Work.objects.filter(CURRENT).values_list("status", "reason"))
    statuses = Counter(status for status, _ in works)
    reasons = Counter(reason for status, reason in works if status == Status.WAITING)
    yield _gauge(
        "works",
        "Works that are under way or, if completed, await their merge.",
        "status",
        statuses,
        always=(status for status in Status.values if status != Status.CANCELLED),
    )
    yield _gauge(
        "works_waiting",
        "Works that wait for a person.",
        "reason",
        reasons,
        always=(reason for reason in Reason.values if reason not in QUEUE_REASONS),
    )


def _profiles() -> Iterator[Metric]:
    attempts = _counter("attempts", "Attempts that have ended.", "status")
    failovers = _counter("failovers", "Times that a Role left this Profile for another by itself.")
    seconds = _counter("agent_seconds", "How long the agents of ended Attempts ran, without waits for a person.")
    tokens = _counter("tokens", "Tokens that ended Attempts reported.")
    cost = _counter("cost", "Cost that ended Attempts reported.", "currency")
    unknown_tokens = _counter("attempts_with_unknown_tokens", "Ended Attempts that reported no tokens, or only some.")
    unknown_cost = _counter("attempts_with_unknown_cost", "Ended Attempts that reported no cost.")

    usage, left = usage_by_profile(), failovers_by_profile()
    existing = set(Profile.objects.values_list("name", flat=True))
    deleted = [name for name in (*sorted(left.keys() - usage.keys()), *usage) if name not in existing][
        -DELETED_PROFILES:
    ]
    # A count starts at 0, since Prometheus sees no increase in a series that starts at 1.
    for name in sorted([*existing, *deleted]):
        ended = usage.get(name, ProfileUsage()).ended
        for status in Attempt.Status.values:
            if status != Attempt.Status.RUNNING:
                attempts.add_metric([name, status], ended.by_status[status])
        failovers.add_metric([name], left[name])
        seconds.add_metric([name], ended.active_ms / 1000)
        unknown_tokens.add_metric([name], ended.unknown_tokens)
        unknown_cost.add_metric([name], ended.unknown_cost)
        if ended.tokens is not None:
            tokens.add_metric([name], ended.tokens)
        for currency, amount in sorted(ended.costs.items()):
            cost.add_metric([name, currency], float(amount))
    yield from (attempts, failovers, seconds, tokens, cost, unknown_tokens, unknown_cost)


def _counter(name: str, about: str, *labels: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"agentbox_{name}", about, labels=["profile", *labels])


def _gauge(
    name: str, about: str, label: str, values: Mapping[str, SupportsFloat], *, always: Iterable[str] = ()
) -> Metric:
    gauge = GaugeMetricFamily(f"agentbox_{name}", about, labels=[label])
    for key in sorted({*always, *values}):
        gauge.add_metric([str(key)], float(values.get(key, 0)))
    return gauge
