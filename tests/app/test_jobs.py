import os
import signal
import subprocess
import sys

import psutil
import pytest

from annotator.models import Job, Label, Project
from annotator.services.imports import importing
from annotator.services.project import stats
from annotator.services.running import jobs
from mlcore.progress import Progress
from tests.live import TEAM, serving, wait_until


@pytest.fixture
def large(relsift, row):
    relsift.load(row("old", "Ann met Bob.", "Ann", "met", "Bob"))
    return relsift.file(
        "large.jsonl",
        *(row(n, f"A{n} met B{n}, {'and so on ' * 9}", f"A{n}", "met", f"B{n}") for n in range(30_000)),
    )


class WhenHalfWritten(Progress):
    def __init__(self, action):
        self.action = action

    def step(self, stage, done=0, total=0):
        if self.action and Label.objects.count() > 1_000:
            action, self.action = self.action, None
            action()


def test_an_import_is_invisible_until_it_ends_and_does_not_stop_review(relsift, api, large):
    project, seen = Project.objects.get(), []

    def look():
        api.decide("old", "right")
        seen.extend(
            [
                api.get("stats/")["labels"],
                Label.objects.of(project).count(),
                len(api.get("queue/", status="all")),
            ]
        )

    jobs.run_here(importing.plan(project, [large], author="ada"), WhenHalfWritten(look))

    assert seen == [1, 1, 1]
    assert (stats.summary(project)["labels"], stats.summary(project)["confirmed"]) == (30_001, 1)


def test_a_cancelled_import_leaves_nothing_and_can_be_retried(relsift, api, large):
    job = importing.plan(Project.objects.get(), [large], author="ada")

    with pytest.raises(jobs.JobFailed):
        jobs.run_here(job, WhenHalfWritten(lambda: api.post(f"jobs/{job.pk}/cancel/", status=202)))

    assert (job.state, Label.objects.count()) == ("cancelled", 1)
    assert api.finish(api.post(f"jobs/{job.pk}/retry/", status=202))["result"]["added"]["labels"] == 30_000


def test_a_message_that_arrives_twice_runs_once(relsift, api, row):
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"))
    first = api.finish(api.post("exports/", status=202, format="opennre"))

    jobs.run_queued(first["id"])

    assert api.get(f"jobs/{first['id']}/") == first


def test_a_job_that_was_cancelled_in_the_queue_never_runs(relsift, api, row):
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"))
    job = api.post("flag/", status=202)
    api.post(f"jobs/{job['id']}/cancel/", status=202)

    jobs.run_queued(job["id"])

    assert Job.objects.get(pk=job["id"]).started_at is None


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.skipif(TEAM, reason="only the embedded server has workers of its own")
def test_stopping_the_server_stops_its_workers_and_their_jobs(tmp_path, stop):
    with serving(tmp_path / "home", "--demo") as server:
        family = psutil.Process(server.process.pid)
        wait_until(lambda: len(family.children(recursive=True)) > len(jobs.QUEUES) + 1)
        others = family.children(recursive=True)

        os.kill(server.process.pid, stop)

        assert server.process.wait(30) == (0 if stop == signal.SIGINT else -stop)
        wait_until(lambda: all(has_ended(process) for process in others))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.once
def test_the_web_process_loads_no_heavy_library():
    code = "import sys, webapp.wsgi, webapp.urls; print(*{'torch', 'sklearn'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
