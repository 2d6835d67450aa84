"""A state machine of one Work: a person's actions, agents' answers and worker deaths, and the promises that must hold.

The Jobs are the real ones, with Git, the sandbox and the scripted agent. They run one at a time in this process,
and a person can act between any two steps, or in the middle of an agent's turn.
"""

import json
import shutil
import sys
import tempfile
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone
from hypothesis import event
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from runs import actions
from runs.actions.amend import amend_work
from runs.actions.checks import waivers
from runs.approvals.answers import answer_approval
from runs.dispatch import dispatcher
from runs.lifecycle.claims import Fenced, claim_job
from runs.models import Cooldown, Job, Lease, Worker
from runs.worker.recovery import Recovery
from runs.worker.run_job import execute
from tests.support import script
from tests.support.box import AGENT
from tests.support.repos import Repo
from tests.support.waiting import eventually
from works.actor import Actor, Scope
from works.config.projects import add_project
from works.decisions import undelivered_messages
from works.errors import Invalid, WrongState
from works.git.discovery import discover
from works.models import Decision, Profile

PERSON = Actor("person", Scope.OWNER)
GOOD = {"planner": "planned", "executor": "implemented", "reviewer": "approved", "explorer": "explored"}
BEHAVIOURS = st.sampled_from(
    ["good", "good", "object", "ask", "give up", "no report", "idle", "break the check", "quota", "crash"]
)
ACTIONS = st.sampled_from(
    [
        *("start", "stop", "retry", "message", "replace", "accept", "accept gap", "cleanup", "merge"),
        *("amend", "recheck", "waive the check", "waive the review", "edit by hand", "save edits"),
    ]
)
TASKS = [{"objective": "One"}, {"objective": "Two"}, {"objective": "Three", "depends_on": [0]}]
WAY_OUT = {
    **dict.fromkeys(("plan_approval", "no_changes"), "accept"),
    **dict.fromkeys(("provider", "failed", "no_report", "round_limit"), "retry"),
    "question": "message",
    "capability_gap": "accept gap",
}


class WorkMachine(RuleBasedStateMachine):
    reached = set()  # noqa: RUF012

    @initialize(
        workflow=st.sampled_from(["quick", "plan_execute_review", "explore"]),
        options=st.fixed_dictionaries(
            {
                name: st.booleans()
                for name in ("plan_approval", "resume_after_quota", "merge_when_green", "fallback", "gap", "review")
            }
        ),
        max_rounds=st.integers(1, 2),
    )
    def create(self, workflow, options, max_rounds):
        options = dict(options)
        self.root = Path(tempfile.mkdtemp())
        self.repo = Repo.create(self.root / "repo")
        self.repo.git("switch", "--create", "mine")
        self.checkout = self.repo.fingerprint()
        self.script = self.root / "script.json"
        self.script.touch()
        command = [sys.executable, "-I", "-S", str(AGENT), str(self.script)]
        self.profiles = [
            Profile.objects.create(name=f"{self.root.name}-{n}", harness="custom", command=command).name for n in (0, 1)
        ]
        project = add_project(
            checkout=discover(str(self.repo.path)), checks=[{"name": "ok", "command": "! test -e bad"}], actor=PERSON
        )
        self.worker = Worker.objects.create(host="here", pid=1, seen_at=timezone.now())
        self.project = project
        has_review = options.pop("review") and workflow != "explore"
        self.work = self.start(
            project=project,
            reviews=[{"name": "security", "profile": self.profiles[1]}] if has_review else [],
            objective="Try",
            workflow=workflow,
            target_branch="main",
            bindings=dict.fromkeys(GOOD, self.profiles[0]),
            fallbacks=dict.fromkeys(GOOD, self.profiles[1:] if options.pop("fallback") else []),
            requires=["session_resume"] if options.pop("gap") else [],
            max_rounds=max_rounds,
            actor=PERSON,
            **options,
        )
        self.written, self.by_hand, self.history = defaultdict(set), defaultdict(set), {}
        # By Work, the length of its ledger when its promises were last checked.
        self.looked_at = {}
        self.begin()

    def begin(self):
        self.run_job()

    def start(self, **request):
        """Returns the Work that the rules act on."""
        return actions.create_work(**request)

    def works(self):
        return list(self.project.works.order_by("created_at"))

    # Events

    @rule(action=ACTIONS)
    def act(self, action):
        work = self.work
        work.refresh_from_db()
        binding = work.bindings.filter(**work.seat).first() or work.bindings.get(role=work.table.roles[0])
        role, other = binding.seat_name, next(name for name in self.profiles if name != binding.profile)
        function, arguments = {
            "start": (actions.start_work, {}),
            "stop": (actions.stop_work, {}),
            "cancel": (actions.cancel_work, {}),
            "retry": (actions.retry_work, {}),
            "message": (actions.send_message, {"text": "Go on."}),
            "replace": (actions.replace_role, {"role": role, "profile": other}),
            "accept": (actions.accept_result, {}),
            "accept gap": (actions.accept_gap, {"capabilities": ["session_resume"]}),
            "merge": (actions.integrate_work, {}),
            "cleanup": (actions.request_cleanup, {}),
            "amend": (amend_work, {"objective": f"{work.objective} again"}),
            "recheck": (waivers.recheck, {}),
            "waive the check": (waivers.waive, {"check": "ok"}),
            "waive the review": (waivers.waive, {"review": True}),
            "edit by hand": (self.edit_by_hand, {}),
            "save edits": (actions.request_checkpoint, {}),
        }[action]
        entries = work.ledger.count()
        try:
            function(work=work, actor=PERSON, **arguments)
        except (WrongState, Invalid):
            assert work.ledger.count() == entries, "A refusal changed something"

    def edit_by_hand(self, work, actor):
        if work.writes and work.prepared and not work.merged_sha:
            self.by_hand[work.id].add(name := f"by-hand-{work.id}-{len(self.by_hand[work.id])}")
            (work.folder.tree / name).touch()

    @rule(behaviour=BEHAVIOURS)
    def run_job(self, behaviour="good"):
        if claim := self.claim(behaviour):
            execute(claim)

    @rule(behaviours=st.lists(BEHAVIOURS, min_size=2, max_size=4))
    def run_jobs(self, behaviours):
        for behaviour in behaviours:
            self.run_job(behaviour)
            self.promises_hold()

    @rule(
        behaviour=BEHAVIOURS,
        meanwhile=st.lists(ACTIONS | st.just("cancel"), min_size=1, max_size=2),
        lost=st.booleans(),
    )
    def act_while_a_job_runs(self, behaviour, meanwhile, lost):
        """An agent is held at a permission request. Any other Job is held just after its claim."""
        claim = self.claim(behaviour, asks=True)
        if claim is None:
            return
        thread = threading.Thread(target=lambda: (execute(claim), connection.close()))
        pending = self.work.approvals.filter(status="pending")
        if claim.job.kind == "attempt":
            thread.start()
            eventually(lambda: pending.exists() or not thread.is_alive())
        for action in meanwhile:
            self.act(action)
        work, asked_to_stop = self.work, bool(self.work.intent)
        if lost:
            Lease.objects.update(owner=None)
            if Recovery().reclaim(running_here=()):
                with pytest.raises(Fenced), claim.transaction():
                    pass
        for approval in pending.all():
            with suppress(WrongState):
                answer_approval(approval=approval, allow=True, actor=PERSON)
        if claim.job.kind != "attempt":
            thread.start()
        thread.join()
        if asked_to_stop:
            attempts = work.attempts.count()
            self.run_job()
            work.refresh_from_db()
            assert work.status in ("stopped", "cancelled", "completed")
            assert work.attempts.count() == attempts, "An Attempt followed a stop"

    def claim(self, behaviour, asks=False):
        # Time passes: every backoff and cooldown is over.
        if Job.objects.filter(status="queued").exclude(not_before=None).update(not_before=None):
            Cooldown.objects.all().delete()
        dispatcher.admit()
        admitted = self.project.jobs.filter(status="queued").exclude(admitted_at=None).order_by("created_at")
        job = admitted.filter(work=self.work).first() or admitted.first()
        self.work = (job and job.work) or self.work
        self.work.refresh_from_db()
        self.script.write_text(json.dumps({"name": "agent", "runs": [self.steps(behaviour, asks)]}))
        return job and claim_job(job.id, self.worker, threading.Event())

    def steps(self, behaviour, asks):
        role = self.work.role or "executor"
        steps = []
        if role == "executor" and behaviour != "idle":
            name = f"file-{self.work.id}-{self.work.attempts.count()}"
            steps += script.write(name) + script.shell("touch bad" if behaviour == "break the check" else "rm -f bad")
            steps += self.further_edits()
            steps += script.python(f"with (HOME / 'journal').open('a') as journal: journal.write('{name} ')")
        good = script.report(GOOD[role], tasks=TASKS)
        ending = {
            "object": script.report("needs_replan") if role == "reviewer" else good,
            "ask": script.report("blocked"),
            "give up": script.report("failed"),
            "no report": script.end_turn(),
            "quota": script.error("HTTP 429"),
            "crash": script.crash(),
        }.get(behaviour, good)
        return steps + (script.ask() if asks else []) + ending * 3

    def further_edits(self):
        return []

    # Invariants

    @invariant()
    def promises_hold(self):
        works = self.works()
        for work in works:
            if (entries := work.ledger.count()) != self.looked_at.get(work.id) or work == self.work:
                self.looked_at[work.id] = entries
                self.promises_hold_for(work)
        assert self.repo.fingerprint() == self.checkout, "The user's checkout is theirs"
        merged = [work.merged_sha for work in works if work.merged_sha and not work.parent_id]
        assert self.repo.git("rev-list", "main").split()[:-1] == merged[:1] == merged, "It merges once, and on record"

    def promises_hold_for(self, work):
        self.reached.add(work.reason or work.status)
        event(work.reason or work.status)
        jobs = list(work.jobs.filter(status__in=Job.OPEN))
        carrying = [job for job in jobs if job.kind not in Job.AT_REST]
        assert len(jobs) <= 1, "One owner"
        if work.in_queue or work.status == "running" or work.reason == "approval":
            assert jobs, "Stuck: nothing will move it"
        else:
            assert not carrying
            assert not work.attempts.filter(status="running").exists()
            assert not work.approvals.filter(status="pending").exists()
        assert bool(work.reason and work.reason_detail) == (work.status in ("queued", "waiting")), (
            "Whatever waits says why"
        )

        journal = work.folder.home / "journal"
        written = self.written[work.id]
        written |= set(journal.read_text().split()) if journal.exists() else set()
        if written and not work.attempts.filter(status="running").exists():
            assert written <= self.repo.files(work.branch), "No lost work"

        records = [work.attempts.exclude(status="running"), work.decisions, work.handoffs]
        now = {row["id"]: row for rows in records for row in rows.values()}
        assert now.items() >= self.history.get(work.id, {}).items(), "History is immutable"
        self.history[work.id] = now

        if work.merged_sha:
            assert (work.status, work.integration.head_sha) == ("completed", work.head_sha)
            assert work.waived_checks or work.check_runs.filter(status="passed", revision=work.merged_sha).exists()
            assert self.by_hand[work.id] <= self.repo.files(work.merged_sha), "A person's edits were left behind"

        if work.status == "completed":
            assert not undelivered_messages(work).exists()
            assert work.result["commit"] == work.head_sha
            if work.workflow != "explore" and not work.waived_checks:
                assert work.check_runs.filter(status="passed", revision=work.head_sha).exists()
                assert "bad" not in self.repo.files(work.head_sha)
            if work.head_sha != work.base_sha and not work.review_is_waived:
                approvals = work.attempts.filter(
                    outcome="approved", head_before=work.head_sha, amendments=work.amendments
                )
                assert {step.review for step in work.table.reviews} <= {each.review for each in approvals}
        if work.plan_approval and work.attempts.filter(role="executor").exists() and "plan" in work.table.phases:
            accepted = Decision.objects.filter(work__project=self.project, kind="acceptance")
            assert accepted.exists(), "A plan was carried out unaccepted"
        if work.requires and work.attempts.exclude(outcome="").exists():
            assert "session_resume" in work.accepted_gaps, "Honest enforcement"

    def teardown(self):
        """From any state, taking the action that the Work offers must complete it."""
        if not hasattr(self, "work"):
            return
        try:
            for _ in range(150):
                if claim := self.claim("good"):
                    execute(claim)
                elif not any(map(self.take_way_out, self.works())):
                    break
                self.promises_hold()
            stuck = [(work.status, work.reason_detail) for work in self.works() if not work.has_ended]
            assert not stuck, "No way out"
        finally:
            Lease.objects.all().delete()
            Job.objects.filter(status__in=Job.OPEN).update(status="cancelled")
            shutil.rmtree(self.root)

    def take_way_out(self, work):
        """Returns whether the Work needed the person."""
        self.work = work
        action = "start" if work.status == "stopped" else WAY_OUT.get(work.reason)
        if action:
            self.act(action)
        return bool(action)
