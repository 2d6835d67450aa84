"""The peer: OpenHands' agent-server, with what it would fetch or preload switched off."""

import json
import os
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
from websockets.sync.client import connect

from bench.figures import wait_until_ready
from tests.support.waiting import eventually

SETTINGS = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "AWS_EC2_METADATA_DISABLED": "true",
    "ANONYMIZED_TELEMETRY": "false",
    "OH_ENABLE_VSCODE": "false",
    "OH_PRELOAD_TOOLS": "false",
    # Or it waits two seconds after each turn for usage figures, which the scripted agent never sends.
    "ACP_USAGE_UPDATE_TIMEOUT": "0.01",
}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass(frozen=True)
class OpenHands:
    pid: int
    port: int
    # Its agents' HOME too.
    home: Path
    http: httpx.Client

    def prompt(self, command: Sequence[str]) -> str:
        """Returns the id of a new conversation."""
        body = {
            "workspace": {"working_dir": str(self.home / "workspace")},
            "autotitle": False,
            "agent": {"kind": "ACPAgent", "acp_command": command},
            "initial_message": {"content": [{"type": "text", "text": "Go."}], "run": True},
        }
        return str(self.http.post("conversations", json=body).raise_for_status().json()["id"])

    def finishes(self, conversation: str) -> None:
        eventually(lambda: self.http.get(f"conversations/{conversation}").json()["execution_status"] == "finished")

    @contextmanager
    def listening(self, conversation: str) -> Iterator[Iterator[str]]:
        """What the agent says from now on, as a WebSocket client gets it."""
        address = f"ws://127.0.0.1:{self.port}/sockets/events/{conversation}"
        with connect(address, max_size=None, compression=None) as client:
            # Its first frame comes once it has subscribed the client.
            client.recv(60)
            events = (json.loads(frame) for frame in iter(lambda: client.recv(120), None))
            yield (event.get("content", "") for event in events if event["kind"] == "StreamingDeltaEvent")


@contextmanager
def running(program: Path, root: Path) -> Iterator[OpenHands]:
    """The block begins when it is ready."""
    home, port = root / "openhands", free_port()
    (home / "workspace").mkdir(parents=True, exist_ok=True)
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", **SETTINGS}
    argv = [str(program), "--host", "127.0.0.1", "--port", str(port)]
    with (
        httpx.Client(base_url=f"http://127.0.0.1:{port}/api/", timeout=120, verify=False) as http,
        (root / "openhands.out").open("a") as log,
        subprocess.Popen(argv, env=env, cwd=home, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as server,
    ):
        try:
            wait_until_ready(port)
            yield OpenHands(server.pid, port, home, http)
        finally:
            # It keeps each conversation's agent running.
            for process in [*psutil.Process(server.pid).children(recursive=True), psutil.Process(server.pid)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
