"""Hides Agent-Box's other branches from a candidate and from its judge, so that neither can see other candidates."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from works.git.worktrees.worktree import Worktree
from works.models import Work

_OURS = re.compile(rb"^\w+ refs/(heads/|remotes/[^/\s]+/)?agentbox/.*\n", re.MULTILINE)


def must_hide_branches(work: Work) -> bool:
    return work.comparison_id is not None or (not work.writes and hasattr(work, "judging"))


def stand_ins_without_others(worktree: Worktree, head: str, folder: Path) -> dict[Path, Path]:
    """Fill `folder` with stand-ins for the parts of the repository that name branches and their commits."""
    git_dir = worktree.repository.git_dir
    stand_ins = {git_dir / name: folder / name for name in ("refs", "logs", "worktrees") if (git_dir / name).is_dir()}
    for empty in stand_ins.values():
        empty.mkdir()
    if (git_dir / "refs" / "heads").is_dir():
        _copy_loose_refs(git_dir / "refs", folder / "refs")
        (own := folder / worktree.ref).parent.mkdir(parents=True, exist_ok=True)
        own.write_text(f"{head}\n")
    if (packed := git_dir / "packed-refs").is_file():
        stand_ins[packed] = folder / packed.name
        stand_ins[packed].write_bytes(_OURS.sub(b"", packed.read_bytes()))
    return stand_ins


def _copy_loose_refs(refs: Path, copy: Path) -> None:
    # Git may remove a ref or rename its lock file at any moment.
    with suppress(shutil.Error):
        shutil.copytree(refs, copy, dirs_exist_ok=True, ignore=shutil.ignore_patterns("agentbox", "*.lock"))
