import httpx
import pytest
from django.apps import apps
from websockets.exceptions import InvalidStatus

from tests.support.script import ask, implement, report
from tests.support.sockets import open_socket


@pytest.fixture
def anonymous(box):
    with httpx.Client(base_url=box.url) as client:
        yield client


@pytest.fixture
def signed_in(box):
    with httpx.Client(base_url=box.url) as client:
        assert client.get(box.cli("login").stdout.strip()).status_code == 302
        yield client


def test_only_health_ready_and_sign_in_are_open(box, anonymous):
    assert [anonymous.get(path).status_code for path in ("/health", "/ready", "/sign-in/")] == [200, 200, 200]
    for path, methods in box.get("schema/")["paths"].items():
        for method in methods:
            response = anonymous.request(method, path.format(id="x", name="x"))
            assert (response.status_code, response.json()["code"]) == (401, "not_authenticated"), (method, path)
    for path in ("/", "/projects/", "/agents/", "/works/new/", "/works/x/", "/admin/", "/admin/works/work/"):
        assert anonymous.get(path, follow_redirects=True).url.path == "/sign-in/"


def test_a_sign_in_link_works_once(box, anonymous):
    link = box.cli("login").stdout.strip()
    assert httpx.get(link).status_code == 302

    again = anonymous.get(link)

    assert (again.status_code, "has been used" in again.text) == (403, True)


def test_a_token_is_stored_as_a_hash_and_can_be_revoked(box, anonymous):
    token = box.cli("token", "create", "--name", "short-lived").stdout.strip()
    headers = {"Authorization": f"Bearer {token}"}
    assert anonymous.get("/api/v1/works/", headers=headers).status_code == 200
    assert token not in str(box.sql("SELECT * FROM agentbox_token"))

    (line,) = (line for line in box.cli("token", "list").stdout.splitlines() if "short-lived" in line)
    box.cli("token", "revoke", line.split()[0])

    assert anonymous.get("/api/v1/works/", headers=headers).status_code == 401


def test_a_session_needs_the_right_host_origin_and_csrf_token(box, signed_in):
    page = signed_in.get("/projects/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert signed_in.get("/", headers={"Host": "rebound.example"}).status_code == 400
    assert signed_in.post("/projects/", data={"path": "/"}).status_code == 403
    assert signed_in.post("/api/v1/projects/", json={"path": "/"}).status_code == 403
    csrf = {"X-CSRFToken": next(value for name, value in signed_in.cookies.items() if "csrf" in name)}
    assert signed_in.post("/api/v1/projects/", json={}, headers=csrf).status_code == 400
    assert (
        signed_in.post("/api/v1/projects/", json={}, headers=csrf | {"Origin": "http://127.0.0.1:1"}).status_code == 403
    )


def test_a_websocket_needs_a_token_or_a_session_from_our_own_origin(box, signed_in):
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in signed_in.cookies.items())}
    with open_socket(box, "changes/", cookie, origin=box.url) as socket:
        assert socket.recv() == '{"live": true}'

    for headers, origin in [
        ({}, box.url),
        ({"Authorization": "Bearer x"}, None),
        (cookie, None),
        (cookie, "http://127.0.0.1:1"),
    ]:
        with pytest.raises(InvalidStatus, match="403"), open_socket(box, "changes/", headers, origin=origin):
            pass


def test_a_controller_can_steer_but_not_approve_loosen_or_configure(box, repo, anonymous):
    anonymous.headers["Authorization"] = f"Bearer {box.cli('token', 'create', '--scope', 'controller').stdout.strip()}"
    project, agent = box.project(repo), box.agent(ask() + implement())
    work = box.work(project, executor=agent)
    planned = box.work(
        project, planner=box.agent(report("planned")), executor=agent, reviewer=agent, plan_approval=True
    )
    planned.waits("plan_approval")
    new = {"project": project, "objective": "x", "workflow": "quick", "bindings": {"executor": agent}, "start": False}

    refused = [
        ("POST", f"approvals/{work.approval()['id']}/answer/", {"decision": "allow"}),
        ("POST", f"works/{work.id}/accept-gap/", {"capabilities": ["sandbox_enforcement"]}),
        ("POST", f"works/{planned.id}/accept/", {}),
        ("POST", "works/", new | {"approval_policy": "sandboxed"}),
        ("POST", "works/", new | {"env": {"X": {"from_env": "WORKER_ONLY"}}}),
        ("POST", "works/", new | {"env": {"SHELLOPTS": "noexec"}}),
        ("POST", "works/", new | {"checks": [{"name": "unasked", "command": "true"}]}),
        ("POST", "works/", new | {"merge_when_green": True}),
        ("POST", f"works/{work.id}/integrate/", {}),
        ("POST", "projects/", {"path": str(repo.path)}),
        ("PATCH", f"projects/{project}/", {"setup_command": "true"}),
        ("DELETE", f"projects/{project}/", None),
        ("POST", "profiles/", {"name": "x", "harness": "claude"}),
        ("PATCH", f"profiles/{agent}/", {"model": "x"}),
        ("DELETE", f"profiles/{agent}/", None),
    ]
    for method, path, body in refused:
        assert anonymous.request(method, f"/api/v1/{path}", json=body).status_code == 403, path
    assert anonymous.post("/api/v1/works/", json=new | {"approval_policy": "ask"}).status_code == 201
    assert anonymous.post(f"/api/v1/works/{work.id}/stop/").status_code == 202


def test_every_record_is_in_the_admin_and_none_can_be_changed(box, repo, signed_in):
    work = box.work(
        box.project(repo, checks=[{"name": "ok", "command": "true"}]), executor=box.agent(ask() + implement())
    )
    work.answer("allow", note="<script>alert(1)</script>")
    work.merge()
    signed_in.get("/projects/")
    csrf = {"X-CSRFToken": next(value for name, value in signed_in.cookies.items() if "csrf" in name)}

    for model in (m for m in apps.get_models() if m._meta.app_label in ("works", "runs")):
        address = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert signed_in.get(address, params={"q": work.id}).status_code == 200, address
        assert signed_in.get(f"{address}add/").status_code == 403
        if model.__name__ == "Lease":
            continue
        for (pk,) in box.sql(f"SELECT id FROM {model._meta.db_table} ORDER BY rowid DESC LIMIT 1"):
            page = signed_in.get(f"{address}{pk}/change/")
            assert (page.status_code, "<script>alert" in page.text) == (200, False), address
            assert [
                signed_in.post(f"{address}{pk}/{verb}/", headers=csrf).status_code for verb in ("change", "delete")
            ] == [403, 403]
