import pytest

from tests.support.clients.forms import OpenForm


@pytest.mark.no_worker
def test_the_settings_form_changes_one_limit_and_keeps_the_others(box, repo, signed_in):
    project = box.project(repo, resources={"cpus": 1.5, "processes": 90})
    form = OpenForm(signed_in, f"/projects/{project}/settings/")

    assert "greater than or equal to 16" in form.send(memory_mb="2").text
    assert form.send(memory_mb="900", processes="").status_code == 302

    assert box.get(f"projects/{project}/")["resources"] == {"cpus": 1.5, "memory_mb": 900}
