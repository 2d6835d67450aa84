"""Finds the skills that an agent is offered: its Profile's, and the repository's own."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from works.models import Profile, Work

MAX_SKILLS = 100
# Skill folders that belong to no particular agent.
_SHARED_FOLDERS = (".agents", ".github")
_DESCRIPTION = re.compile(r"\A---\s.*?^description:[ \t]*[>|]?[-+]?(.*?)^\S", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    path: Path
    description: str


def _skill(path: Path, content: bytes) -> Skill:
    found = _DESCRIPTION.search(content[:8000].decode("utf-8-sig", "replace"))
    return Skill(path, " ".join(found[1].split()).strip("\"'")[:500] if found else "")


def skills_for(work: Work, profile: Profile, folders: Collection[str]) -> list[Skill]:
    """The Profile's skills, plus the repository's from any agent's `folders`, deduplicated by name.

    Repository skills are read from the base commit, so that an Executor cannot add one for its Reviewer.
    """
    repository, own = work.project.repository, PurePosixPath(work.project.subpath)
    any_folder = "|".join(map(re.escape, (*_SHARED_FOLDERS, *folders)))
    skill_file = re.compile(rf"((?:.*/)?)(?:{any_folder})/skills?/([^/]+)/SKILL\.md")
    by_name = {
        found[2]: found[0]
        for path in reversed(repository.paths(work.base_sha))
        if path.endswith("/SKILL.md") and (found := skill_file.fullmatch(path)) and own.is_relative_to(found[1])
    }
    files = (Path(folder, "SKILL.md") for folder in profile.skills)
    return [
        *(_skill(path, path.read_bytes()) for path in files if path.is_file()),
        *(
            _skill(work.folder.tree / path, repository.read_file(work.base_sha, path) or b"")
            for path in sorted(by_name.values())[:MAX_SKILLS]
        ),
    ]
