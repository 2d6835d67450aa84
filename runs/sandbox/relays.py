"""The shell scripts with which socat joins a sandbox's own loopback to the sockets that lead out of it."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

SHELL = "/bin/sh"
INBOUND_SOCKET = "inbound.sock"

# It returns once the port listens, so that the command's first connection is not lost. Started in a subshell,
# socat is no child of the command's. A socket's path may be only 107 bytes long, hence the `cd`.
_RELAY = """
relay() {
    listen=TCP4-LISTEN:$3,bind=127.0.0.1,fork,reuseaddr,nodelay,backlog=4096
    pid=$(cd "$1"; "$2" "$listen" "$5" </dev/null >/dev/null 2>&1 & echo $!)
    while kill -0 "$pid" 2>/dev/null; do
        while read -r _ here _ state _; do
            case $here:$state in *:$4:0A) return; esac
        done </proc/net/tcp
    done
    echo "socat cannot listen on port $3 in the sandbox." >&2
    exit 126
}
"""


def behind_relays(
    argv: Sequence[str], *, socat: str, folder: Path, outbound: Mapping[int, str], inbound: tuple[int, Path] | None
) -> list[str]:
    """`outbound` gives socat's address for each port. `inbound` is a port of the command's, and where to offer it."""
    lines = [
        shlex.join(["relay", str(folder), socat, str(port), f"{port:04X}", address])
        for port, address in outbound.items()
    ]
    if inbound:
        lines.append(f"( ({_offer(shlex.quote(socat), *inbound)}) </dev/null >/dev/null 2>&1 & )")
    # In a subshell, so that its variables cannot change any of the command's.
    return [SHELL, "-c", "\n".join([f"({_RELAY}", *lines, ') && exec "$@"']), "agentbox", *argv]


def _offer(socat: str, port: int, folder: Path) -> str:
    """The socket appears only when the server answers, on either kind of loopback address."""
    return (
        f"cd {shlex.quote(str(folder))}; while :; do for to in TCP4:127.0.0.1:{port} 'TCP6:[::1]:{port}'; do "
        f'{socat} -u /dev/null "$to,retry=1,interval=0.2" && exec {socat} UNIX-LISTEN:{INBOUND_SOCKET},fork "$to"; '
        "done; done"
    )


def doorway(socat: str, port: int) -> list[str]:
    """For the machine's side of an inbound port. It runs in the folder where that is offered."""
    listen = [socat, f"TCP4-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr,backlog=4096", f"UNIX-CONNECT:{INBOUND_SOCKET}"]
    return [SHELL, "-c", f"until [ -S {INBOUND_SOCKET} ]; do sleep 0.2; done; exec {shlex.join(listen)}"]
