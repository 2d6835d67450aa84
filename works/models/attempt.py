"""One run of a Role, with a frozen copy of the Profile settings that it ran with."""

from pathlib import Path
from typing import Any

from django.db import models

from works.home import WorkFolder
from works.models.base import HistoryIsImmutable, Measured
from works.models.binding import Seated
from works.models.budget import Budget
from works.models.work import Work
from works.vocabulary import FailureClass, Outcome, Role


class AttemptQuerySet(models.QuerySet["Attempt"]):
    def update(self, **kwargs: Any) -> int:
        """Only a running Attempt can change."""
        return models.QuerySet.update(self.filter(status="running"), **kwargs)


class AttemptManager(models.Manager["Attempt"]):
    # Django sets it on `work.attempts`.
    instance: Work

    def get_queryset(self) -> AttemptQuerySet:
        return AttemptQuerySet(self.model, using=self._db)

    def steps(self) -> models.QuerySet["Attempt"]:
        """The Attempts that brought the Work to where it stands, oldest first: neither answers nor undone ones."""
        return self.filter(question="").exclude(number__in=self.instance.undone_attempts).order_by("number")


class Attempt(Seated, Measured):
    class Status(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        CANCELLED = "cancelled"
        PARKED = "parked"
        REPLACED = "replaced"
        INTERRUPTED = "interrupted"
        FAILED = "failed"

    work = models.ForeignKey(Work, models.PROTECT, related_name="attempts")
    number = models.PositiveIntegerField()
    round = models.PositiveIntegerField()
    profile = models.CharField(max_length=100)
    binding_revision = models.PositiveIntegerField()
    amendments = models.PositiveIntegerField(default=0, help_text="The Work's amendment count at the start.")
    resolution = models.JSONField(default=dict)
    supersedes = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    native_session_id = models.TextField(blank=True)
    question = models.TextField(blank=True, help_text="Set if it only answers this question, and changes nothing.")

    status = models.CharField(max_length=20, choices=Status, default=Status.RUNNING)
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    failure_class = models.CharField(max_length=20, choices=FailureClass, blank=True)
    failure_cause = models.CharField(max_length=20, blank=True, help_text="Such as quota, sign_in, context or stuck.")
    failure_detail = models.TextField(blank=True)
    report = models.JSONField(null=True, blank=True)
    activity = models.JSONField(default=dict, blank=True, help_text="The agent's last steps, for the next Handoff.")
    last_decision = models.PositiveIntegerField(default=0, help_text="The last Decision that it was sent.")
    head_before = models.CharField(max_length=64)
    head_after = models.CharField(max_length=64, blank=True)
    usage = models.JSONField(null=True, blank=True)
    active_s = models.FloatField(default=0, help_text="How long its agent ran, not counting waits for a person.")
    budget = models.ForeignKey(Budget, models.PROTECT, null=True, blank=True, related_name="attempts")
    ended_at = models.DateTimeField(null=True, blank=True)

    objects = AttemptManager()

    class Meta:
        indexes = (
            models.Index(fields=["created_at"]),
            models.Index(fields=["budget", "ended_at"]),
            models.Index(fields=["work"], condition=models.Q(status="running"), name="running_attempts"),
        )
        constraints = (
            models.UniqueConstraint(fields=["work", "number"], name="attempts_are_numbered"),
            models.UniqueConstraint(
                fields=["work"], condition=models.Q(status="running", question=""), name="one_running_attempt"
            ),
        )

    def __str__(self) -> str:
        return f"Attempt {self.number}: {self.role} ({self.profile})"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise HistoryIsImmutable("Attempt")
        super().save(*args, **kwargs)

    @property
    def writes(self) -> bool:
        return self.role == Role.EXECUTOR

    @property
    def splits(self) -> bool:
        """Whether this is the Planner of a split, which must propose tasks."""
        return self.role == Role.PLANNER and self.work.is_split

    @property
    def has_delivered(self) -> bool:
        """Whether it reported a result, rather than a question or a failure."""
        return self.outcome not in ("", Outcome.BLOCKED, Outcome.FAILED)

    @property
    def is_undone(self) -> bool:
        return self.number in self.work.undone_attempts

    @property
    def is_step(self) -> bool:
        """Whether it is one of `work.attempts.steps()`."""
        return not self.question and not self.is_undone

    @property
    def events_path(self) -> Path:
        return WorkFolder.of(self.work_id).events(self.id)

    @property
    def events_pruned(self) -> bool:
        return self.work.has_pruned(self.created_at) and not self.events_path.exists()
