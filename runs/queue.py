"""The Huey queues that wake a worker's threads. A message holds only a Job's id, and losing one loses nothing."""

import json
from collections.abc import Callable
from typing import Any

from django.conf import settings
from huey import SqliteHuey
from huey.consumer import Consumer
from huey.registry import Message
from huey.serializer import Serializer

from runs.models import Job
from works import home


class _JsonSerializer(Serializer):  # type: ignore[misc]
    def _serialize(self, message: Message) -> bytes:
        return json.dumps({"id": message.id, "name": message.name, "args": message.args}).encode()

    def _deserialize(self, data: bytes) -> Message:
        fields = json.loads(data)
        return Message(id=fields["id"], name=fields["name"], args=tuple(fields["args"]), kwargs={})


class _Consumer(Consumer):  # type: ignore[misc]
    def _set_signal_handlers(self) -> None:
        """The worker handles signals, since its Jobs must settle before it exits."""


class Pool:
    """A queue with threads of its own, so that a full pool of agents delays no check and no cleanup."""

    def __init__(self, name: str, kinds: tuple[str, ...], threads: int, run: Callable[[str], None]) -> None:
        self.kinds = kinds
        self._huey = SqliteHuey(
            name,
            filename=str(home.root() / "queue.sqlite3"),
            immediate=False,
            results=False,
            serializer=_JsonSerializer(),
            timeout=20,
        )

        def run_job(job_id: str) -> None:
            run(job_id)

        self.wake: Callable[[str], Any] = self._huey.task(name="run_job")(run_job)
        self._consumer = _Consumer(
            self._huey, workers=threads, periodic=False, initial_delay=0.05, max_delay=0.2, scheduler_interval=60
        )

    def is_empty(self) -> bool:
        return not self._huey.pending_count()

    def start(self) -> None:
        self._consumer.start()

    def stop_taking_jobs(self) -> None:
        self._consumer.stop_flag.set()


def make_pools(run: Callable[[str], None]) -> list[Pool]:
    agents = settings.AGENTBOX_MAX_AGENTS
    return [
        Pool("agents", (Job.Kind.ATTEMPT,), agents, run),
        Pool("commands", (Job.Kind.PREPARE, Job.Kind.CHECK), min(agents, 4), run),
        Pool("merges", (Job.Kind.INTEGRATE,), min(agents, 4), run),
        Pool("short", (Job.Kind.CLEANUP, Job.Kind.PROBE, Job.Kind.INSTALL), 2, run),
    ]
