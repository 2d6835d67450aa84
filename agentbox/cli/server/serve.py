"""The commands that run Agent-Box: up, demo, web and worker."""

import logging
import os
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack
from typing import Annotated

import typer

from agentbox.bootstrap import last_address, record_address
from agentbox.cli.startup import cli_actor, load
from agentbox.monitoring.configuration import wants_traces
from agentbox.process.children import name_this_process
from agentbox.process.supervisor import address_of, listen, stop_request, supervise
from works.errors import EnvironmentFault

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
Browser = Annotated[bool, typer.Option(help="Open the sign-in link in a browser.")]
Supervised = Annotated[bool, typer.Option(hidden=True)]


def _allow_host(host: str) -> None:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    if name != "127.0.0.1":
        os.environ["AGENTBOX_ALLOWED_HOSTS"] = f"{os.environ.get('AGENTBOX_ALLOWED_HOSTS', '')},{name}"


def _announce(address: str, page: str = "") -> str:
    """`page` is where the link leads after signing in, if not to the board."""
    from agentbox.auth.people import create_sign_in_path

    record_address(address)
    link = address + create_sign_in_path() + (f"&next={page}" if page else "")
    print(f"Agent-Box is running. Sign in with this link, which works once:\n\n  {link}\n", flush=True)
    return link


def _open_in_browser(link: str) -> None:
    # Without a display, a text browser would take over the terminal and use up the one-time link.
    if os.uname().sysname == "Darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ):
        webbrowser.open(link)


def _supervise(host: str, port: int, *, browser: bool, first_page: Callable[[], str] = str) -> None:
    from agentbox.diagnostics.doctor import sandbox_health
    from agentbox.process.locks import home_in_use
    from agentbox.storage.database import disconnect, prepare_database

    with home_in_use(), listen(host, port) as listener:
        prepare_database()
        page, sandbox = first_page(), sandbox_health()
        disconnect()

        def started() -> None:
            link = _announce(address_of(listener, host), page)
            disconnect()
            if not sandbox.ok:
                print(f"{sandbox.detail}\n", flush=True)
            if browser:
                threading.Thread(target=_open_in_browser, args=[link], daemon=True).start()

        supervise(listener, stop_request(), started=started)


def up(host: Host = "127.0.0.1", port: Port = 8765, browser: Browser = True) -> None:
    """Migrate, run the web and worker processes, and print the sign-in link."""
    _allow_host(host)
    load(migrate=False)
    from agentbox.process.locks import sole_supervisor

    with sole_supervisor():
        _supervise(host, port, browser=browser)


def _start_demo() -> str:
    """Start the demo, and return the path of its Work's page."""
    from agentbox.demo.start import demo_action

    work = demo_action(cli_actor())()
    print("The demo has started. Its agents are scripted, so it needs no key and no network.", flush=True)
    return f"/works/{work.id}/"


def demo(host: Host = "127.0.0.1", port: Port = 8765, browser: Browser = True) -> None:
    """Like `up`, with a demo Work already started. If Agent-Box is running, start the demo there."""
    _allow_host(host)
    load(migrate=False)
    from agentbox.process.locks import sole_supervisor
    from agentbox.storage.database import prepare_database

    with ExitStack() as stack:
        try:
            stack.enter_context(sole_supervisor())
        except EnvironmentFault:
            prepare_database()
            link = _announce(last_address(), _start_demo())
            if browser:
                _open_in_browser(link)
        else:
            _supervise(host, port, browser=browser, first_page=_start_demo)


def web(
    host: Host = "127.0.0.1",
    port: Port = 8765,
    fd: Annotated[int | None, typer.Option(hidden=True)] = None,
    supervised: Supervised = False,
) -> None:
    """Run the web process alone."""
    should_stop = stop_request(supervised=supervised)
    name_this_process("agentbox-web")
    _allow_host(host)
    load(migrate=not supervised, log_name="web")
    from agentbox.asgi import application
    from agentbox.http.server import serve
    from agentbox.process.locks import home_in_use

    with home_in_use(), listen(host, port) if fd is None else socket.socket(fileno=fd) as listener:
        if not supervised:
            _announce(address_of(listener, host))
        serve(application, listener, should_stop)


def _tracing() -> list[Callable[[], None]]:
    """The task that sends traces, if enabled. OTEL_* may be meant for other programs, so errors are only logged."""
    try:
        if not wants_traces():
            return []
        from agentbox.monitoring.tracing import TraceSender

        return [TraceSender().poll]
    except EnvironmentFault as error:
        logging.getLogger(__name__).warning("%s", error.detail)
        return []


def worker(supervised: Supervised = False) -> None:
    """Run a worker process alone."""
    should_stop = stop_request(supervised=supervised)
    name_this_process("agentbox-worker")
    load(migrate=not supervised, log_name="worker")
    from agentbox.inputs.idempotency import expired_answers
    from agentbox.notifications.sender import Notifier, expired_notifications
    from agentbox.process.locks import home_in_use
    from runs.worker.process import WorkerProcess
    from runs.worker.retention import Pruner
    from schedules.ticker import Ticker

    with home_in_use():
        pruner = Pruner(expired_answers, expired_notifications)
        WorkerProcess([Ticker().poll, Notifier().poll, pruner.poll, *_tracing()]).run(should_stop)
    # A Job that has not finished saving in time must not keep the process alive. The next start recovers it.
    os._exit(0)
