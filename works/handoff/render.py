"""Renders the Handoff and the prompts from the Markdown templates in prompts/."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from django.template import Context, Engine, Origin
from django.template.loaders.filesystem import Loader

from works.config.skills import skills_for
from works.handoff.memory import File
from works.handoff.shorten import SIZE_LIMITS, shortened
from works.handoff.state import WorkState
from works.models import Attempt, CheckRun, Profile, Work
from works.workflows.definitions import OUTCOMES_OF_ROLE
from works.workflows.tasks import MAX_TASKS

PROMPTS = Path(__file__).with_name("prompts")
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
MAX_INSTRUCTION_CHARACTERS = 60_000
MAX_HANDOFF_CHARACTERS = 60_000

_TAG_ALONE_ON_A_LINE = re.compile(r"^(\{%[^%]*%\})\n", re.MULTILINE)


class PromptLoader(Loader):
    def get_contents(self, origin: Origin) -> str:
        # A line that holds only a tag leaves no empty line behind.
        return _TAG_ALONE_ON_A_LINE.sub(r"\1", super().get_contents(origin))


_engine = Engine(
    dirs=[str(PROMPTS)],
    loaders=[("django.template.loaders.cached.Loader", [f"{__name__}.PromptLoader"])],
    autoescape=False,
    builtins=["works.handoff.template_filters"],
)


def render(name: str, **context: Any) -> str:
    template = _engine.get_template(f"{name}.md")
    return template.render(Context(context, autoescape=False, use_l10n=False)).strip() + "\n"


@dataclass(frozen=True)
class HandoffText:
    """What a Handoff is written from. Mask it first: a secret that is cut in two could no longer be found."""

    state: WorkState
    files: Sequence[File] = ()
    trail: str = ""
    # Set if the agent's only task is to answer this question.
    question: str = ""

    def whole(self) -> str:
        return self._render(self.state, self.files)

    def fits(self, text: str) -> bool:
        task = len(self.state.objective) + sum(map(len, self.state.criteria)) + len(self.question)
        return len(text) - task <= MAX_HANDOFF_CHARACTERS

    def short(self, whole_at: Path) -> str:
        """A Handoff that is shortened to fit. It points to the full text at `whole_at`."""
        for limits in SIZE_LIMITS:
            text = self._render(shortened(self.state, limits), self.files[-limits.entries :], whole_at)
            if self.fits(text):
                break
        return text

    def _render(self, state: WorkState, files: Sequence[File], whole_at: Path | None = None) -> str:
        previous = state.attempts[-1] if state.attempts and not self.question else None
        new = [decision for decision in state.decisions if decision.pending and not self.question]
        return render(
            "handoff",
            state=state,
            files=files,
            trail=self.trail,
            question=self.question,
            whole_at=whole_at,
            unfinished=previous if previous and previous.status != "finished" and not previous.undone else None,
            messages=new,
            messages_left_out=0 if self.question else sum(each.pending for each in self.state.decisions) - len(new),
            decisions=[decision for decision in state.decisions if decision not in new],
            failing=[check for check in state.checks if check.status in CheckRun.RED and not check.skipped],
        )


def render_report_format(role: str, *, has_tools: bool = False, splits: bool = False, judges: bool = True) -> str:
    return render(
        "report", role=role, outcomes=OUTCOMES_OF_ROLE[role], has_tools=has_tools, splits=splits, judges=judges
    )


def render_prompt(
    attempt: Attempt,
    profile: Profile,
    *,
    tree: Path,
    handoff: str,
    reads_itself: Collection[str],
    skill_folders: Collection[str],
    has_tools: bool,
) -> str:
    """Render an Attempt's prompt. `reads_itself` names the instruction files that the harness loads on its own."""
    work, role = attempt.work, attempt.role
    return render(
        "prompt",
        instructions=profile.instructions,
        skills=skills_for(work, profile, skill_folders),
        contract=_contract(attempt, tree),
        guidance=_repository_guidance(work, reads_itself),
        handoff=handoff,
        report_format=render_report_format(role, has_tools=has_tools, splits=attempt.splits, judges=not attempt.review),
        has_tools=has_tools,
        question=attempt.question,
    )


def _contract(attempt: Attempt, tree: Path) -> str:
    if attempt.question:
        return render("answer", work=attempt.work, tree=tree)
    step = attempt.work.table.step_of(**attempt.seat)
    name = "further_review" if step.review else "split" if attempt.splits else step.role
    return render(name, work=attempt.work, tree=tree, step=step, most_tasks=MAX_TASKS)


def _repository_guidance(work: Work, reads_itself: Collection[str]) -> dict[str, str]:
    """The text of the repository's AGENTS.md and CLAUDE.md files by path, so that all agents get the same guidance."""
    subpath = PurePosixPath(work.project.subpath)
    guidance: dict[str, str] = {}
    seen: set[bytes] = set()
    paths = [str(folder / name) for folder in (*reversed(subpath.parents), subpath) for name in INSTRUCTION_FILES]
    for path, content in work.project.repository.read_files(work.head_sha, paths).items():
        if content and content not in seen and PurePosixPath(path).name not in reads_itself:
            guidance[path] = content.decode("utf-8-sig", "replace")[:MAX_INSTRUCTION_CHARACTERS]
        seen.add(content)
    return guidance
