"""Records a home as this version writes it, with its repository, a backup, and how it reads through the API.

python -m tests.releases.record NAME
"""

import json
import shutil
import sys
import tarfile
from pathlib import Path

from tests.support.box import AGENT, Box
from tests.support.repos import Repo
from tests.support.schedule import ScheduleHandle
from tests.support.script import ask, error, hang, implement, report, say, write
from tests.support.servers.github import GitHub
from tests.support.waiting import eventually

# Records hold absolute paths, so they are written under one that says nothing about the machine.
ROOT = Path("/tmp/agentbox-release")
RECORDS = ("attempts", "decisions", "handoffs", "artifacts", "checks", "jobs", "ledger")


def stored(record):
    """Without what is derived at each read: wording may change, a version covers paths, and a budget rolls on."""
    derived = ("standing", "next_step", "usage", "version", "budget")
    return {name: value for name, value in record.items() if name not in derived}


def readings(box):
    read = {
        name: list(map(stored, box.all(f"{name}/")))
        for name in ("projects", "profiles", "works", "approvals", "findings", "templates")
    }
    for schedule in box.all("schedules/"):
        read[schedule["id"]] = stored(schedule)
        read[f"{schedule['id']}/occurrences"] = box.all(f"schedules/{schedule['id']}/occurrences/")
    for work in read["works"]:
        read |= {f"{work['id']}/{name}": box.all(f"works/{work['id']}/{name}/") for name in RECORDS}
        read |= {f"{a['id']}/events": box.all(f"attempts/{a['id']}/events/") for a in read[f"{work['id']}/attempts"]}
    return json.loads(json.dumps(read).replace(str(box.root), str(ROOT)))


def populate(box):
    def agent(name, *runs):
        script = box.agent_command(name, *runs)[-1]
        return box.profile(name=name, command=["/usr/bin/python3", shutil.copy(AGENT, ROOT), script])

    repo = Repo.create(ROOT / "repo", {"README.md": "A sample.\n", ".gitignore": ".env\n"})
    repo.write({".env": "MODE=test\n"})
    project = box.project(
        repo,
        copy_files=[".env"],
        setup_command="touch made.lock",
        checks=[{"name": "exists", "command": "cat new.txt"}],
    )
    done = box.work(
        project,
        objective="Completed, after a failover",
        criteria=["new.txt exists"],
        planner=agent("planner", say("Add it.") + report("planned", decisions=["Plain text."])),
        executor=agent("exhausted", write("half.txt") + error("HTTP 429")),
        fallbacks={"executor": [agent("executor", ask() + implement())]},
        reviewer=agent("reviewer", report("approved", criteria=[{"index": 0, "met": True}])),
    )
    done.answer("allow")
    done.completes()
    done.clean_up()
    halting = agent("halting", write("half.txt") + hang(), implement())
    stopped = box.work(project, objective="Stopped", executor=halting).hangs()
    stopped.do("stop")
    stopped.reaches("stopped")
    GitHub(on_github := Repo.create(ROOT / "other"))
    other = box.project(on_github, checks=[{"name": "ok", "command": "true"}])
    merged = box.work(other, objective="Merged", executor=agent("merging", implement()))
    merged.completes()
    box.ended_job(merged.do("pull-request")["job"])
    merged.merge()
    eventually(lambda: merged["cleanup"] == "done")
    scanning = agent("scanning", report("explored", findings=[{"text": "A leak", "path": "README.md"}]))
    scan = ScheduleHandle(box, other, "scan", agent=scanning, paused=True)
    scanned = box.handle(scan.run()["work"])
    eventually(lambda: scanned["cleanup"] == "done")
    box.post("templates/", 201, name="Usual", work={"criteria": ["It works"]})
    sent = [{"name": "notes.txt", "content": "bm90ZXM="}]
    draft = box.work(project, objective="Drafted", executor=agent("direct", implement()), attachments=sent, start=False)
    draft.do("amend", objective="Draft")
    draft.do("waive", check="exists")
    box.work(project, objective="Running when the machine died", executor=halting).hangs()


def main(name):
    ROOT.mkdir()
    with Box(ROOT) as box:
        box.token = box.cli("token", "create").stdout.strip()
        populate(box.up())
        box.kill_everything()
        box.sql("UPDATE runs_worker SET host = 'gone'")
        box.sql("VACUUM")
        (ROOT / "expected.json").write_text(json.dumps({"token": box.token, "readings": readings(box.web())}))
        box.cli("backup", ROOT / "backup.zip")
        box.ctrl_c()

    def anonymous(member):
        left_out = member.name.endswith((".out", ".sample", "signing.key")) or member.name == "./home/logs"
        member.uname = member.gname = ""
        return None if left_out else member

    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz"), "x:xz") as archive:
        archive.add(ROOT, ".", filter=anonymous)
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(sys.argv[1])
