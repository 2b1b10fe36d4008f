import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from annotator.models import ApiToken
from annotator.services.project import demo


def upload(api, kind, *names):
    files = [SimpleUploadedFile(name, (demo.FILES / name).read_bytes()) for name in names]
    return api.finish(api.client.post("/api/projects/p/imports/", {"kind": kind, "files": files}).json())


def test_the_whole_loop(api):
    assert api.client.post("/api/projects/", {"name": "p"}).status_code == 201
    assert upload(api, "import", "corpus.jsonl")["result"]["added"]["documents"] > 100
    assert upload(api, "kb", "names.csv", "triples.csv")["state"] == "done"
    assert upload(api, "relations", "relations.csv")["state"] == "done"
    api.post("predicates/choose/", status=200, skip=["spouse"])
    api.finish(api.post("align/", status=202, settings={"na_rate": 0.5}))
    assert api.get("stats/")["relations"]["spouse"] == 0

    api.finish(api.post("flag/", status=202))
    [suspect] = api.get("queue/", order="suspect", relation="founded", limit=1)
    assert suspect["p_wrong"] > 0.5
    api.decide(suspect["id"], "other", "spouse")
    trained = api.finish(api.post("train/", status=202, model="pcnn-att", settings={"epochs": 2}))
    assert len(trained["epochs"]) == 2
    [run] = api.get("runs/")["results"]
    assert api.finish(api.post(f"runs/{run['id']}/evaluate/", status=202, split="dev"))["result"]["auc"] > 0

    job = api.finish(api.post("exports/", status=202, format="opennre"))
    rows = map(json.loads, api.get(f"jobs/{job['id']}/file/").splitlines())
    assert [row["text"] for row in rows if row["relation"] == "spouse"] == [suspect["text"]]
    assert (
        api.get("decisions/")["results"][0] | {"author": "ada", "verdicts": 1}
        == api.get("decisions/")["results"][0]
    )


def test_word_vectors_come_as_an_upload(relsift, api):
    relsift.load_demo()
    vectors = SimpleUploadedFile("glove.txt", b"born 0.1 0.2 0.3\ndied 0.3 0.1 0.2\nin 0.5 0.5 0.1\n")

    job = api.finish(
        api.client.post(
            "/api/projects/p/train/", {"model": "pcnn-att", "vectors": vectors, "settings.epochs": 1}
        ).json()
    )

    assert job["state"] == "done", job["error"]
    assert api.get("runs/")["results"][0]["settings"]["vectors"].endswith("glove.txt")


@pytest.mark.parametrize(
    ("path", "settings"), [("train/", {"vectors": "vectors.txt"}), ("align/", {"tagger": "../models/ner"})]
)
def test_the_web_cannot_name_a_path_on_the_server(relsift, api, row, path, settings):
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"))

    assert "command line" in api.post(path, status=400, model="pcnn-att", settings=settings)["detail"]


def test_a_revoked_token_is_refused(api):
    assert api.client.get("/api/projects/").status_code == 200
    ApiToken.objects.all().delete()
    assert api.client.get("/api/projects/").status_code == 401


def test_the_schema_is_valid_and_describes_the_settings(api):
    schema = api.client.get("/api/schema/", {"format": "json"}).json()

    validate_schema(schema)
    assert not GENERATOR_STATS
    assert "learning_rate" in json.dumps(schema["components"]["schemas"]["TrainRequest"])
