"""up, web, worker and login."""

import os
import socket
import threading
import webbrowser
from typing import Annotated

import typer

from agentbox.cli.startup import load
from agentbox.supervisor import address_of, listen, stop_request, supervise

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
Supervised = Annotated[bool, typer.Option(hidden=True)]


def _allow_host(host: str) -> None:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    if name != "127.0.0.1":
        os.environ["AGENTBOX_ALLOWED_HOSTS"] = f"{os.environ.get('AGENTBOX_ALLOWED_HOSTS', '')},{name}"


def _announce(address: str) -> str:
    from agentbox.access import create_sign_in_path
    from agentbox.locks import record_address

    record_address(address)
    link = address + create_sign_in_path()
    print(f"Agent-Box is running. Sign in with this link, which works once:\n\n  {link}\n", flush=True)
    return link


def up(
    host: Host = "127.0.0.1",
    port: Port = 8765,
    browser: Annotated[bool, typer.Option(help="Open the sign-in link in a browser.")] = True,
) -> None:
    """Migrate, run the web and worker processes, and print the sign-in link."""
    _allow_host(host)
    load(migrate=False)
    from django.db import connection

    from agentbox.database import prepare_database
    from agentbox.doctor import sandbox_finding
    from agentbox.locks import home_in_use, sole_supervisor

    with sole_supervisor(), home_in_use(), listen(host, port) as listener:
        prepare_database()

        def started() -> None:
            link = _announce(address_of(listener, host))
            connection.close()
            if not (sandbox := sandbox_finding()).ok:
                print(f"{sandbox.detail}\n", flush=True)
            # Without a display, a text browser would take over the terminal and spend the link.
            if browser and (
                os.uname().sysname == "Darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ)
            ):
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

        supervise(listener, stop_request(), started=started)


def web(
    host: Host = "127.0.0.1",
    port: Port = 8765,
    fd: Annotated[int | None, typer.Option(hidden=True)] = None,
    supervised: Supervised = False,
) -> None:
    """Run the web process alone."""
    should_stop = stop_request(supervised=supervised)
    _allow_host(host)
    load(migrate=not supervised, log_name="web")
    from agentbox.locks import home_in_use
    from agentbox.server import serve

    with home_in_use(), listen(host, port) if fd is None else socket.socket(fileno=fd) as listener:
        if not supervised:
            _announce(address_of(listener, host))
        serve(listener, should_stop)


def worker(supervised: Supervised = False) -> None:
    """Run a worker process alone."""
    should_stop = stop_request(supervised=supervised)
    load(migrate=not supervised, log_name="worker")
    from agentbox.locks import home_in_use
    from runs.worker import WorkerProcess

    with home_in_use():
        WorkerProcess().run(should_stop)
    # A Job that did not settle in time must not keep the process. The next start recovers it.
    os._exit(0)


def login() -> None:
    """Print a new one-time sign-in link."""
    load()
    from agentbox.access import create_sign_in_path
    from agentbox.locks import last_address

    print(last_address() + create_sign_in_path())
