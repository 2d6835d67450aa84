from tests.support.clients.page import Page, text_of
from tests.support.script import end_turn, implement, report_text, say, update, write


def test_an_agent_s_use_adds_up_and_what_it_did_not_report_is_unknown(box, repo, signed_in):
    project = box.project(repo)
    cost = update("usage_update", used=1, size=10, cost={"amount": 0.25, "currency": "USD"})
    ending = end_turn(usage={"totalTokens": 1500, "inputTokens": 1000, "outputTokens": 500})
    telling, silent = box.agent(cost + write("a") + say(report_text("implemented")) + ending), box.agent(implement())
    for work in [box.work(project, executor=agent) for agent in (telling, telling, silent)]:
        work.completes()

    page = Page(signed_in, "/agents/")
    (telling_row,), (silent_row,) = (page.find("ul[@id='own']/li", name) for name in (telling, silent))
    assert [text_of(each) for each in telling_row.iter("dd")] == ["3k", "$0.50"]
    assert [text_of(each) for each in silent_row.iter("dd")] == ["unknown", "unknown"]
