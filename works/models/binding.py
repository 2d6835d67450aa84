"""The Profile that each of a Work's Roles is bound to."""

from django.db import models
from django.utils import timezone

from works.models.base import Record
from works.models.work import Work
from works.vocabulary import Role


class Seated(Record):
    """A record about one seat of a Work. A seat is a Role, or the Reviewer of one further review."""

    role = models.CharField(max_length=20, choices=Role)
    review = models.CharField(max_length=40, blank=True, help_text="The name of the further review that it is for.")

    class Meta:
        abstract = True

    @property
    def seat(self) -> dict[str, str]:
        return {"role": self.role, "review": self.review}

    @property
    def seat_name(self) -> str:
        """The seat's name in the API and in `replace`."""
        return self.review or self.role

    @property
    def seat_label(self) -> str:
        return f"Reviewer for {self.review}" if self.review else self.get_role_display()


class Binding(Seated):
    """Assigns a Profile to a Work's Role. Like Attempts, it stores the name, so history outlives a deleted Profile."""

    work = models.ForeignKey(Work, models.PROTECT, related_name="bindings")
    profile = models.CharField(max_length=100)
    revision = models.PositiveIntegerField(default=1)
    fallbacks = models.JSONField(default=list, blank=True)
    preferred = models.JSONField(default=list, blank=True, help_text="Earlier Profiles that ran out of quota.")
    escalation = models.JSONField(default=list, blank=True, help_text="The stronger Profiles that are still to come.")
    failed_rounds = models.PositiveIntegerField(default=0, help_text="Of the present Profile.")
    changed_by = models.CharField(max_length=200)
    changed_at = models.DateTimeField(default=timezone.now)
    why = models.TextField(blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["work", "role", "review"], name="one_binding_per_seat"),)

    def __str__(self) -> str:
        return f"{self.seat_name}: {self.profile}"
