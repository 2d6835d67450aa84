"""The releases of a chaos run, and what must be true of them afterwards."""

from collections import Counter

from tests.support.release import ReleaseHandle, add_remote

WORKS_PER_RELEASE = 4


class Releaser:
    """A person who releases one Project again and again, and authorises whatever is ready."""

    def __init__(self, box, repo, notes):
        self.box, self.repo, self.published = box, repo, notes / f"{repo.path.name}.published"
        self.remote = add_remote(repo)
        self.remote.git("config", "core.logAllRefUpdates", "true")
        self.settings = {"publish_command": f'sleep 0.3; echo "$AGENTBOX_REVISION" >> {self.published}; sleep 0.3'}
        self.releases = []

    @property
    def is_busy(self):
        return bool(self.releases) and self.releases[-1]["status"] != "released"

    def tend(self, project, create):
        if self.is_busy:
            address = f"releases/{self.releases[-1].id}/authorize/"
            self.box.http.post(address, json={"actions": ["tag", "push", "publish"]})
        elif create and len(self.box.all("works/", project=project)) > WORKS_PER_RELEASE * len(self.releases):
            self.releases.append(ReleaseHandle(self.box, project, f"v{len(self.releases) + 1}"))

    def broken_promises(self):
        records = [release.read() for release in self.releases]
        steps = [step for record in records for step in record["steps"]]
        checked = {sha for (sha,) in self.box.sql(_PASSED_RELEASE_CHECK)}
        authorised = Counter((step["action"], step["revision"]) for step in steps if step["status"] != "withdrawn")
        pushed = self.remote.git("rev-list", "-g", "main").split()
        published = Counter(self.published.read_text().split() if records else [])
        faults = {
            "pushed a commit without a word": any(not authorised["push", sha] for sha in pushed),
            "published more often than authorised": any(n > authorised["publish", s] for s, n in published.items()),
            "let out an unchecked commit": not {*pushed, *published} <= checked,
            "has other tags than its releases": set(self.remote.git("tag").split()) != {r["name"] for r in records},
            "has a release that is not out": any(
                self.remote.git("rev-parse", f"{record['name']}^{{commit}}", check=False) != record["revision"]
                or record["revision"] not in published
                for record in records
            ),
        }
        return [f"{self.repo.path.name} {fault}" for fault, happened in faults.items() if happened]


_PASSED_RELEASE_CHECK = "SELECT revision FROM works_checkrun WHERE status = 'passed' AND stage = 'release'"
