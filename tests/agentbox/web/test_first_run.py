import pytest

from tests.support.clients.page import Page
from tests.support.waiting import eventually


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"checks": [{"name": "unit", "command": "true"}]}, "Its trial run passed"),
        ({"checks": [{"name": "unit", "command": "false"}]}, "Its trial run failed See what to fix"),
        ({"setup_command": "false"}, "Its trial run failed See what to fix"),
    ],
)
def test_the_first_step_says_how_the_repositorys_trial_went(box, repo, signed_in, settings, shown):
    box.project(repo, try_checks=True, **settings)

    eventually(lambda: Page(signed_in, "/").texts("p[@id='trial']") != ["Its trial run is under way"])

    assert Page(signed_in, "/").texts("p[@id='trial']") == [shown]
