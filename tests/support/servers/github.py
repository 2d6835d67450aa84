"""A repository's GitHub: a bare remote, and the file that the stand-in `gh` answers from."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache

from tests.support.repos import Repo

URL = "https://github.example/acme/shop"
# Found on import, before an in-process Box puts the stand-in on the PATH.
REAL_GH = shutil.which("gh")


class GitHub:
    def __init__(self, repo):
        self.remote = Repo(repo.path.with_name(f"{repo.path.name}.git"))
        repo.git("clone", "--quiet", "--bare", repo.path, self.remote.path)
        repo.git("remote", "add", "origin", self.remote.path)
        self._file = repo.path / ".git" / "github.json"
        self._file.write_text(json.dumps({"issues": {}, "pulls": {}, "calls": []}))

    @contextmanager
    def changing(self):
        with self._file.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield (state := json.load(file))
            file.seek(0)
            file.truncate()
            json.dump(state, file)

    def __getitem__(self, part):
        with self.changing() as state:
            return state[part]

    def file_issue(self, number, title, body):
        with self.changing() as state:
            state["issues"][str(number)] = {"title": title, "body": body, "url": f"{URL}/issues/{number}"}

    def comment(self, number, text, *, by="MEMBER", **place):
        with self.changing() as state:
            comments = state["pulls"][str(number)]["line_comments"]
            comments.append(
                {"id": len(comments), "body": text, "author_association": by, "user": {"login": by.lower()}, **place}
            )

    def clone(self):
        """A separate clone of the remote, as a colleague would have."""
        self.remote.git("clone", "--quiet", self.remote.path, folder := tempfile.mkdtemp(dir=self.remote.path.parent))
        return Repo(folder)

    def squash(self, number):
        clone = self.clone()
        with self.changing() as state:
            pull = state["pulls"][str(number)]
            clone.git("merge", "--squash", f"origin/{pull['headRefName']}")
            pull |= {"state": "MERGED", "mergeCommit": {"oid": (sha := clone.commit({}, pull["title"]))}}
            clone.git("push", "--quiet")
        return sha

    def calls_that_real_gh_would_refuse(self):
        """Compares the recorded calls with the flags and --json fields that the real `gh` lists offline."""
        refused = []
        for call in self["calls"]:
            command = tuple(call[:1] if call[0] == "api" else call[:2])
            flags = {each.partition("=")[0] for each in call if each.startswith("--")}
            fields = set(call[call.index("--json") + 1].split(",")) if "--json" in call else set()
            unknown = flags - _words_of(*command, "--help") | (fields and fields - _words_of(*command, "--json"))
            refused += [(command, unknown)] if unknown else []
        return refused


@cache
def _words_of(*arguments):
    env = {"HOME": os.environ["HOME"], "GH_TOKEN": "made-up", "GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"}
    result = subprocess.run([REAL_GH, *arguments], env=env, capture_output=True, text=True)
    return set(re.findall(r"[\w-]+", result.stdout + result.stderr))
