"""Choosing, scoring, comparing and keeping bag models, from the command line, the API and the pages."""

import csv
import io
import re
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from annotator.models import Evaluation, FlagSet, Job, Label, Project, Run
from annotator.services.modelling import advice
from annotator.services.running import jobs, work
from mlcore import formats, models
from mlcore.bags.model import BagModel
from mlcore.models import checkpoint
from tests.made_up import made_up_rows

BAG_MODELS = [name for name, entry in models.MODELS.items() if entry.kind == "bag"]


@pytest.fixture
def project(relsift):
    for seed, (split, count) in enumerate({"train": 150, "dev": 60, "test": 90}.items()):
        rows = made_up_rows(count, seed=seed)
        rows[::9] = [replace(row, relation="founded") for row in rows[::9]]
        lines = [
            {"id": f"{split}-{n}", "text": row.text, "relation": row.relation}
            | {key: {"id": end.entity, "pos": end.span} for key, end in (("h", row.head), ("t", row.tail))}
            for n, row in enumerate(rows)
        ]
        relsift.load(*lines, options=("--split", split))


def train(relsift, model, *settings):
    return relsift("train", "p", "--model", model, *(f"--set={one}" for one in settings))["run"]


def active(relsift):
    return [one["run"] for one in relsift("runs", "p")["runs"] if one["active"]]


@pytest.mark.once
def test_every_bag_model_trains_predicts_and_is_compared(relsift, project, tiny_encoder, api):
    for name in BAG_MODELS:
        train(relsift, name, "epochs=1", *[f"encoder={tiny_encoder}"] * (name == "transformer"))
        assert relsift("predict", "p", "--split", "dev")["sentences"] == 60

    compared = api.finish(api.post("runs/compare/", 202))["result"]

    assert sorted(one["model"] for one in compared["runs"]) == sorted(BAG_MODELS)
    first, *others = compared["runs"]
    for one in others:
        assert one["difference"]["auc"]["value"] == pytest.approx(one["auc"] - first["auc"])


def test_the_form_offers_every_model_with_its_own_settings(relsift, project, browser, api):
    for name, entry in models.MODELS.items():
        page = browser.get("/p/p/models/", {"model": name})
        assert not entry.unused_settings & page.context["settings"].fields.keys()
        values = {
            field.name: field.value() for field in page.context["settings"] if field.value() is not None
        }
        browser.post("/p/p/models/", {"model": name, "labels": "reviewed", **values})
        assert Job.objects.first().arguments["model"] == name
    assert "no setting “heads”" in relsift.fails("train", "p", "--model", "pcnn-att", "--set", "heads=2")


@pytest.mark.once
def test_the_recommendation_follows_the_hardware(relsift, project, browser, api, settings, tmp_path):
    settings.RELSIFT_HOME = tmp_path
    for gflops, model, preset in (
        (1000, "transformer", "best"),
        (10, "transformer", "fast"),
        (0.1, "pcnn-att", ""),
    ):
        (tmp_path / "hardware.json").write_text(f'{{"name": "a toy", "gflops": {gflops}}}')
        form = browser.get("/p/p/models/").context["form"]
        assert (form["model"].value(), form.initial["preset"]) == (model, preset)
        assert api.get("models/")["recommended"]["model"] == model
        api.post("train/", 202)
        assert Job.objects.first().arguments["model"] == model

    listed = relsift("models", "p")
    assert listed["hardware"] == advice.hardware().name != "a toy"
    seconds = {(one["model"], one["preset"]): one["seconds"] for one in listed["models"]}
    assert seconds["transformer", "best"] > seconds["transformer", "fast"] >= seconds["pcnn-att", ""]


def test_verdicts_reach_the_model(relsift, project, row):
    text = "Ada set up and ran Acme"
    relsift.load(
        *(row(name, text, "Ada", name, "Acme") for name in ("founded", "born in")),
        options=("--split", "train"),
    )
    relsift.review("born in,wrong,", "train-1,right,", "train-0,wrong,", "test-1,right,")

    log = Run.objects.get(pk=train(relsift, "mintz")).job.log

    assert any("1 labels are confirmed, and 2 rejected" in line for line in log)
    scored = relsift("evaluate", "p")
    assert scored["labels"] == {"checked": 1, "imported": 89}
    assert scored["pairs_shared_with_train"] == 0 and scored["threshold_from_dev"]


def test_each_cell_of_the_confusion_table_leads_to_its_bags(relsift, project, browser, api):
    run = train(relsift, "mintz")
    scored = Evaluation.objects.get()
    page = browser.get(f"/p/p/models/{run}/").content.decode()
    cells = re.findall(r'<td class="(?:hit|miss)"><a href="([^"]+)"[^>]*>(\d+)<', page)

    assert sorted(int(count) for _, count in cells) == sorted(n for *_, n in scored.metrics["confusion"])
    for link, count in cells:
        listed = browser.get(link.replace("&amp;", "&"))
        assert len(listed.context["found"]["items"]) == int(count)
    bag = listed.context["found"]["items"][0]
    review = browser.get("/p/p/review/", {"status": "all", "head": bag["head_pk"], "tail": bag["tail_pk"]})
    assert review.context["cards"][0].head.key == bag["head_id"]
    mistakes = relsift.lines("mistakes")
    assert mistakes == api.get(f"evaluations/{scored.pk}/bags/") != []
    assert all(set(one["true"]) != one["predicted"][0]["scores"].keys() for one in mistakes)


def test_a_comparison_uses_todays_labels_and_lists_the_disagreements(
    relsift, project, browser, api, tmp_path
):
    weak = train(relsift, "cnn", "epochs=1", "learning_rate=0.00001")
    relsift.review("test-0,wrong,")
    strong = train(relsift, "mintz")
    relsift.review("test-9,wrong,")

    result = relsift("compare", "p", weak, strong, "--curves", tmp_path / "curves.csv")

    first, second = result["runs"]
    assert second["difference"]["auc"]["low"] > 0
    assert second["auc"] == relsift("evaluate", "p")["auc"] != Run.objects.get(pk=strong).job.result["auc"]
    listed = api.get(f"runs/{weak}/disagreements/", other=strong)
    assert len(listed) == second["disagreements"] > 0
    assert all(one["predicted"][0]["scores"].keys() != one["predicted"][1]["scores"].keys() for one in listed)
    assert relsift.run("disagreements", "p", weak, strong, "--limit", 0).stdout.count("\n") == len(listed)
    page = browser.get(f"/p/p/jobs/{Job.objects.filter(kind='compare').get().pk}/", follow=True)
    assert b">better<" in page.content and page.context["found"]["items"][0]["head"] == listed[0]["head"]

    ids = [first["evaluation"], second["evaluation"]]
    table, picture = (
        api.client.get("/api/projects/p/evaluations/curves/", {"ids": ids, "type": kind}).content
        for kind in ("csv", "svg")
    )
    assert table == (tmp_path / "curves.csv").read_bytes()
    points = list(csv.DictReader(io.StringIO(table.decode())))
    assert len(points) == 2 * result["facts"] and points[-1]["recall"] == "1"
    assert len(ElementTree.fromstring(picture).findall(".//{*}polyline")) == 2
    assert "from 2 to" in relsift.fails("compare", "p", weak, weak)


def test_a_run_does_not_read_the_same_test_rows_twice(relsift, project, monkeypatch):
    run = train(relsift, "mintz")
    relsift.review("train-1,right,", "test-1,right,")
    monkeypatch.delattr(BagModel, "examine")

    scored = relsift("evaluate", "p")

    assert scored["auc"] == Run.objects.get(pk=run).job.result["auc"] and scored["labels"]["checked"] == 1


def test_the_active_run_is_chosen_kept_and_rolled_back(relsift, project, api):
    first = train(relsift, "mintz")
    attention = {line["id"]: line["attention"] for line in relsift.queue()}
    second = train(relsift, "multir")
    assert active(relsift) == [second]

    relsift("rollback", "p")
    assert {line["id"]: line["attention"] for line in relsift.queue()} == attention
    other = train(relsift, "miml")
    assert active(relsift) == [first] == [FlagSet.objects.first().run_id] == [relsift("predict", "p")["run"]]
    assert relsift("evaluate", "p")["run"] == other
    assert "No run was active before" in relsift.fails("rollback", "p")

    retrained = train(relsift, "mintz")
    assert active(relsift) == [retrained]
    api.finish(api.post(f"runs/{second}/activate/", 202))
    assert api.get(f"runs/{second}/")["active"]
    assert "Only the active run" in api.post(f"runs/{first}/rollback/", 400)["detail"]
    api.finish(api.post(f"runs/{second}/rollback/", 202))
    assert active(relsift) == [retrained]


@pytest.mark.parametrize("name", ["miml", "transformer"])
@pytest.mark.once
def test_a_downloaded_model_predicts_in_plain_python_as_it_does_here(
    relsift, project, api, tmp_path, name, tiny_encoder
):
    run = train(relsift, name, *[f"encoder={tiny_encoder}", "learning_rate=0.003"] * (name == "transformer"))
    relsift.export("--split", "test")
    relsift("download", "p", "-o", tmp_path / "model.zip")

    facts = models.load(tmp_path / "model.zip").predict(formats.read_rows(tmp_path / "export.jsonl")).facts()

    here = relsift("predict", "p", "--split", "test")["predictions"]
    assert (
        {(head, tail) for head, _, tail, _ in facts}
        == {(p["head_id"], p["tail_id"]) for p in here if p["relation"] != "NA"}
        != set()
    )
    assert api.get(f"runs/{run}/download/") == (tmp_path / "model.zip").read_bytes()


def test_a_search_ranks_the_grid_without_the_test_split(relsift, project, api, browser):
    asked = (
        "tune",
        "p",
        "--model",
        "cnn",
        "--grid",
        "learning_rate=0.00001, 0.01",
        "--grid",
        "epochs=3,3",
        "--folds",
        2,
    )
    result = relsift(*asked)
    relsift.review(*(f"test-{n},other,works for" for n in range(30)))

    assert result["best"] == {"learning_rate": 0.01, "epochs": 3}
    assert [len(one["folds"]) for one in result["tried"]] == [2, 2]
    grid = {"learning_rate": [0.00001, 0.01], "epochs": [3]}
    job = api.finish(api.post("tune/", 202, model="cnn", grid=grid, folds=2))
    assert job["result"]["tried"] == result["tried"] and not Run.objects.exists()
    assert b"Train with these" in browser.get(f"/p/p/jobs/{job['id']}/").content
    browser.post(f"/p/p/models/tuned/{job['id']}/0/")
    assert Job.objects.first().arguments["settings"].items() >= result["best"].items()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"seed": list(range(65))}, "64 at most"),
        ({"dropout": [0.1, 7]}, "not valid"),
        ({"colour": [1]}, "no setting"),
        ({"vectors": ["/etc/hostname"]}, "Upload"),
        ({}, "at least one"),
    ],
)
def test_a_bad_grid_is_refused_at_once(project, api, grid, message):
    assert message in api.post("tune/", 400, model="cnn", grid=grid)["detail"]


def test_trying_again_resumes_an_interrupted_run(relsift, project, api, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_APART", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_WRITE", 0)
    epoch = work.Work.epoch

    def fail_in_the_third(self, number, **figures):
        if number == 3:
            raise OSError("The power went.")
        epoch(self, number, **figures)

    with monkeypatch.context() as patch:
        patch.setattr(work.Work, "epoch", fail_in_the_third)
        failed = api.finish(api.post("train/", 202, model="pcnn-att", settings={"epochs": 4}))

    again = api.finish(api.post(f"jobs/{failed['id']}/retry/", 202))

    assert failed["state"] == "failed" and any("of epoch 3" in line for line in again["log"])
    assert [one["epoch"] for one in again["epochs"]] == [1, 2, 3, 4]
    assert not list((Project.objects.get().folder / "checkpoints").iterdir())


def test_the_heat_maps_keep_a_users_text_as_text(relsift, project, browser, row, monkeypatch):
    monkeypatch.setattr(jobs, "submit", jobs.run_here)
    relsift.load(row("x", "<i>Ada set up Acme</i>", "Ada", "founded", "Acme"))
    url = f"/p/p/review/words/{Label.objects.get(row_id='x').pk}/"
    assert b"Train one first" in browser.post(url).content
    train(relsift, "emsa-pcnn", "epochs=1", "heads=3")

    page = browser.post(url).content.decode()

    shown = [re.sub("</?mark[^>]*>", "", one) for one in re.findall('<p dir="auto">(.*?)</p>', page)]
    assert shown == ["&lt;i&gt;Ada set up Acme&lt;/i&gt;"] * 4
    assert "Head 3" in page
