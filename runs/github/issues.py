"""Imports a GitHub issue as a Work's task, and refreshes the task on request."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial

from django.db import transaction

from runs.actions.amend import amend_work
from runs.github.gh import ask
from runs.models import Job
from works import ledger
from works.actor import Actor
from works.config.environment import digest_of
from works.errors import WrongState
from works.models import Project, Work
from works.planning.markdown import MarkdownTask, parse_task

# Short, because an HTTP request waits for the answer.
TIMEOUT_S = 20


@dataclass(frozen=True)
class Issue:
    url: str
    task: MarkdownTask

    @property
    def record(self) -> dict[str, str]:
        return {"url": self.url, "digest": digest_of(asdict(self.task))}


def read_issue(project: Project, reference: str) -> Issue:
    """Fetch an issue; call this outside a transaction. Comments are left out, since anyone can write one."""
    found = ask(project, "issue", "view", reference, fields="title,body,url", timeout_s=TIMEOUT_S)
    return Issue(found["url"], parse_task(f"# {found['title']}\n\n{found['body']}".replace("\0", "")))


def refresh_action(*, work: Work, actor: Actor) -> Callable[[], Job | None]:
    if work.issue is None:
        raise WrongState("This Work was not imported from an issue. Amend it instead.")
    return partial(_refresh, work, read_issue(work.project, work.issue["url"]), actor)


@transaction.atomic
def _refresh(work: Work, issue: Issue, actor: Actor) -> Job | None:
    """Amend the Work from the issue. If the issue is unchanged, do nothing, so a person's amendments survive."""
    work.refresh_from_db(from_queryset=Work.objects.select_for_update())
    if issue.record == work.issue:
        return None
    job = amend_work(work=work, reason=f"It was refreshed from {issue.url}", actor=actor, **asdict(issue.task))
    ledger.change(work, "refreshed", actor, issue=issue.record)
    return job
