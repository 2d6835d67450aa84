import shutil
from pathlib import Path

import pytest

from works.git.merges.landing import CheckoutBusy, require_idle
from works.git.repository import Repository


def test_a_worktree_that_is_removed_while_it_is_read_hides_no_other(repo, tmp_path, monkeypatch):
    git_dir = repo.path / ".git"
    for name in ("leaving", "staying"):
        repo.git("worktree", "add", "--quiet", "-b", name, tmp_path / name)
    (git_dir / "worktrees/staying/MERGE_HEAD").touch()
    read = Path.read_bytes

    def read_too_late(file):
        if file == git_dir / "worktrees/leaving/HEAD":
            shutil.rmtree(file.parent)
        return read(file)

    monkeypatch.setattr(Path, "read_bytes", read_too_late)

    require_idle(Repository(git_dir), "main")

    assert not (git_dir / "worktrees/leaving").exists()
    with pytest.raises(CheckoutBusy, match="in the middle of"):
        require_idle(Repository(git_dir), "staying")
