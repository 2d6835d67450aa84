from datetime import timedelta

from django.utils import timezone

from runs.dispatch.gates import Gates
from runs.models import Job
from tests.support.script import implement


def test_no_further_job_starts_until_the_users_operation_ends(box, repo):
    work = box.work(repo, executor=box.agent(implement()))
    repo.git("bisect", "start")
    work.merge("blocked")

    waiting = Job.objects.get(kind=Job.Kind.INTEGRATE, status=Job.Status.QUEUED)
    assert Gates(timezone.now() + timedelta(days=1)).wait_reason_for(waiting)
    repo.git("bisect", "reset")

    work.integration("merged")
    assert Job.objects.filter(kind=Job.Kind.INTEGRATE).count() == 2
