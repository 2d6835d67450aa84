"""Makes agents take turns at their token endpoint, by standing in for it on loopback.

A refresh is passed on only if its token is still the account's, and the answer is stored before the agent gets it. An
agent that comes with a used token gets the stored tokens instead, so the provider never sees a token twice.
"""

import json
import secrets
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpx

from runs.agents.sign_ins import tokens
from runs.agents.sign_ins.loan import Loan
from runs.agents.sign_ins.store import LARGEST_FILE, SignInRecord, digest
from runs.harnesses.sign_in import TokenEndpoint

TIMEOUT_S = 30
_NOT_PASSED_ON = ("host", "content-length", "connection", "accept-encoding", "transfer-encoding", "proxy-authorization")


class RefreshRelay:
    def __init__(self, loan: Loan, endpoint: TokenEndpoint, env: Mapping[str, str]) -> None:
        """`env` names the proxy, the certificates and any other endpoint. A Work's variables are not in it."""
        self._loan, self._endpoint, self._env = loan, endpoint, env
        self._url = env.get(endpoint.variable) or endpoint.url
        self._path = f"/{secrets.token_urlsafe()}/oauth/token"
        self._refreshing = threading.Lock()
        self._is_closed = False

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Yield the URL for the agent."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=self._accept, args=[listener], name="sign-in", daemon=True).start()
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}{self._path}"
            finally:
                with self._refreshing:
                    self._is_closed = True
                with suppress(OSError):
                    listener.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener: socket.socket) -> None:
        relay = self

        class Handler(BaseHTTPRequestHandler):
            timeout = 5

            def do_POST(self) -> None:
                length = self.headers.get("Content-Length", "")
                if not secrets.compare_digest(self.path.encode(), relay._path.encode()) or not length.isdecimal():
                    return self.send_error(404)
                body = self.rfile.read(min(int(length), LARGEST_FILE))
                status, answer = relay._answer(body, dict(self.headers))
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(answer)))
                self.end_headers()
                self.wfile.write(answer)
                return None

            def log_message(self, *_: object) -> None:
                pass

        with suppress(OSError):
            while True:
                connection, address = listener.accept()
                with connection, suppress(OSError):
                    Handler(connection, address, None)  # type: ignore[arg-type]

    def _answer(self, body: bytes, headers: Mapping[str, str]) -> tuple[int, bytes]:
        request, store = tokens.parse(body), self._loan.store
        sent = str(request.get("refresh_token")) if isinstance(request, dict) else ""
        with self._refreshing, store.turn_to_refresh():
            with store.updating() as record:
                if self._is_closed or digest(sent) not in record.lent:
                    return 401, _error("This is not a refresh token of the account.")
                if stored := self._stored_answer(record, sent):
                    return stored
            try:
                answer = self._pass_on(body, headers)
            except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
                return 502, _error(f"{urlsplit(self._url).hostname} was not reached: {error}")
            with store.updating() as record:
                # A person may have signed in again meanwhile.
                if stored := self._stored_answer(record, sent):
                    return stored
                if answer.is_success and isinstance(fields := tokens.parse(answer.content), dict):
                    store.write(store.names[0], self._endpoint.with_answer(self._stored(), fields))
                    self._loan.leave_saving_to_agent(record, sent, was_overtaken=False)
        return answer.status_code, answer.content

    def _stored(self) -> Any:
        return tokens.parse(self._loan.store.read().get(self._loan.store.names[0]))

    def _stored_answer(self, record: SignInRecord, sent: str) -> tuple[int, bytes] | None:
        """The answer to a refresh token that is no longer the account's."""
        current = self._endpoint.answer_from(self._stored())
        if sent == current.get("refresh_token"):
            return None
        self._loan.leave_saving_to_agent(record, sent, was_overtaken=True)
        return 200, json.dumps(current).encode()

    def _pass_on(self, body: bytes, headers: Mapping[str, str]) -> httpx.Response:
        env, url = self._env, urlsplit(self._url)
        proxies = {
            name.lower().removesuffix("_proxy"): env[name] for name in sorted(env) if name.lower().endswith("_proxy")
        }
        proxy = None if proxy_bypass_environment(url.netloc, proxies) else proxies.get(url.scheme) or proxies.get("all")
        trust = httpx.create_ssl_context()
        trust.load_default_certs()
        for name in filter(env.get, self._endpoint.certificate_variables):
            trust.load_verify_locations(env[name])
        kept = {name: value for name, value in headers.items() if name.lower() not in _NOT_PASSED_ON}
        with httpx.Client(proxy=proxy or None, verify=trust, trust_env=False, timeout=TIMEOUT_S) as client:
            return client.post(self._url, content=body, headers=kept)


def direct_to_loopback(env: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep the agent from sending its request for the relay to a proxy."""
    if not any(value and name.lower() in ("http_proxy", "all_proxy") for name, value in env.items()):
        return {}
    listed = env.get("NO_PROXY") or env.get("no_proxy")
    return dict.fromkeys(("NO_PROXY", "no_proxy"), ",".join(filter(None, (listed, "127.0.0.1"))))


def _error(message: str) -> bytes:
    return json.dumps({"error": {"message": message}}).encode()
