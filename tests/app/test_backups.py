import shutil
import threading
import zipfile

from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from annotator.models import ApiToken, Job, Project
from annotator.services.project import projects
from annotator.services.running import backups
from mlcore.progress import Progress
from tests.app.conftest import Api


def everything():
    return {
        model: list(model.objects.order_by("pk").values())
        for model in apps.get_app_config("annotator").get_models()
    }


def test_an_erased_project_comes_back_row_for_row_beside_another(relsift, api, row, tmp_path):
    relsift.load_demo()
    relsift("train", "p", "--model", "mintz")
    relsift.audit(lambda line: "right", "--labels", 10)
    User.objects.create(username="bo")
    relsift("team", "p", "--member", "bo", "reviewer")
    relsift.load(row("a", "Secret words.", "Secret", "met", "words"), project="q")
    before = everything()
    relsift("backup", tmp_path / "p.zip", "--project", "p")
    assert "already a project" in relsift.fails("restore", tmp_path / "p.zip")
    projects.erase(projects.named("p"))

    assert relsift("restore", tmp_path / "p.zip") == {"projects": ["p"]}

    assert everything() == before
    assert relsift("evaluate", "p")["auc"] > 0 and relsift.export("--labels", "cleaned")
    with zipfile.ZipFile(tmp_path / "p.zip") as archive:
        assert not any(b"Secret" in archive.read(name) for name in archive.namelist())


def test_a_backup_shows_one_moment_and_keeps_nobody_waiting(relsift, api, row, tmp_path):
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"))

    class Reviewing(Progress):
        def step(self, stage, done=0, total=0):
            reviewer = threading.Thread(target=lambda: (api.decide("a", "wrong"), connection.close()))
            reviewer.start()
            reviewer.join()

    backups.write(tmp_path / "p.zip", [], Reviewing())
    assert relsift("stats", "p")["verdicts"] > 10
    projects.erase(Project.objects.get())
    relsift("restore", tmp_path / "p.zip")

    assert relsift("stats", "p")["verdicts"] == 0 and relsift.claims() == [("Ann", "met", "Bob")]


def test_a_refused_backup_leaves_nothing(relsift, row, tmp_path):
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"))
    relsift("backup", path := tmp_path / "p.zip")
    Project.objects.update(name="renamed")
    before = everything()

    assert "use the ids" in relsift.fails("restore", path)
    path.write_bytes(path.read_bytes()[:-99])
    assert "damaged" in relsift.fails("restore", path)
    assert everything() == before


def test_a_worker_may_have_the_data_folder_at_another_path(relsift, api, row, settings, tmp_path):
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"))
    sent = SimpleUploadedFile("a.txt", b"Some text.")
    job = api.client.post("/api/projects/p/imports/", {"files": sent}).json()
    folder, settings.RELSIFT_HOME = Project.objects.get().folder, tmp_path / "mounted"
    shutil.move(folder, Project.objects.get().folder)

    assert api.finish(job)["state"] == Job.State.DONE


def test_a_restore_revives_no_token_and_adds_no_owner(relsift, api, row, tmp_path):
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"))
    other = Api(User.objects.create(username="bo", is_superuser=True))
    relsift("backup", tmp_path / "all.zip")
    projects.erase(Project.objects.get())
    ApiToken.objects.all().delete()
    User.objects.filter(username="bo").delete()

    relsift("restore", tmp_path / "all.zip")

    assert [one.client.get("/api/projects/p/stats/").status_code for one in (api, other)] == [401, 404]
