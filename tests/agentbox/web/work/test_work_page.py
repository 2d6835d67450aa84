from tests.support.clients.page import Page
from tests.support.script import implement


def test_a_conflict_is_sent_back_from_the_page(box, repo, signed_in):
    work = box.work(repo, executor=box.agent(implement("README.md", "Theirs.\n"), implement("README.md", "Both.\n")))
    work.completes()
    repo.commit({"README.md": "Mine.\n"})
    page = Page(signed_in, f"/works/{work.id}/")

    page.press("Merge into main")
    work.integration("conflict")
    page.press("Send back to the Executor")
    work.completes()
    page.press("Merge into main")
    work.integration("merged")

    assert page.texts("span[@id='standing']") == ["Merged"]
    assert (repo.path / "README.md").read_text() == "Both.\n"
