"""The Huey queue that wakes a worker. A message holds only a Job's id, and losing one loses nothing."""

import json
import threading
from collections.abc import Callable
from typing import Any

from huey import SqliteHuey
from huey.consumer import Consumer
from huey.registry import Message
from huey.serializer import Serializer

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


class Queue:
    """The dispatcher bounds what runs, so each Job gets a thread of its own and none waits for another's."""

    def __init__(self, run: Callable[[str], None]) -> None:
        self._huey = SqliteHuey(
            "jobs",
            filename=str(home.root() / "queue.sqlite3"),
            immediate=False,
            results=False,
            serializer=_JsonSerializer(),
            timeout=20,
        )

        def run_job(job_id: str) -> None:
            threading.Thread(target=run, args=[job_id], name=f"job-{job_id}", daemon=True).start()

        self.wake: Callable[[str], Any] = self._huey.task(name="run_job")(run_job)
        self._consumer = _Consumer(self._huey, periodic=False, initial_delay=0.05, max_delay=0.1, scheduler_interval=60)

    def is_empty(self) -> bool:
        return not self._huey.pending_count()

    def start(self) -> None:
        self._consumer.start()

    def stop_taking_jobs(self) -> None:
        self._consumer.stop_flag.set()
