from tests.support.clients.page import Page
from tests.support.schedule import ScheduleHandle
from tests.support.script import report


def test_findings_are_promoted_and_dismissed_and_a_pause_shows_on_the_board(box, repo, signed_in):
    agent = box.agent(report("explored", findings=["A leak", "A typo"]), report("failed"))
    scan = ScheduleHandle(box, box.project(repo), "scan", agent=agent, name="Reader", policy={"stop_after": 1})
    scan.run()
    (link,) = Page(signed_in, "/").find(f"p[@id='paused-{scan.id}']/a", "Reader")
    page = Page(signed_in, link.get("href"))

    for finding, button in (("A typo", "Dismiss"), ("A leak", "Start a Work")):
        page.press(button, within=page.find("ul[@id='findings']/li", finding)[0])

    assert page.find("ul[@id='findings']", "None waits for you")
    assert [each["status"] for each in scan.findings()] == ["promoted", "dismissed"]
    (way_on,) = page.find("a[@class='button primary']", "Change when it stops")
    assert Page(signed_in, way_on.get("href")).find("details[@open]//input[@name='stop_after']")
    assert "stop after 1" in scan.do("resume", 400)["detail"]
