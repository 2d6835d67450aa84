"""A temporary worktree and HOME for one commit, free of the ignored files that a Work's worktree can hold."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from runs.lifecycle.claims import Claim, Interrupted
from runs.sandbox.resources.limits import LimitPassed
from runs.worktrees import ports
from runs.worktrees.base import JobWorktree
from runs.worktrees.commands.run_command import index_log
from runs.worktrees.setup import set_up_worktree, setup_problem, tear_down
from works.errors import AgentBoxError, EnvironmentFault
from works.evidence import artifacts
from works.home import WorkFolder
from works.models import Project, Work
from works.models.base import new_id
from works.system import files


class SetupFailed(EnvironmentFault):
    pass


class ScratchWorktree(JobWorktree):
    def __init__(self, claim: Claim, owner: Work | Project, sha: str = "", *, trusted: str = "") -> None:
        """If an agent may have changed `sha`, pass as `trusted` a commit that no agent has changed."""
        self.work = owner if isinstance(owner, Work) else None
        self._sha, self._trusted = sha, trusted or sha
        self._copied: list[str] = []
        # Named after the Job, so that recovery can find and remove it.
        path = owner.folder.path / f"clean-{claim.job.id}"
        super().__init__(
            claim,
            owner,
            folder=WorkFolder(path),
            branch=f"agentbox/{claim.job.id}.clean",
            lock=path.with_suffix(".lock"),
            git_stoppable=True,
        )
        owner.folder.artifacts.mkdir(parents=True, exist_ok=True)

    @property
    def head(self) -> str:
        return self._sha

    @cached_property
    def identity(self) -> tuple[str, int]:
        """Use the Job's id and a new port, so that teardown leaves the Work's own database alone."""
        return self.claim.job.id, ports.free_port()

    @property
    def copied_files(self) -> list[str]:
        return self._copied

    def note_copied(self, paths: list[str]) -> None:
        self._copied = paths

    @contextmanager
    def prepared(self) -> Iterator[None]:
        self.require_sandbox()
        self.folder.create()
        try:
            self.worktree.tip(self.head)
            self.worktree.create()
            self._set_up()
            yield
        finally:
            self.discard()

    def discard(self) -> None:
        if self.folder.path.exists():
            # A failed teardown shows in its log, and must not replace the Job's result.
            with suppress(AgentBoxError):
                tear_down(self)
            self.worktree.remove()
            with self.tree_lock():
                self.project.repository.delete_ref(self.worktree.ref)
                files.remove(self.folder.path)
                self._lock.unlink()

    def _set_up(self) -> None:
        log = self.owner.folder.artifacts / f"setup-{new_id()}.log"
        result = set_up_worktree(self, trusted=self._trusted, log=log)
        index_log(self, log, artifacts.Kind.SETUP_LOG)
        if result.status == "cancelled":
            raise Interrupted
        if problem := setup_problem(self, result, log):
            raise LimitPassed(problem) if result.status == "over_limit" else SetupFailed(problem)
