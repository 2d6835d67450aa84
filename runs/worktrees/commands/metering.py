"""Applies a Project's `resources` to one command, and moves its large files aside if it exceeds the disk limit."""

import time
from dataclasses import replace

from runs.limits import MIB
from runs.sandbox.resources.limits import ResourceLimits
from runs.sandbox.resources.meter import ResourceMeter
from runs.worktrees.base import JobWorktree
from works.errors import AgentBoxError
from works.evidence.checks import some_names
from works.git.worktrees.set_aside import set_aside_bulk
from works.models.base import new_id

# The most that is left to be committed after a command has passed its disk limit.
KEPT_BYTES = 20 * MIB


class WorktreeMeter(ResourceMeter):
    def __init__(self, job_tree: JobWorktree) -> None:
        folder = job_tree.folder.path
        super().__init__(replace(ResourceLimits.defaults(folder), **job_tree.project.resources), own=folder)
        self._job_tree = job_tree
        # File times come from a coarser clock.
        self._since = time.time() - 0.05

    def conclude(self) -> str:
        """Call once the command has ended, and before its files are saved. Returns why it was stopped, or ""."""
        if self.breach is None:
            return ""
        return f"{self.breach} {self._set_aside() if self.breach.setting == 'disk_mb' else ''}".strip()

    def _set_aside(self) -> str:
        job_tree = self._job_tree
        to, keep_bytes = job_tree.folder.set_aside / new_id(), min(KEPT_BYTES, self.limits.disk_mb * MIB // 2)
        try:
            moved = set_aside_bulk(job_tree.worktree, job_tree.head, since=self._since, keep_bytes=keep_bytes, to=to)
        except (AgentBoxError, OSError) as error:
            return f"Its large files could not be kept out of the next commit. {job_tree.masker.data(str(error))}"
        # A scratch worktree is about to be removed with all its files.
        if not moved or job_tree.folder != job_tree.owner.folder:
            return ""
        names = job_tree.masker.data(some_names(moved).encode(errors="replace").decode())
        return f"Too large to commit, and kept in {to} until the Work is cleaned up: {names}."
