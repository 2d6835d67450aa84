"""A repository, and how Works run in it."""

from pathlib import Path

from django.db import models

from works.git.repository import Repository
from works.models.base import Record
from works.vocabulary import ApprovalPolicy


class Project(Record):
    class MergeStrategy(models.TextChoices):
        SQUASH = "squash"
        MERGE = "merge"

    name = models.CharField(max_length=200)
    path = models.TextField(help_text="The root of the user's checkout.")
    git_dir = models.TextField(help_text="The Git folder that all of the repository's worktrees share.")
    subpath = models.TextField(blank=True, help_text="Where agents, setup and checks start, below the root.")
    remote_url = models.TextField(blank=True)
    target_branch = models.CharField(max_length=255)
    merge_strategy = models.CharField(max_length=10, choices=MergeStrategy, default=MergeStrategy.SQUASH)

    setup_command = models.TextField(blank=True)
    copy_files = models.JSONField(default=list, blank=True)
    checks = models.JSONField(default=list, blank=True)
    env = models.JSONField(default=dict, blank=True)
    read_paths = models.JSONField(default=list, blank=True)
    write_paths = models.JSONField(default=list, blank=True)

    bindings = models.JSONField(default=dict, blank=True)
    fallbacks = models.JSONField(default=dict, blank=True)
    approval_policy = models.CharField(max_length=20, choices=ApprovalPolicy, default=ApprovalPolicy.EDITS)
    resume_after_quota = models.BooleanField(default=False)
    accepted_gaps = models.JSONField(default=list, blank=True)

    max_agents = models.PositiveIntegerField(default=2)
    attempt_timeout_s = models.PositiveIntegerField(default=4 * 3600)
    attempt_silence_s = models.PositiveIntegerField(default=20 * 60)
    setup_timeout_s = models.PositiveIntegerField(default=30 * 60)
    command_silence_s = models.PositiveIntegerField(null=True, blank=True)

    removed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def repository(self) -> Repository:
        return Repository(Path(self.git_dir))
