import pytest

from tests.support.needs import need_only_loopback, need_program
from tests.support.servers.github import GitHub


@pytest.fixture
def github(repo):
    need_program("gh")
    need_only_loopback()
    yield (github := GitHub(repo))
    assert github.calls_that_real_gh_would_refuse() == []
