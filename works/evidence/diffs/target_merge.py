"""Merges a Work with its target, allowing for the history that a squash or a rewrite has hidden."""

from django.db.models import Q

from works.git.changes import changes_between
from works.git.merges.conflicts import tree_with_markers
from works.git.merges.merging import first_commit_containing, merge_commits, with_parents
from works.models import Work

MAX_COMMITS = 400


def target_of(work: Work, head: str, tip: str) -> str:
    """The commit to merge `head` with: `tip`, or its files with the history that gives the right merge base."""
    repository = work.project.repository
    if dropped := work.dropped_base(tip):
        # Merge only the changes since the dropped base, so that the commits that the user removed do not come back.
        return with_parents(repository, tip, parents=[dropped])
    squashed = _squashed_relatives(work, head, tip) or _squashed_base(work, head, tip)
    return with_parents(repository, tip, parents=[tip, *squashed]) if squashed else tip


def target_merged_in(work: Work, head: str, tip: str, *, placeholders: bool = True) -> tuple[str, list[str]]:
    """The tree of `head` with `tip` merged in, for someone to resolve, and the paths that conflict."""
    repository = work.project.repository
    merge = merge_commits(repository, ours=head, theirs=target_of(work, head, tip))
    return tree_with_markers(repository, merge, head=head, tip=tip) if placeholders else merge.tree, merge.conflicts


def _squashed_relatives(work: Work, head: str, tip: str) -> list[str]:
    """The heads of Works that share unmerged commits with `head`, and that `tip` has as a squash."""
    repository = work.project.repository
    own = [commit.sha for commit in repository.commits(tip, head, limit=MAX_COMMITS)]
    merged = Work.objects.filter(project__git_dir=work.project.git_dir).exclude(merged_sha="")
    if work.base == work.target_branch:
        # Only a later Work can be built on this one.
        merged = merged.filter(created_at__gt=work.created_at)
    relatives = merged.filter(Q(head_sha__in=own) | Q(base_sha__in=own) | Q(branch=work.base))
    return [
        their_head
        for their_head, squash in relatives.values_list("head_sha", "merged_sha")
        if repository.contains(tip, squash)
        and not repository.is_ancestor(squash, head)
        and repository.resolve(their_head)
    ]


def _squashed_base(work: Work, head: str, tip: str) -> list[str]:
    """The Work's base, if it is a branch that someone has squashed into the target."""
    repository, base = work.project.repository, work.base_sha
    fork = repository.ask("merge-base", base, tip) if work.base != work.target_branch else None
    if fork is None or fork == base:
        return []
    # A squash touches every file that the base changed, so it is enough to search one file's history.
    paths = [change.path for change in changes_between(repository, fork, base)[:1]]
    return [base] if paths and first_commit_containing(repository, head=base, paths=paths, since=head, tip=tip) else []
