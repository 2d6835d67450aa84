"""Fetching the registry and adding its agents, through the API, the commands and the pages."""

import hashlib
import shlex

import pytest

from runs.harnesses.known import built_in
from tests.support.clients.page import Page
from tests.support.script import implement
from tests.support.servers.downloads import builds, entry, tar_of
from works.models import LedgerEntry

ACME = entry(npx={"package": "@acme/cli@1.2.3", "args": ["--acp"]})
CATALOGUE = "/agents/-/catalogue/"


@pytest.fixture
def box(box_with, downloads, tmp_path):
    """Installs into a folder of its own, and has `downloads` as its registry."""
    return box_with(AGENTBOX_REGISTRY_URL=downloads.index, AGENTBOX_HARNESSES=str(tmp_path / "harnesses"))


def listed(box):
    return {each["name"]: each for each in box.all("harnesses/")}


def test_an_added_agent_is_installed_and_does_a_work_but_is_not_trusted_to_ask(box, downloads, repo):
    command = box.agent_command("acme", implement())
    archive = tar_of({"acme": f'#!/bin/sh\n[ "$1 $ACME" = "acp on" ] && exec {shlex.join(command)}\n'.encode()})
    build = {"sha256": hashlib.sha256(archive).hexdigest(), "args": ["acp"], "env": {"ACME": "on"}}
    downloads.publish(entry(binary=builds(downloads.serve("acme.tar.gz", archive), **build)))
    box.post("harnesses/fetch/", 200)
    downloads.serve("registry.json", b"")

    assert box.post("harnesses/", 201, name="acme")["tested"] == "untested"
    assert build["sha256"] in (box.home / "agents" / "acme.toml").read_text()
    name = box.profile("acme", read_paths=command[-2:])
    page = Page(box.sign_in(), f"/agents/{name}/")
    assert page.texts("dd[@id='tested']") == ["Untested"]
    assert page.find("li[@id='agent-install']", "third party's program")
    assert box.ended_job(box.post(f"profiles/{name}/install/", 202)["job"])["status"] == "succeeded"

    project = box.project(repo)
    assert "not known whether Acme asks" in box.work(project, executor=name, approval_policy="ask").waits(
        "capability_gap"
    )
    box.work(project, executor=name).completes()
    rows = LedgerEntry.objects.filter(entity__in=["registry", "harness"]).order_by("pk")
    assert [(row.entity_id, row.action) for row in rows] == [("registry", "fetched"), ("acme", "added")]


def test_a_built_in_agent_is_listed_once_under_its_own_name(box, downloads):
    ids = [each for harness in built_in().values() for each in (harness.name, *harness.registry_ids)]
    before = listed(box)
    downloads.publish(*(ACME | {"id": each} for each in ids), "unreadable")

    assert box.post("harnesses/fetch/", 200)["skipped"] == 1
    assert listed(box) == before
    assert (before["claude"]["source"], before["claude"]["tested"]) == ("built_in", "contract")
    assert "already, as claude" in box.post("harnesses/", 409, name="claude-code-acp")["detail"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "status 404"),
        (b"<html>", "not a registry's index"),
        (b'{"agents": {"a": 1}}', "not a registry's index"),
        (b'{"agents": [1]}', "no agent that this version"),
        (bytes(6 << 20), "larger than 5 MB"),
    ],
    ids=range(5),
)
def test_a_failed_fetch_says_why_and_keeps_the_earlier_copy(box, downloads, content, cause):
    downloads.publish(ACME)
    box.cli("harness", "fetch")
    downloads.serve("registry.json", content)

    failed = box.cli("harness", "fetch", check=False)

    assert failed.returncode
    assert cause in failed.stderr
    assert "earlier copy is kept" in failed.stderr
    assert box.cli("harness", "list", "--registry").stdout.split() == ["acme", "1.2.3", "untested", "npm:", "@acme/cli"]


def test_a_later_fetch_changes_no_file_and_no_file_is_overwritten(box, downloads):
    assert "Fetch the registry first" in box.post("harnesses/", 400, name="acme")["detail"]
    downloads.publish(ACME, ACME | {"id": "mine"})
    box.post("harnesses/fetch/", 200)
    assert "now has version 1.2.3" in box.post("harnesses/", 409, name="acme", version="1.0.0")["detail"]
    assert "has not tested" in box.cli("harness", "add", "acme").stdout
    (mine := box.home / "agents" / "mine.toml").write_text("half written")
    downloads.publish(entry(npx={"package": "@acme/cli@2.0.0"}), ACME | {"id": "mine"})

    box.post("harnesses/fetch/", 200)

    for name in ("acme", "mine"):
        box.post("harnesses/", 409, name=name)
    assert mine.read_text() == "half written"
    assert [listed(box)["acme"][key] for key in ("source", "version", "registry_version")] == ["home", "1.2.3", "2.0.0"]
    lines = [line.split() for line in box.cli("harness", "list").stdout.splitlines()]
    assert ["acme", "1.2.3", "not", "installed", "untested"] in lines
    assert Page(box.sign_in(), "/agents/").find("p", "mine.toml does not describe an agent")


def test_the_page_fetches_searches_and_leads_to_the_form(box, downloads):
    elsewhere = entry("other", binary={"windows-x86_64": {}})
    downloads.publish(ACME | {"description": "<b>Bold</b> {{key}}"}, elsewhere, {})
    client = box.sign_in()
    page = Page(client, CATALOGUE)
    assert Page(client, "/agents/").find(f"a[@href='{CATALOGUE}']")
    assert page.find("li[@id='listing-claude']", "Contract")
    assert not page.find("ul[@id='offered']")

    page.press("Fetch the registry")

    assert page.find("p[@id='registry']", "2 more agents. 1 of its entries could not be read")
    assert page.find("li[@id='listing-acme']", "<b>Bold</b> {{key}}")
    assert page.find("li[@id='listing-other']", "no build for this machine")
    assert [each.get("id") for each in Page(client, f"{CATALOGUE}?q=BOLD").find("main//li[@id]")] == ["listing-acme"]
    form = Page(client, page.press("Add").headers["HX-Redirect"])
    assert form.texts("option[@selected]") == ["Acme"]
