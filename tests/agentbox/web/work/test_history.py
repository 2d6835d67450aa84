"""A Work's pages say what happened, in the words that were typed."""

import pytest

from agentbox.web.rendering.markdown import markdown
from tests.support.clients.page import Page, text_of
from tests.support.script import ask, hang, implement, report, until_released

TYPED = r"pkg/__init__.py a*b*c C:\temp\_x"


def entries(page):
    return [text_of(each) for each in page.find("div[@id='entries']/*") if each.get("id") != "needs-you"]


def test_typed_text_keeps_every_character(box, repo, signed_in):
    work = box.work(repo, executor=box.agent(hang()), objective=f"Title\n{TYPED}", criteria=[TYPED], start=False)
    work.do("message", text=TYPED)

    assert text_of(*Page(signed_in, f"/works/{work.id}/").find("main")).count(TYPED) == 3


@pytest.mark.parametrize("depth", [10, 200])
def test_no_text_is_lost_after_a_deep_list(depth):
    html = markdown("".join(f"{'  ' * level}- item\n" for level in range(depth)) + "\nSee pkg/__init__.py")

    assert (html.count("item"), "See pkg/__init__.py" in html) == (depth, True)


@pytest.mark.slow
def test_stops_amendments_and_messages_stand_where_they_happened(box, repo, signed_in):
    agent = box.agent(hang(), hang(), hang(), until_released() + report("implemented") + implement())
    work = box.work(repo, executor=agent).hangs()
    work.do("stop")
    work.reaches("stopped")
    work.do("start")
    work.hangs(1).do("amend", criteria=["More"])
    work.hangs(2).do("replace", role="executor", profile=agent)
    work.hangs(3).do("message", text="One more thing")
    work.release()
    work.completes()
    page = Page(signed_in, f"/works/{work.id}/")

    expected = [
        *("Stopped", "Stopped token:script", "Resumed token:script", "Ended by the amendment", "New criterion"),
        *("Replaced", "starts a fresh session", "One more thing", "Implemented"),
    ]
    for shown, words in zip(entries(page), expected, strict=True):
        assert words.replace(" ", "") in shown.replace(" ", "")
    assert page.texts("ol[@class='phases']/li[@class='skipped']") == ["Checks, skipped"]


def test_a_denied_command_does_not_read_as_unfinished(box, repo, signed_in):
    work = box.work(repo, executor=box.agent(ask("make deploy") + implement()))
    work.answer("deny")
    work.completes()

    blocks = signed_in.get(f"/attempts/{work.attempts('id')[0]}/upto/1000/").text

    assert ("<span>denied</span>" in blocks, "unfinished" in blocks) == (True, False)


@pytest.mark.slow
def test_a_direct_edit_shows_its_first_base_and_offers_no_roll_back_across_a_merge(box, repo, signed_in):
    work = box.work(repo, workflow="direct_edit")
    work.waits("edit")
    first_base = work["base_sha"]
    work.edit({"op": "write", "path": "a.txt", "content": "mine\n"}, summary="Write a")
    work.do("finalize")
    work.completes()
    repo.commit({"a.txt": "theirs\n"})
    work.merge("conflict")
    work.do("send-back")
    work.waits("edit")

    marks = Page(signed_in, f"/works/{work.id}/provenance/").texts("div[@id='provenance']//li")
    assert marks[0] == f"Branched from main at {first_base[:7]}"
    assert "Write a" in marks[1]
    assert any(mark.startswith(f"Brought in main at {work['base_sha'][:7]}") for mark in marks)
    assert not Page(signed_in, f"/works/{work.id}/").find("form[@id='roll-back-1']")
