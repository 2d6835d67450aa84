"""Artifacts and check results. Those without a Work belong to a commit of the Project."""

from pathlib import Path

from django.db import models

from works.home import ProjectFolder, WorkFolder
from works.models.attempt import Attempt
from works.models.base import AppendOnly, Measured, Record
from works.models.project import Project
from works.models.work import Work


class ArtifactRef(Record, AppendOnly):
    class Kind(models.TextChoices):
        PLAN = "plan"
        PATCH = "patch"
        COMMIT = "commit"
        CHECK_REPORT = "check_report"
        REVIEW = "review"
        REPORT = "report"
        HANDOFF = "handoff"
        PROMPT = "prompt"
        TRAIL = "trail"
        HISTORY = "history"
        SETUP_LOG = "setup_log"
        PUBLISH_LOG = "publish_log"
        MANIFEST = "manifest"
        ATTACHMENT = "attachment"
        COMMAND_LOG = "command_log"

    project = models.ForeignKey(Project, models.PROTECT, related_name="artifacts")
    work = models.ForeignKey(Work, models.PROTECT, null=True, blank=True, related_name="artifacts")
    attempt = models.ForeignKey(Attempt, models.PROTECT, null=True, blank=True, related_name="artifacts")
    kind = models.CharField(max_length=20, choices=Kind)
    locator = models.TextField(help_text="A path in its owner's folder, or for a commit its id.")
    digest = models.CharField(max_length=64, help_text="SHA-256 of the bytes.")
    size = models.PositiveBigIntegerField()
    media_type = models.CharField(max_length=100)
    producer = models.CharField(max_length=200)
    revision = models.CharField(max_length=64, blank=True, help_text="The commit that it is about.")

    class Meta:
        verbose_name = "artifact"

    def __str__(self) -> str:
        return f"{self.kind} {self.locator}"

    @property
    def name(self) -> str:
        """An attachment's original file name."""
        return self.locator.split("-", 2)[-1]

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def path(self) -> Path:
        folder = WorkFolder.of(self.work_id) if self.work_id else ProjectFolder.of(self.project_id)
        return folder.path / self.locator

    @property
    def pruned(self) -> bool:
        is_gone = self.kind == self.Kind.CHECK_REPORT and not self.path.exists()
        return is_gone and self.work is not None and self.work.has_pruned(self.created_at)


class CheckRun(Record, Measured):
    class Status(models.TextChoices):
        RUNNING = "running"
        PASSED = "passed"
        FAILED = "failed"
        CANCELLED = "cancelled"
        TIMED_OUT = "timed_out"
        KNOWN_FAILURES = "known_failures", "Only known failures"

    class Purpose(models.TextChoices):
        PUT_BACK = "put_back", "with the base's tests or check definitions"
        PROOF = "proof", "with the Work's tests on the base's code"
        CROSS = "cross", "with another candidate's tests"
        CONTROL = "control", "in a clean worktree"

    RED = (Status.FAILED, Status.TIMED_OUT)
    GREEN = (Status.PASSED, Status.KNOWN_FAILURES)

    project = models.ForeignKey(Project, models.PROTECT, related_name="check_runs")
    work = models.ForeignKey(Work, models.PROTECT, null=True, blank=True, related_name="check_runs")
    job_id = models.CharField(max_length=12, db_index=True)
    name = models.CharField(max_length=100)
    command = models.TextField()
    stage = models.CharField(max_length=20, blank=True, help_text="Empty for a command that was run on demand.")
    revision = models.CharField(max_length=64)
    tree = models.CharField(max_length=64, blank=True, help_text="Set only if it ran in a scratch worktree.")
    candidate_of = models.CharField(max_length=64, blank=True, help_text="For a merge candidate, the Work's head.")
    fingerprint = models.CharField(max_length=64, help_text="A digest of the environment that it ran in.")
    status = models.CharField(max_length=20, choices=Status, default=Status.RUNNING)
    exit_code = models.IntegerField(null=True, blank=True)
    detail = models.TextField(blank=True)
    reused_from = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    log = models.ForeignKey(ArtifactRef, models.PROTECT, null=True, blank=True, related_name="+")
    purpose = models.CharField(
        max_length=20, choices=Purpose, blank=True, help_text="Set if it ran only to examine a Work's tests."
    )
    results = models.ForeignKey(
        ArtifactRef, models.PROTECT, null=True, blank=True, related_name="+", help_text="Its results by test, as JSON."
    )
    flaky = models.BooleanField(default=False, help_text="It, or one of its tests, both failed and passed.")
    flaky_tests = models.JSONField(default=list, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = (models.Index(fields=["tree"]), models.Index(fields=["project", "created_at"]))

    def __str__(self) -> str:
        return f"{self.name} at {self.revision[:8]}"

    @property
    def log_path(self) -> Path | None:
        return self.log.path if self.log and self.log.path.exists() else None

    @property
    def log_pruned(self) -> bool:
        return self.log is not None and self.log.pruned

    @property
    def stale(self) -> bool:
        return (self.candidate_of or self.revision) != (self.work.head_sha if self.work else self.project.tip)
