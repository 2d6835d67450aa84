"""The state machines of a Comparison and of a split. The rules act on one of their Works at a time."""

from contextlib import suppress

from hypothesis import strategies as st
from hypothesis.stateful import rule

from agentbox.status.comparison import status_of
from runs import actions
from runs.actions.checks.send_back import send_back
from runs.actions.comparisons import choose, compare_work, create_comparison
from runs.actions.relations.dependencies import depend_on
from tests.runs.lifecycle.work_machine import PERSON, WorkMachine
from tests.support import script
from works.errors import Invalid, WrongState
from works.planning.comparisons import candidates_of, untested_pairs


class FamilyMachine(WorkMachine):
    @rule(index=st.integers(0, 5))
    def turn_to_another_work(self, index):
        self.work = (works := self.works())[index % len(works)]


class ComparisonMachine(FamilyMachine):
    reached = set()  # noqa: RUF012

    def start(self, **request):
        request["workflow"] = request["workflow"].replace("explore", "quick")
        self.comparison = create_comparison(executors=self.profiles, judge=self.profiles[0], **request)
        return self.works()[0]

    def further_edits(self):
        return script.write(f"tests/{self.work.id}")

    @rule()
    def choose(self):
        with suppress(WrongState, Invalid):
            choose(comparison=self.comparison, work=self.work, actor=PERSON)

    @rule()
    def also_try(self):
        with suppress(WrongState, Invalid):
            compare_work(work=self.work, executors=self.profiles[:1], actor=PERSON)

    def promises_hold_for(self, work):
        super().promises_hold_for(work)
        status, candidates = status_of(self.comparison), candidates_of(self.comparison)
        assert len({each.base_sha for each in candidates} - {""}) <= 1, "One base"
        if status == "ready":
            assert not untested_pairs(self.comparison, candidates)
        if work in candidates and work != self.comparison.chosen:
            assert (work.merged_sha, work.integration) == ("", None), "Only the chosen one merges"
            assert status != "decided" or work.status == "cancelled" or work.intent == "cancel"


class SplitMachine(FamilyMachine):
    reached = set()  # noqa: RUF012

    def start(self, **request):
        return actions.create_work(**request | {"workflow": "split"})

    def begin(self):
        """Most runs should be about the tasks, which a few random steps would rarely reach."""
        while not self.work.children.exists():
            if not self.take_way_out(self.works()[0]):
                self.run_job()

    def further_edits(self):
        # Tasks that run side by side conflict.
        return script.write("shared", self.work.id)

    def promises_hold_for(self, work):
        super().promises_hold_for(work)
        if parent := work.parent:
            assert parent.status != "cancelled" or work.has_ended or work.intent == "cancel", "A cancel reaches it"
            if work.merged_sha:
                assert self.written[work.id] <= self.repo.files(parent.branch), "What landed stays on the branch"
        elif work.phase in ("checks", "review", "done"):
            assert all(task.is_delivered for task in work.depends_on.all()), "The whole comes after its tasks"

    def take_way_out(self, work):
        if dropped := [each for each in work.depends_on.all() if each.status == "cancelled" and not work.has_ended]:
            depend_on(
                work=work, depends_on=[each for each in work.depends_on.all() if each not in dropped], actor=PERSON
            )
            return True
        if work.parent and work.status == "completed" and not work.is_delivered and work.parent.phase == "tasks":
            if work.integration is None:
                return bool(actions.integrate_work(work=work, actor=PERSON))
            if work.integration.status in ("conflict", "checks_failed"):
                return bool(send_back(work=work, actor=PERSON))
        return super().take_way_out(work)
