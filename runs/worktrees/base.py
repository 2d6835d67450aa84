"""A Job's access to a worktree. Every process that touches the tree starts here."""

import os
import shutil
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from runs.lifecycle.claims import Claim, Interrupted
from runs.models import Job
from runs.sandbox import proxy, tree_lock, versions
from runs.sandbox.checkout import Redirect
from runs.sandbox.mounts import Confinement
from runs.sandbox.network_control import with_network_control
from runs.sandbox.process import SandboxCommand, Stream, running, wait
from runs.sandbox.provider import probe
from runs.sandbox.resources.meter import ResourceMeter
from runs.sandbox.system import git_configuration, system_environment
from runs.worktrees import caches, takeover
from runs.worktrees.hidden_branches import must_hide_branches, stand_ins_without_others
from works import ledger
from works.config import secrets
from works.config.capabilities import CapabilityGap
from works.errors import EnvironmentFault
from works.git.worktrees.worktree import Worktree
from works.home import WorkFolder
from works.models import Project, Work
from works.system import files
from works.vocabulary import Capability, Grant

# Checking out or saving a very large tree is slow, but it must not hang.
GIT_TIMEOUT_S = 15 * 60
# The repository's Git data is read-only, so these installers would fail a package's install script.
_NO_HOOKS = {"HUSKY": "0", "LEFTHOOK": "0", "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1"}


class JobWorktree(ABC):
    work: Work | None

    def __init__(
        self, claim: Claim, owner: Work | Project, *, folder: WorkFolder, branch: str, lock: Path, git_stoppable: bool
    ) -> None:
        """With `git_stoppable`, a stop ends a slow Git command. That suits a download, but never a save."""
        self._git_stoppable = git_stoppable
        self._lock = lock
        self.claim = claim
        # The Work or Project that the logs and results belong to.
        self.owner = owner
        self.project = owner.project if isinstance(owner, Work) else owner
        self.folder = folder
        self.network_limit = owner.network_limit
        self.provider = probe() if self.network_limit is None else with_network_control(probe())
        self.masker = secrets.masker_for(owner)
        self.worktree = Worktree(self.project.repository, folder, branch, self._confine_git, self.tree_lock)

    @property
    @abstractmethod
    def head(self) -> str: ...

    @property
    @abstractmethod
    def copied_files(self) -> list[str]:
        """The files copied from the user's checkout, which must never be committed."""

    @abstractmethod
    def note_copied(self, paths: list[str]) -> None: ...

    @property
    @abstractmethod
    def identity(self) -> tuple[str, int]:
        """A name for resources in shared services, and a port. Both are unique to this worktree."""

    @property
    def agent_home(self) -> Path:
        return self.folder.home

    @property
    def caches(self) -> Path:
        """The package cache folder. A release gets a private one, since agents can write to the shared one."""
        return (
            self.folder.home / "caches" if self.claim.job.kind == Job.Kind.RELEASE else caches.folder_of(self.project)
        )

    @property
    def variables(self) -> dict[str, str]:
        name, port = self.identity
        own = {"AGENTBOX_WORK_ID": name, "AGENTBOX_PORT": str(port)}
        return caches.variables(self.caches) | _NO_HOOKS | self._tool_variables() | own

    def _tool_variables(self) -> dict[str, str]:
        tree, path = self.folder.tree, system_environment(self.folder.home)["PATH"]
        moved = {}
        if self._redirect and not self.provider.enforced:
            # Without mounts, only PATH can be redirected from the user's checkout to the worktree.
            turned = os.pathsep.join(map(self._redirect.in_tree, path.split(os.pathsep)))
            moved = {"PATH": turned} if turned != path else {}
        return moved | versions.variables(tree / self.project.subpath, tree, moved.get("PATH", path))

    @property
    def _redirect(self) -> Redirect | None:
        """None if the checkout is the user's whole home, which also holds their tools."""
        checkout = Path(self.project.path)
        if Path.home().resolve().is_relative_to(checkout) or not checkout.is_dir():
            return None
        return Redirect(checkout, self.folder.tree, self.project.subpath)

    @property
    def withheld(self) -> list[str]:
        """The grants that this Job lacks. A merge ignores the Work's restrictions, since a person requested it."""
        job = self.claim.job
        own = self.owner.withheld if isinstance(self.owner, Work) and job.kind != Job.Kind.INTEGRATE else []
        return list(job.arguments.get("withheld", own))

    @property
    def project_env(self) -> dict[str, Any]:
        granted = Grant.SECRETS not in self.withheld
        return {name: value for name, value in self.project.env.items() if granted or isinstance(value, str)}

    @property
    def cwd(self) -> Path:
        cwd = self.folder.tree / self.project.subpath
        if not cwd.is_dir() or cwd.resolve() != cwd:
            raise EnvironmentFault(
                f"The Project's folder {self.project.subpath} is not in this commit. "
                f"Commit it first, or restore it in {self.folder.tree}, then retry."
            )
        return cwd

    def _gaps(self) -> dict[str, str]:
        """Return the sandbox capabilities that this machine lacks and nobody has waived, each with the reason."""
        missing: dict[str, str] = {}
        if not self.provider.enforced:
            missing[Capability.SANDBOX_ENFORCEMENT] = self.provider.problem
        if self.network_limit is not None and not self.provider.limits_network:
            missing[Capability.NETWORK_CONTROL] = self.provider.network.evidence
        accepted = {*self.owner.accepted_gaps, *self.project.accepted_gaps}
        return {name: why for name, why in missing.items() if name not in accepted}

    def require_sandbox(self) -> None:
        if gaps := self._gaps():
            raise CapabilityGap(gaps)

    @contextmanager
    def connect(
        self, command: SandboxCommand, *, also: Sequence[str] = (), serves: int | None = None
    ) -> Iterator[proxy.Connection]:
        """Yield the command, wired to a proxy if the network is limited. Without that, `spawn` gives it no network."""
        self.require_sandbox()
        if not self.provider.limits_network or not command.confinement.network:
            yield proxy.Connection(command)
            return
        hosts = [*(self.network_limit or ()), *also]
        with proxy.connect(command, self.provider, hosts, scratch=self.folder.scratch, serves=serves) as connection:
            yield connection

    @contextmanager
    def tree_lock(self) -> Iterator[int]:
        acquire = partial(tree_lock.acquire, self._lock, verify_claim=self.claim.verify, evict=self.claim.inherited)
        if takeover.is_unfinished(self.folder):
            self._take_over()
        with ExitStack() as stack:
            try:
                descriptor = stack.enter_context(acquire())
            except tree_lock.HeldRemotely:
                self._take_over()
                descriptor = stack.enter_context(acquire())
            yield descriptor

    def _take_over(self) -> None:
        # A Job that only reads another Job's worktree must not move it.
        if self.work and self.folder == self.work.folder and self.claim.job.work_id != self.work.id:
            raise EnvironmentFault("The Work's worktree is being taken from a lost worker. Ask again in a moment.")
        self.claim.verify()
        kept = takeover.replace_with_copies(self.folder, self.claim, self.provider)
        with self.claim.transaction():
            self._lock.unlink(missing_ok=True)
            takeover.finish(self.folder)
            ledger.note(self.owner, "taken_over", self.claim.actor, new={"kept": str(kept)})

    def wait_until_unlocked(self) -> None:
        """Return once no process of an earlier owner is left in the worktree."""
        with self.tree_lock():
            pass

    @contextmanager
    def spawn(
        self, command: SandboxCommand, stdio: tuple[Stream, Stream, Stream], meter: ResourceMeter | None = None
    ) -> Iterator[subprocess.Popen[bytes]]:
        """Our own Git commands have no `meter`, since no limit may keep files from being saved."""
        if not self.provider.enforced:
            self.require_sandbox()
        if self.provider.limits_network or Capability.NETWORK_CONTROL in self._gaps():
            command = replace(command, confinement=command.confinement.plus(Confinement(network=False)))
        with ExitStack() as stack:
            with self.tree_lock() as lock:
                process = stack.enter_context(running(command, self.provider, stdio=stdio, lock=lock, meter=meter))
                tree_lock.note_handover(lock)
            yield process

    def _base_confinement(self, *, writes: bool) -> Confinement:
        tree, git_dir = self.folder.tree, self.project.repository.git_dir
        alternates = git_dir / "objects" / "info" / "alternates"
        borrowed = (
            [git_dir / "objects" / line for line in alternates.read_text().splitlines()] if alternates.exists() else []
        )
        return Confinement(
            readable=[
                git_dir,
                *borrowed,
                tree / ".git",
                *([] if writes else [tree]),
                *map(Path, self.project.read_paths),
            ],
            writable=[tree] if writes else [],
        )

    @contextmanager
    def confinement(self, *, writes: bool) -> Iterator[Confinement]:
        """Yield the mounts for agents, setup and checks. Their Git writes to a throwaway copy of the git dir."""
        for path in self.project.sockets:
            if not os.path.exists(path):
                raise EnvironmentFault(f"The Project's socket {path} is not there. Start its service, then retry.")
        shared = [] if self.caches.is_relative_to(self.folder.home) else [self.caches]
        for folder in shared:
            caches.create(folder)
        writable = [self.folder.home, *shared, *map(Path, self.project.write_paths)]
        for path in writable:
            if not path.exists():
                path.mkdir(parents=True, exist_ok=True)
        git_dir = self.worktree.git_dir
        copies = Path(tempfile.mkdtemp(dir=self.folder.scratch, prefix="gitdir-"))
        try:
            hides_branches = self.work and must_hide_branches(self.work)
            others_hidden = stand_ins_without_others(self.worktree, self.head, copies) if hides_branches else {}
            copy = copies / "own"
            shutil.copytree(git_dir, copy, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns("modules"))
            own = Confinement(
                readable=[
                    git_dir / "modules",
                    self.folder.artifacts,
                    *(self.folder.path / name for name in versions.VERSION_FILES),
                    *map(Path, self.project.sockets),
                ],
                writable=writable,
                stand_ins={git_dir: copy, **others_hidden},
                redirect=self._redirect,
            )
            yield self._base_confinement(writes=writes).plus(own)
        finally:
            files.remove(copies)

    def _confine_git(
        self,
        argv: Sequence[str],
        *,
        env: dict[str, str],
        readable: Sequence[Path],
        writable: Sequence[Path],
        stdio: tuple[IO[bytes], IO[bytes], IO[bytes]],
    ) -> int:
        user_env, user_files = git_configuration()
        confinement = self._base_confinement(writes=True).plus(Confinement([*user_files, *readable], writable))
        command = SandboxCommand(
            argv, self.folder.tree, system_environment(self.folder.home) | user_env | env, confinement
        )
        # A save needs no network, and must not depend on a proxy.
        connecting = self.connect(command) if self._git_stoppable else nullcontext(proxy.Connection(command))
        with connecting as connection, self.spawn(connection.command, stdio) as process:
            deadline = time.monotonic() + GIT_TIMEOUT_S
            while time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    status = wait(process, 2)
                    stdio[2].write(connection.refusal_lines() if status else b"")
                    return status
                if self._git_stoppable and self.claim.interruption():
                    raise Interrupted
        raise EnvironmentFault(
            f"Git did not finish within {GIT_TIMEOUT_S // 60} minutes. Check the repository's filters, then retry."
        )
