"""Walks every route and MCP tool as a viewer. A new one is walked without a change here.

Only a new kind of parameter needs an entry in `samples_of`, and the test says so.
"""

import asyncio
import os
import re
from itertools import product
from unittest import mock

import pytest
from django.apps import apps
from django.contrib.admindocs.views import simplify_regex
from django.db import connection
from django.urls import get_resolver, resolve
from mcp import Client

from agentbox.mcp.server import server
from agentbox.web.rendering.without_controls import without_controls
from runs import actions
from runs.actions.agents.signing_in import folder_of
from runs.models import Approval, Job
from tests.support.clients.page import Page, text_of, tree_of
from tests.support.clients.people import link_from, signed_in_as
from tests.support.samples.records import one_of_each
from tests.support.script import ask, implement
from tests.support.waiting import eventually
from works.actor import Actor, Scope
from works.config.profiles import account_of
from works.errors import Forbidden
from works.models import Profile, Work

# Every exception to "a viewer may use GET, and nothing else".
POSTS_THAT_CHANGE_NOTHING = {"/sign-out/", "/api/v1/assess/", "/api/v1/schedules/preview/"}
PAGES_FOR_CHANGES = {
    *("new-work", "work-amend", "work-also", "work-file", "work-files", "new-schedule", "schedule-settings"),
    *("add-project", "project-suggestions", "api:project-suggest", "project-settings", "project-check"),
    *("project-review", "add-agent", "add-local-model"),
}
# Routes of Django's admin that lead nowhere here.
FALLBACKS = {"/admin/<app_label>/", "/admin/<url>", "/admin/r/<path:content_type_id>/<path:object_id>/"}
# The buttons that only change what the browser shows.
HARMLESS_BUTTONS = re.compile("Sign out|Notifications|Shortcuts|Dismiss|Close|Copy.*|Latest|Show.*")
# Part of every secret that the Box holds. No rule would take it for a key.
SECRET = "hunter2"


def fill(box, folder):
    """One of each record, Works that wait for a person, and a secret in every place where one can be."""
    box.set_secret("AGENTBOX_NOTIFY_URLS", f"unknown://{SECRET}@localhost")
    ids = one_of_each(box, folder)
    project, env = ids["projects"][0], {"DATABASE": SECRET}
    box.patch(f"projects/{project}/", env=env, publish_env=env)
    servers = [
        {"name": "a", "command": "true", "args": ["--api-key", f"{SECRET}-0123456789"], "env": env},
        {"name": "b", "url": f"http://localhost:2/?token={SECRET}-0123456789", "headers": {"Cookie": SECRET}},
    ]
    body = {"name": "keyed", "harness": "claude", "env": env, "mcp_servers": servers}
    box.request("POST", "profiles/", 201, json=body, headers={"Idempotency-Key": "stores the answer"})
    box.post("templates/", 201, name="With variables", work={"env": env})
    asking = box.work(project, executor=box.agent(ask("make two") + implement(), profile={"env": env}), env=env)
    asking.approval()
    sent = [{"name": "notes.txt", "content": "bm90ZXM="}]
    draft = box.work(project, attachments=sent, start=False)
    eventually(lambda: not Job.objects.filter(status=Job.Status.RUNNING).exclude(work=asking.id).exists())
    box.stop_worker()
    # A stopping worker withdraws the request.
    Approval.objects.filter(work=asking.id).update(status=Approval.Status.PENDING)
    Work.objects.filter(pk=asking.id).update(status="waiting", reason="approval")
    # What a worker leaves while an agent's sign-in runs.
    account = account_of(Profile.objects.get(name="keyed"))
    job = Job.objects.create(kind=Job.Kind.SIGN_IN, status=Job.Status.RUNNING, arguments={"account": account})
    folder_of(job).mkdir(parents=True)
    (folder_of(job) / "screen").write_text(f"Open https://provider.test/?code={SECRET}")
    preview = {"work": asking.id, "revision": asking["head_sha"]}
    Job.objects.create(kind=Job.Kind.PREVIEW, status=Job.Status.FAILED, project_id=project, arguments=preview)
    return ids | {
        "works": [*ids["works"], asking.id],
        "profiles": [*ids["profiles"], "keyed"],
        "artifacts": [each["id"] for each in asking.list("artifacts")],
        "attachments": [each["id"] for each in draft.list("artifacts")],
    }


def patterns(entries, prefix="/"):
    for entry in entries:
        pattern = prefix + simplify_regex(str(entry.pattern)).removeprefix("/")
        yield from patterns(entry.url_patterns, pattern) if hasattr(entry, "url_patterns") else [pattern]


def samples_of(pattern, parameter, ids):
    """Values for a parameter: the ids of the records that the segment before it names."""
    segments = pattern.partition(f"<{parameter}>")[0].strip("/").split("/")
    if parameter.endswith("object_id") and len(segments) == 3 and segments[1] in apps.app_configs:
        keys = list(apps.get_model(*segments[1:]).objects.order_by("pk").values_list("pk", flat=True))
        # The records that can hold a secret, and one of each other kind.
        every = segments[2] in ("project", "profile", "template", "work", "answeredrequest", "attempt")
        return keys if every and pattern.endswith(("/change/", "/explain/")) else keys[:1]
    others = {"agents": ids["profiles"], "events": [1], "upto": [9]}
    return (ids | others).get(segments[-1], ["unknown"])


def addresses_of(pattern, ids):
    parameters = re.findall("<([^>]*)>", pattern)
    template = re.sub("<[^>]*>", "{}", pattern)
    return [template.format(*values) for values in product(*(samples_of(pattern, each, ids) for each in parameters))]


def everything_in(*folders):
    """Every row of every table, and every file but the database's own and the logs."""
    with connection.cursor() as cursor:
        rows = {}
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            rows[table] = sorted(map(repr, cursor.fetchall()))
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    kept = (path for path in paths if not path.name.startswith("agentbox.sqlite3") and path.suffix != ".log")
    return rows | {str(path): (path.stat().st_size, path.stat().st_mtime_ns) for path in kept}


def dead_controls(html):
    """The forms, buttons and links of a page that a viewer could not use."""
    page = tree_of(html)
    forms = [form for form in page.iter("form") if form.get("method", "get").lower() == "post"]
    found = [form.get("action", "a form") for form in forms if form.get("action") != "/sign-out/"]
    searching = {button for form in page.iter("form") if "method" not in form.attrib for button in form.iter("button")}
    labels = (button.get("aria-label") or text_of(button) for button in set(page.iter("button")) - searching)
    found += [label for label in labels if not HARMLESS_BUTTONS.fullmatch(label)]
    found += ["an empty menu" for details in page.iter("details") if len(details) == 1]
    targets = (each.get("href") or each.get("action") or "" for each in page.iter() if each.tag in ("a", "form"))
    paths = {re.split("[?#]", target)[0] for target in targets if target.startswith("/")}
    return found + [path for path in paths if resolve(path).view_name in PAGES_FOR_CHANGES]


class Walk:
    def __init__(self, box, ids):
        self.ids, self.faults, self.refused_pages, self.open_posts = ids, [], set(), set()
        self.url = box.url
        self.owner, self.session = box.sign_in(), signed_in_as(box, "auditor", "viewer")
        self.secrets = [SECRET, link_from(self.owner, "guest", "owner").partition("code=")[2]]
        self.token = box.cli("token", "create", "--scope", "viewer").stdout.strip()
        # The MCP server's header, which must not raise a viewer to a controller.
        self.script = box.client(headers={"Authorization": f"Bearer {self.token}", "Agentbox-As-Controller": "true"})
        self.owners_script, self.diffs = box.http, []

    def check_text(self, place, text):
        self.faults += [f"{place} shows the secret {each}" for each in self.secrets if each in text]

    def read(self, address, client, owner):
        """Returns the status."""
        response = client.get(address)
        self.check_text(address, response.text)
        if response.headers["Content-Type"].startswith("text/html") and response.status_code == 200:
            self.faults += [f"{address} offers {each}" for each in dead_controls(response.text)]
            # A diff's address is signed, so only a page can give it.
            self.diffs += re.findall('data-diff="([^"]+)"', response.text)
        elif response.status_code == 403 and "viewer" in response.text:
            self.refused_pages.add(resolve(address).view_name)
        elif response.status_code not in (200, 404, 405):
            expected = owner.get(self.url + address).status_code
            if response.status_code != expected or expected >= 500:
                self.faults.append(f"{address} answers {response.status_code}, and {expected} to an owner")
        return response.status_code

    def write(self, address, client):
        view = resolve(address.partition("?")[0]).func
        handled = getattr(view, "actions", None) or dir(getattr(view, "cls", None))
        for method in ("POST", *(each for each in ("PUT", "PATCH", "DELETE") if each.lower() in handled)):
            if address == "/sign-out/":
                self.open_posts.add(address)
            elif (response := client.request(method, address, json={})).status_code != 403:
                self.open_posts.add(address if method == "POST" else f"{method} {address}")
            elif "A viewer can read but not change anything" not in response.text:
                self.faults.append(f"{method} {address} is refused for another reason: {response.text[:200]}")

    def route(self, pattern):
        addresses, is_api = addresses_of(pattern, self.ids), pattern.startswith("/api/") and pattern != "/api/v1/docs/"
        addresses = self.diffs[:1] if pattern.endswith("/changes/file/") else addresses
        found = set()
        for address in addresses:
            found.add(self.read(address, self.session, self.owner))
            if found - {200, 404}:
                break
        if is_api and 200 in found:
            self.read(addresses[0], self.script, self.owners_script)
        for client in [self.session, self.script][: 1 + is_api]:
            self.write(addresses[0] if addresses else re.sub("<[^>]*>", "1", pattern), client)
        return found != {404}

    async def tools(self):
        done, _, edit, _ = self.ids["works"]
        project, profile = self.ids["projects"][0], self.ids["profiles"][0]
        given = {"work": done, "project": project, "job": self.ids["jobs"][0], "comparison": self.ids["comparisons"][0]}
        given |= {"path": "a.txt", "role": "executor", "profile": profile}
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            for tool in tools:
                fields = tool.input_schema["properties"]
                wanted = {*tool.input_schema.get("required", ()), *({"project"} & set(fields))}
                arguments = {
                    name: [] if fields[name].get("type") == "array" else given.get(name, "x") for name in wanted
                }
                result = await client.call_tool(tool.name, arguments | ({"work": edit} if "path" in wanted else {}))
                text = result.content[0].text
                self.check_text(tool.name, text)
                if result.is_error if tool.annotations.read_only_hint else "forbidden: A viewer" not in text:
                    self.faults.append(f"The tool {tool.name} answers: {text[:200]}")
        return tools


@pytest.mark.slow
def test_a_viewer_reads_everything_changes_nothing_and_sees_no_secret_or_dead_button(box, tmp_path):
    walk = Walk(box, fill(box, tmp_path))
    for shown in (
        "/agents/keyed/",
        "/api/v1/profiles/keyed/",
        "/admin/agentbox/answeredrequest/stores the answer/change/",
    ):
        assert SECRET in walk.owner.get(shown).text
    assert {"/works/new/", "Allow"} <= set(dead_controls(walk.owner.get("/").text))
    before = everything_in(box.home, box.root, tmp_path)

    every = list(patterns(get_resolver().url_patterns))
    unreached = {pattern for pattern in every if not walk.route(pattern)}
    for entity in ("project", "profile", "template", "work"):
        for entry in apps.get_model("works", "LedgerEntry").objects.filter(entity=entity, new__has_key="env"):
            walk.read(f"/admin/works/ledgerentry/{entry.pk}/change/", walk.session, walk.owner)
    with mock.patch.dict(os.environ, AGENTBOX_TOKEN=walk.token):
        tools = asyncio.run(walk.tools())
    assert walk.script.post("/api/v1/assess/", json={"edits_known": True}).status_code == 200
    assert walk.session.get("/admin/works/project/?env__DATABASE__startswith=h").status_code == 400

    after = everything_in(box.home, box.root, tmp_path)
    assert [name for name in before | after if before.get(name) != after.get(name)] == []
    assert not walk.faults, "\n".join(walk.faults)
    assert (walk.refused_pages, walk.open_posts) == (PAGES_FOR_CHANGES, POSTS_THAT_CHANGE_NOTHING)
    assert unreached == FALLBACKS, "Give these a sample in `samples_of`."
    assert len(every) > 300
    assert len(tools) > 20
    assert Page(walk.session, "/").texts("div[@class='card attention approval']/pre") == ["make two"]
    assert walk.session.post("/sign-out/").status_code == walk.session.get("/").status_code == 302


@pytest.mark.no_worker
def test_an_action_refuses_a_viewer_even_without_the_guard(box, repo):
    work = box.work(repo, executor=box.agent(implement()), start=False)
    before = everything_in()

    for action in (actions.start_work, actions.cancel_work):
        with pytest.raises(Forbidden, match="A viewer cannot"):
            action(work=Work.objects.get(pk=work.id), actor=Actor("auditor", Scope.VIEWER))

    assert everything_in() == before


@pytest.mark.parametrize(
    ("html", "left"),
    [
        ('<p>A\n<form method="POST" action="/demo/"><button>Go</button></form>é</p>', "<p>A\né</p>"),
        (
            '<main><details><summary>More</summary><div><form method="post"></form></div></details></main>',
            "<main></main>",
        ),
        ('<p><a class="button" href="/works/new/?project=1">New</a></p>', ""),
        ('<p><a href="/works/new/"><b>unit</b></a></p>', "<p><b>unit</b></p>"),
        ('<div id="events"></div><form role="search"><input></form>', None),
        ('<a href="https://example.org/works/new/">x</a><a href="http://[">y</a><a href="/nowhere">z</a>', None),
        ('<pre>&lt;form method="post"&gt;&lt;/form&gt;</pre>', None),
    ],
)
def test_only_what_a_viewer_cannot_use_is_taken_out_of_a_page(html, left):
    assert without_controls(html, "/") == (html if left is None else left)
