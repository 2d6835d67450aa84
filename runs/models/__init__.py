"""The records of execution."""

from runs.models.approval import Approval, Rule
from runs.models.cooldown import Cooldown
from runs.models.job import Job, Lease, Worker
from runs.models.release import Release, ReleaseStep

__all__ = ["Approval", "Cooldown", "Job", "Lease", "Release", "ReleaseStep", "Rule", "Worker"]
