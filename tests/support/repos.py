"""Real Git repositories for tests."""

import hashlib
import os
import subprocess
from pathlib import Path

IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Test"), ("EMAIL", "test@localhost"))
}


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, files=None, branch="main"):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "--quiet", f"--initial-branch={branch}")
        repo.commit({"README.md": "A sample.\n"} if files is None else files)
        return repo

    def git(self, *args, check=True):
        env = {"PATH": os.environ["PATH"], "HOME": os.devnull, **IDENTITY}
        command = ["git", "-c", "protocol.file.allow=always", "-c", "core.quotePath=false", "-C", self.path, *args]
        result = subprocess.run(command, env=env, capture_output=True, text=True, errors="surrogateescape")
        assert not (check and result.returncode), result.stderr
        return result.stdout.strip()

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="A commit"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def show(self, revision, path):
        return self.git("show", f"{revision}:{path}")

    def files(self, revision):
        return set(self.git("ls-tree", "-r", "-z", "--name-only", revision).split("\0")) - {""}

    def fingerprint(self):
        """The user's files, index and HEAD, byte for byte."""
        own = [
            path for path in self.path.rglob("*") if path.is_file() and ".git" not in path.relative_to(self.path).parts
        ]
        paths = [*own, self.path / ".git/index", self.path / ".git/HEAD", self.path / ".git/config"]
        return {str(path): hashlib.sha256(path.read_bytes()).hexdigest() for path in paths} | {
            "HEAD": self.git("rev-parse", "HEAD")
        }
