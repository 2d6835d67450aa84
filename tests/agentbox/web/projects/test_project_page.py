from tests.support.clients.page import Page
from tests.support.script import implement
from tests.support.waiting import eventually


def test_one_worktree_is_removed_and_the_others_stay(box, repo, signed_in):
    project, agent = box.project(repo), box.agent(implement())
    for work in [box.work(project, executor=agent) for _ in range(3)]:
        work.completes()
    page = Page(signed_in, f"/projects/{project}/disk/")
    removals = "input[@name='work']/.."
    assert len(page.find(removals)) == 3

    page.press("Remove", within=page.find(removals)[0])

    eventually(lambda: [work["cleanup"] for work in box.works].count("done") == 1)
    assert len(page.find(removals)) == 2
    assert sum(work.tree.exists() for work in box.works) == 2
