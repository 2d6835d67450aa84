"""Fills a Box with one of each kind of record."""

from tests.support.repos import Repo
from tests.support.schedule import ScheduleHandle
from tests.support.script import ask, implement, report
from tests.support.servers.github import GitHub
from tests.support.waiting import eventually


def one_of_each(box, folder):
    """Returns their ids, by the list that they belong to. The first Work is completed, the second waits."""
    repo = Repo.create(folder / "full")
    GitHub(repo).file_issue(1, "An issue", "- [ ] A criterion")
    agent = box.agent(ask("make one") + implement())
    settings = {"checks": [{"name": "unit", "command": "true"}], "env": {"A": "b"}, "max_agents": 8}
    project = box.project(repo, bindings=dict.fromkeys(("planner", "executor", "reviewer"), agent), **settings)
    done = box.work(project, executor=agent, issue="1", objective=None)
    planned = box.work(project, planner=box.agent(report("planned")), plan_approval=True)
    edit = box.work(project, workflow="direct_edit")
    explorer = box.agent(report("explored", findings=["Something"]))
    scan = ScheduleHandle(box, project, "scan", agent=explorer, work={"objective": "Look"})
    occurrence = box.post(f"schedules/{scan.id}/trigger/", 202)["occurrence"]
    approval = done.answer("allow", remember=True)
    edit.edit({"op": "write", "path": "a.txt", "content": "a"})
    done.completes()
    planned.waits("plan_approval")
    job = box.ended_job(done.do("pull-request")["job"])
    (finding,) = eventually(lambda: box.all("findings/", project=project))
    frozen = box.project(Repo.create(folder / "frozen"))
    drafts = {"project": project, "objective": "Twice", "executors": [agent] * 2, "start": False}
    return {
        "comparisons": [box.post("comparisons/", 201, **drafts)["id"]],
        "works": [done.id, planned.id, edit.id],
        "projects": [project, frozen],
        "templates": [box.post("templates/", 201, name="Usual", work={"criteria": ["It works"]})["id"]],
        "profiles": [agent],
        "attempts": done.attempts("id"),
        "approvals": [approval["id"]],
        "artifacts": [artifact["id"] for artifact in done.list("artifacts")],
        "jobs": [job["id"]],
        "rules": [rule["id"] for rule in box.all("rules/", project=project)],
        "portfolios": [box.post("portfolios/", 201, name="All", works=[done.id])["id"]],
        "releases": [box.post("releases/", 201, project=frozen, name="v1")["id"]],
        "schedules": [scan.id],
        "occurrences": [occurrence],
        "findings": [finding["id"]],
    }
