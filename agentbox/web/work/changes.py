"""The tab with the diff. It stays at the commits that it was opened with, and loads file by file."""

import re
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from django.core import signing
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from agentbox.auth.guard import is_viewer
from agentbox.status.comparison import first_executor
from agentbox.web.rendering.highlighting import lexer_for_file
from agentbox.web.work.diff import PatchPosition, rows_of
from agentbox.web.work.header import find_work, render_tab
from works.decisions import open_comments
from works.errors import EnvironmentFault
from works.evidence.diffs.diff_ranges import diff_range
from works.evidence.diffs.patches import patch_page
from works.evidence.flags import FlaggedFinding, flags_of
from works.git.changes import Change, changes_between
from works.git.repository import Repository
from works.models import Work

FILES_PER_PAGE = 200
PATCH_PAGE_BYTES = 48 << 10

_MODES = {"100644": "a plain file", "100755": "executable", "120000": "a symbolic link", "160000": "a submodule"}


@dataclass(frozen=True)
class FileDiff:
    change: Change
    address: str
    findings: list[FlaggedFinding]
    concerns: list[str]

    @property
    def folder(self) -> str:
        return self.change.path.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.change.path.rpartition("/")[2]

    @property
    def new_kind(self) -> str:
        """The file's new mode in words if it changed, which the patch's lines don't show."""
        old, new = self.change.old_mode, self.change.new_mode
        return "" if old == new or (old, new) == ("000000", "100644") else _MODES.get(new, "")


@lru_cache(maxsize=16)
def _changes(repository: Repository, old: str, new: str) -> list[Change]:
    """The changed files, sorted as in a file tree."""
    changes = changes_between(repository, old, new) if old != new else []
    return sorted(changes, key=lambda change: change.path.rpartition("/")[::2])


def _address(work: Work, **part: Any) -> str:
    """The URL of part of a diff. It is signed, since the commits in it are passed to Git."""
    return f"{reverse('work-diff', args=[work.id])}?part={signing.dumps(part, salt=work.id)}"


def show(request: HttpRequest, work_id: str) -> HttpResponse:
    work = find_work(work_id)
    attempts = list(work.attempts.steps().defer("resolution"))
    whose = request.GET.get("attempt", "")
    since_authorised = whose == "authorised" and bool(work.authorised_sha)
    rivals = work.comparison.candidates.exclude(pk=work.pk).exclude(head_sha="") if work.comparison else ()
    rival = next((each for each in rivals if each.id == whose), None)
    chosen = get_object_or_404(work.attempts, pk=whose) if whose and not (since_authorised or rival) else None
    old, new = work.base_sha, work.head_sha
    try:
        old, new = (rival.head_sha, new) if rival else diff_range(work, chosen, since_authorised=since_authorised)
        changes, fault = _changes(work.project.repository, old, new), ""
    except EnvironmentFault as error:
        changes, fault = [], error.detail
    wanted = request.GET.get("q", "").strip()
    matching = [(index, change) for index, change in enumerate(changes) if wanted.lower() in change.path.lower()]
    page = Paginator(matching, FILES_PER_PAGE).get_page(request.GET.get("page"))
    findings = [*flags_of(work, attempts).findings, *_comments(work)]
    changed = {change.path for change in changes}
    files = [
        FileDiff(
            change,
            _address(work, old=old, new=new, file=index),
            [finding for finding in findings if finding.path == change.path],
            [each.get_kind_display() for each in work.open_concerns if change.path in each.paths],
        )
        for index, change in page
    ]
    return render_tab(
        request,
        work,
        "changes",
        seen=work.head_sha,
        writers=[attempt for attempt in attempts if attempt.head_after not in ("", attempt.head_before)],
        chosen=chosen,
        rivals=[(each, first_executor(each)) for each in rivals],
        rival=rival,
        since_authorised=since_authorised,
        old=old,
        new=new,
        fault=fault,
        wanted=wanted,
        page=page,
        files=files,
        other_findings=[] if whose or wanted else [each for each in findings if each.path not in changed],
        file_count=len(changes),
        added=sum(change.additions or 0 for change in changes),
        removed=sum(change.deletions or 0 for change in changes),
    )


def _comments(work: Work) -> list[FlaggedFinding]:
    """A person's comments that the Executor has yet to answer."""
    source = {"role": "", "profile": "", "severity": "", "commit": work.head_sha}
    return [FlaggedFinding(**{"path": "", "line": None} | comment | source) for comment in open_comments(work)]


def header(request: HttpRequest, work_id: str) -> HttpResponse:
    """Render the header, which is the only part of this tab that updates live."""
    seen = request.GET.get("seen", "")
    if not re.fullmatch("[0-9a-f]*", seen):
        raise Http404("That is not a commit.")
    return render_tab(request, find_work(work_id), "changes", seen=seen, header_only=True)


def one_file(request: HttpRequest, work_id: str) -> HttpResponse:
    work = find_work(work_id)
    try:
        part = signing.loads(request.GET.get("part", ""), salt=work.id)
        change = _changes(work.project.repository, part["old"], part["new"])[part["file"]]
        patch, following = patch_page(
            work, part["old"], part["new"], change, offset=part.get("offset", 0), size=PATCH_PAGE_BYTES
        )
    except signing.BadSignature as error:
        raise Http404("This is not part of the Work's changes.") from error
    except EnvironmentFault as error:
        return render(request, "work/diff.html", {"fault": error.detail})
    rows, end = rows_of(patch, PatchPosition(**part.get("place", {})), lexer_for_file(PurePosixPath(change.path).name))
    more = following and _address(work, **(part | {"offset": following, "place": asdict(end)}))
    context = {
        "rows": rows,
        "more": more,
        "change": change,
        "can_comment": work.takes_messages and not is_viewer(request),
    }
    return render(request, "work/diff.html", context)
