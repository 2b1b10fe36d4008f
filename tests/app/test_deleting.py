"""Deleting corpora and projects, and bringing them back."""

from datetime import timedelta

import pytest
from django.apps import apps

from annotator.models import Document, Project
from annotator.services.project import deleting
from tests.app.test_access import signed_in

CORPUS = ("--corpus", "rows.jsonl")


@pytest.fixture(autouse=True)
def two_corpora(relsift, row):
    relsift.load(*(row(name, f"{name} met Bob.", name, "met", "Bob") for name in ("Ann", "Cy", "Di")))
    relsift("import", "p", relsift.file("more.jsonl", row("Ed", "Ed saw Bob.", "Ed", "saw", "Bob")))
    relsift.review("Ann,other,saw")


def test_a_corpus_goes_and_comes_back_and_snapshots_stay_as_they_were(relsift):
    whole, stats = relsift.export(), relsift("stats", "p")
    expected = {"name": "rows.jsonl", "documents": 3, "labels": 4, "judged_labels": 2, "staying": 0}
    assert relsift("delete", "p", *CORPUS)["would_delete"] == expected and relsift.export() == whole

    relsift("delete", "p", *CORPUS, "--yes")
    assert [one["id"] for one in relsift.export()] == [one["id"] for one in relsift.queue()] == ["Ed"]
    without, before = (one["id"] for one in relsift("snapshots", "p")["snapshots"])
    assert relsift.export("--snapshot", before) == whole

    relsift("undelete", "p", *CORPUS)
    assert relsift.export() == whole and relsift("stats", "p") | {"flags": None} == stats | {"flags": None}
    assert [one["id"] for one in relsift.export("--snapshot", without)] == ["Ed"]


def test_verdicts_hold_when_an_erased_corpus_is_imported_again_also_elsewhere(relsift, monkeypatch):
    claims, path = relsift.claims(), relsift.folder / "project.jsonl"
    relsift("delete", "p", *CORPUS, "--yes")
    deleting.purge()
    assert Document.objects.count() == 4
    monkeypatch.setattr(deleting, "KEPT_FOR", timedelta(0))

    deleting.purge()

    assert sorted(Document.objects.values_list("text", flat=True)) == ["Ann met Bob.", "Ed saw Bob."]
    assert not any(b"cy met" in path.read_bytes() for path in Project.objects.get().folder.rglob("*.text"))
    assert "no deleted corpus" in relsift.fails("undelete", "p", *CORPUS)
    relsift("export", "p", "--format", "relsift", "-o", path)
    relsift("import", "copy", path)
    for project in ("p", "copy"):
        assert relsift.claims(project=project) == [("Ed", "saw", "Bob")]
        relsift("import", project, relsift.folder / "rows.jsonl")
        assert relsift.claims(project=project) == claims


@pytest.mark.parametrize("since", ["imported again", "merged"])
def test_a_corpus_that_no_longer_fits_stays_deleted(relsift, since):
    relsift("delete", "p", *CORPUS, "--yes")
    if since == "merged":
        relsift("relation", "p", "met", "--merge-into", "saw")
    else:
        relsift("import", "p", relsift.folder / "rows.jsonl")

    assert since in relsift.fails("undelete", "p", *CORPUS)


def test_only_an_owner_brings_a_project_back_and_its_name_is_free_meanwhile(relsift, row):
    whole, pk = relsift.export(), Project.objects.get().pk
    owner, reviewer = signed_in("cy", "owner"), signed_in("bo", "reviewer")
    assert "<td>Labels</td>" in owner.get("/p/p/delete/").text
    owner.post("/p/p/delete/", {"name": "q"})
    assert reviewer.get("/p/p/").status_code == 200

    owner.post("/p/p/delete/", {"name": "p"})

    assert [client.get("/p/p/").status_code for client in (owner, reviewer)] == [404, 404]
    assert reviewer.post(f"/deleted/{pk}/").status_code == 404
    relsift.load(row("x", "A met B.", "A", "met", "B"))
    assert owner.post(f"/deleted/{pk}/").url == f"/p/p-{pk}/"
    assert relsift.export(project=f"p-{pk}") == whole


def test_a_project_is_erased_without_a_trace(relsift, api, monkeypatch):
    relsift.load_demo()
    relsift("train", "p", "--model", "mintz")
    relsift.audit(lambda line: "right", "--labels", 10)
    relsift.export("--labels", "cleaned")
    relsift("delete", "p", *CORPUS, "--yes")
    folder = Project.objects.get().folder
    api.post("delete/", 200, name="p")
    assert api.client.post("/api/projects/undelete/", {"name": "p"}).status_code == 200
    api.post("delete/", 200, name="p")
    monkeypatch.setattr(deleting, "KEPT_FOR", timedelta(0))

    deleting.purge()

    left = [
        model.__name__ for model in apps.get_app_config("annotator").get_models() if model.objects.exists()
    ]
    assert left == ["ApiToken"] and not folder.exists()


@pytest.mark.parametrize("project", ["p", "copy"])
def test_a_text_stays_until_its_last_corpus_goes(relsift, row, project):
    same = row("Di", "Di met Bob.", "Di", "met", "Bob")
    relsift("import", "p", relsift.file("b.jsonl", same, row("B", "Cy met Bob.", "Cy", "saw", "Bob")))
    relsift("export", "p", "--format", "relsift", "-o", relsift.folder / "p.jsonl")
    relsift("import", "copy", relsift.folder / "p.jsonl")

    def left_after(*command):
        relsift(command[0], project, *command[1:])
        return sorted({one["id"] for one in relsift.export(project=project)})

    assert relsift("delete", project, *CORPUS)["would_delete"].items() >= {"labels": 2, "staying": 2}.items()
    assert left_after("delete", *CORPUS, "--yes") == ["B", "Cy", "Di", "Ed"]
    assert left_after("delete", "--corpus", "b.jsonl", "--yes") == ["Ed"]
    assert left_after("undelete", "--corpus", "b.jsonl") == ["B", "Cy", "Di", "Ed"]
    assert left_after("undelete", *CORPUS) == ["Ann", "B", "Cy", "Di", "Ed"]


def test_a_verdict_that_was_undone_meanwhile_stays_undone(relsift):
    relsift("delete", "p", *CORPUS, "--yes")
    relsift("revert", "p", "the command line", "--yes")

    relsift("undelete", "p", *CORPUS)

    assert relsift.claims() == relsift.claims("--labels", "original")
    assert "Ann" in [line["id"] for line in relsift.queue()]
