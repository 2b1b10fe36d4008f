import json
import zipfile

import pytest
from msgspec.structs import replace

from annotator.models import Document, Job
from annotator.services.running import jobs
from mlcore.data import Label
from mlcore.formats import spert
from mlcore.formats.writing import Contents
from tests.made_up import TINY_SETTINGS, described, made_up_documents

RAW = [
    "the Ada was born in Oslo later",
    "a Kurt works for Hooli once",
    "the Rosa Acme Alan Oslo York Town Group",
]


@pytest.fixture
def tiny(tiny_encoder):
    return [
        part
        for key, value in {"encoder": tiny_encoder, **TINY_SETTINGS}.items()
        for part in ("--set", f"{key}={value}")
    ]


@pytest.fixture
def trained(relsift, tiny):
    relsift.load_documents(made_up_documents(120), "--split", "train")
    relsift.load_documents(made_up_documents(30, seed=1), "--split", "test")
    relsift("import", "p", relsift.file("raw.jsonl", *({"text": text} for text in RAW)))
    return relsift("train", "p", "--model", "spert", *tiny)


def raw_document(number):
    return Document.objects.get(text=RAW[number]).pk


def test_annotated_documents_go_in_and_out_unchanged(relsift):
    documents = made_up_documents(40)
    types = {"entities": {"Firm": {}, "Ship": {}}, "relations": {"married": {"symmetric": True}}}
    relsift("import", "p", relsift.file("types.json", types))

    relsift.load_documents(documents, "--split", "dev")
    assert relsift.load_documents(documents, "--split", "dev")["added"] == {}

    assert relsift.annotations() == list(map(described, documents))
    written = json.loads((relsift.folder / "export_types.json").read_text())
    assert list(written["entities"])[:2] == ["Firm", "Ship"]
    assert [name for name, kind in written["relations"].items() if kind["symmetric"]] == ["married"]
    relsift("export", "p", "--format", "spert", "-o", relsift.folder / "all.zip")
    with zipfile.ZipFile(relsift.folder / "all.zip") as archive:
        sizes = {
            name: len(json.loads(archive.read(name))) for name in archive.namelist() if name.endswith(".json")
        }
    assert sizes == {"dev.json": 40, "types.json": 2}


def test_another_version_of_a_document_is_not_merged_into_it(relsift):
    first, second = (replace(one, extra={"split": "Val"}) for one in made_up_documents(2))
    relsift.load_documents([first])
    with (relsift.folder / "new.json").open("wb") as file:
        spert.write([replace(first, labels=(Label(1, 0, "knows"),)), second], file, Contents())

    assert "“d0-0” is here already" in relsift.fails("import", "p", relsift.folder / "new.json")
    relsift("import", "p", relsift.folder / "new.json", "--skip-bad-rows")

    assert relsift.annotations("--split", "dev") == [described(first), described(second)]


def test_a_suggestion_that_is_resized_takes_its_relation_along(api, trained):
    pk, old, new = raw_document(0), [20, 24], [20, 30]

    api.edit(pk, {"do": "mark", "span": old, "type": "Place"}, {"do": "resize", "span": old, "to": new})

    sheet = api.get(f"documents/{pk}/")
    assert [one["span"] for one in sheet["suggested_mentions"]] == [[4, 7]]
    assert [one["tail"] for one in sheet["suggested_labels"]] == [new]


def test_the_loop_from_training_to_accepted_suggestions(relsift, api, browser, trained):
    assert trained["relation_f1"] > 0.9
    assert (trained["convention"], trained["training_documents"], trained["documents"]) == (
        "strict, micro",
        120,
        30,
    )
    assert relsift("evaluate", "p")["entity_f1"] == trained["entity_f1"]

    assert api.get("documents/next/")["id"] == raw_document(2)
    sheet = api.get(f"documents/{raw_document(0)}/")
    assert (sheet["mentions"], sheet["labels"], len(relsift.annotations())) == ([], [], 150)
    [label] = sheet["suggested_labels"]
    marks = [{"do": "mark", "span": one["span"], "type": one["type"]} for one in sheet["suggested_mentions"]]
    api.edit(
        sheet["id"], *marks, {"do": "judge", **{key: label[key] for key in ("head", "tail", "relation")}}
    )
    assert relsift.annotations()[-1] == {("Ada", "Person"), ("Oslo", "Place"), ("Ada", "born_in", "Oslo")}
    assert api.get(f"documents/{sheet['id']}/")["suggested_labels"] == []

    sheet = api.get(f"documents/{raw_document(1)}/")
    [label] = sheet["suggested_labels"]
    api.edit(
        sheet["id"],
        {"do": "judge", "verdict": "wrong", **{key: label[key] for key in ("head", "tail", "relation")}},
    )
    api.edit(sheet["id"], {"do": "delete", "span": label["head"]})
    lines = relsift("predict", "p")["predictions"]
    sheet = api.get(f"documents/{sheet['id']}/")
    assert (len(sheet["suggested_mentions"]), sheet["suggested_labels"], len(relsift.annotations())) == (
        1,
        [],
        151,
    )
    assert [one["text"] for one in lines[-2]["mentions"]] == ["Kurt", "Hooli"]

    seen = [api.get("documents/next/")["id"]]
    seen += [api.get("documents/next/", after=seen[-1])["id"] for _ in range(1)]
    seen += [api.get("documents/next/", after=seen[-1])["id"]]
    assert sorted(seen) == [raw_document(number) for number in range(3)]
    for path in ("", "models/", "models/?model=spert&preset=paper", f"models/{trained['run']}/", "review/"):
        assert browser.get(f"/p/p/{path}").status_code == 200


def test_extracting_and_aligning_follow_an_inverted_relation(relsift, api, trained, monkeypatch):
    relsift("relation", "p", "works_for", "--invert", "--rename", "employs")
    monkeypatch.setattr(jobs, "send", lambda task, pk, queue: jobs.run_queued(pk))

    found = api.post("extract/", 200, text="😀 the Kurt works for Hooli once")

    assert found == relsift("extract", "p", "😀 the Kurt works for Hooli once")
    [label] = found["labels"]
    head, tail = found["mentions"][label["head"]], found["mentions"][label["tail"]]
    assert (head["start"], head["text"], label["relation"], tail["text"]) == (21, "Hooli", "employs", "Kurt")
    assert api.get(f"documents/{raw_document(1)}/")["suggested_labels"][0]["relation"] == "employs"
    assert relsift("evaluate", "p")["relation_f1"] == pytest.approx(trained["relation_f1"])
    assert "at most" in api.post("extract/", 400, text="x" * 50_001)["detail"]

    relsift("kb", "p", relsift.file("kb.csv", "head,relation,tail", "Kurt,admires,Hooli"))
    relsift("align", "p", "--set", "mentions=spert", "--set", "na_rate=0")
    assert relsift.annotations()[-1] == {("Kurt", "Person"), ("Hooli", "Firm"), ("Kurt", "admires", "Hooli")}


def test_each_mistake_links_to_the_editor(relsift, api, browser, tiny):
    wrong = next(one for one in made_up_documents(40, seed=1) if one.labels and "born" in one.text)
    relsift.load_documents(made_up_documents(120), "--split", "train")
    relsift.load_documents([replace(wrong, labels=(Label(1, 0, "born_in"),))], "--split", "test")
    run = relsift("train", "p", "--model", "spert", *tiny)["run"]

    [mistake] = api.get(f"runs/{run}/mistakes/")

    assert [mistake] == relsift.lines("mistakes", "--kind", "direction")
    page = browser.get(f"/p/p/evaluations/{relsift('evaluate', 'p')['evaluation']}/mistakes/?kind=direction")
    tail, head = wrong.mentions
    assert (
        f"/documents/{mistake['document']}/?at={head.start}-{head.end}-{tail.start}-{tail.end}" in page.text
    )


def test_reviewed_bags_train_it_and_unreviewed_ones_do_not(relsift, row, tiny):
    rows = [
        row(
            one.id,
            one.text,
            one.mentions[0].name,
            one.labels[0].relation if one.labels else "born_in",
            one.mentions[1].name,
        )
        for one in made_up_documents(160)
    ]
    relsift.load(*rows[:130], options=("--split", "train"))
    relsift.load(*rows[130:], options=("--split", "test"))
    assert "nothing to train on" in relsift.fails("train", "p", "--model", "spert", *tiny)

    relsift.review(*(f"{one.id},{'right' if one.labels else 'wrong'}" for one in made_up_documents(160)[10:]))
    result = relsift("train", "p", "--model", "spert", *tiny)

    assert (result["training_documents"], result["entity_f1"]) == (120, None)
    assert result["relation_f1"] > 0.9


def test_cleaned_labels_may_not_carry_verdicts_from_test_documents(relsift, tiny):
    relsift.load_documents(made_up_documents(60))
    relsift.review(*(f"{line['id']},right" for line in relsift.queue()))

    assert "test documents" in relsift.fails("train", "p", "--model", "spert", "--labels", "cleaned", *tiny)


def test_a_cross_check_puts_errors_and_omissions_first_in_the_queue(relsift, api, tiny):
    documents = made_up_documents(200)
    born = [one for one in documents if "was born" in one.text]
    born[0].labels, born[1].labels, born[2].labels = (), (Label(1, 0, "born_in"),), (Label(0, 1, "married"),)
    born[3].mentions, born[3].labels = born[3].mentions[:1], ()
    hired = next(one for one in documents if "works for" in one.text)
    hired.labels = ()
    relsift.load_documents(documents)
    before = relsift.export()

    assert relsift("crosscheck", "p", *tiny)["possible_omissions"] >= 1

    first = {line["text"]: line for line in relsift.queue("--order", "suspect")[:5]}
    found = [first[one.text] for one in born[:3]]
    assert [(line["suggestion"], line["suggestion_reversed"]) for line in found] == [
        ("born_in", False),
        ("born_in", True),
        ("born_in", False),
    ]
    assert all(line["p_wrong"] > 0.5 and "has not seen" in line["reason"] for line in found)
    assert relsift.export() == before
    sheet = api.get(f"documents/{Document.objects.get(name=born[3].id).pk}/")
    assert [one["type"] for one in sheet["suggested_mentions"]] == ["Place"]
    assert api.get("documents/next/", queue="check")["id"] in {
        Document.objects.get(name=one.id).pk for one in (*born[:4], hired)
    }

    relsift.review(f"{found[0]['id']},other,born_in")
    assert any(len(claim) == 3 for claim in relsift.annotations()[documents.index(born[0])])
    pk = Document.objects.get(name=born[2].id).pk
    [label] = api.get(f"documents/{pk}/")["labels"]
    api.edit(pk, {"do": "judge", "head": label["head"], "tail": label["tail"], "relation": "married"})
    assert (label["doubted"], api.get(f"documents/{pk}/")["labels"][0]["doubted"]) == (True, False)

    relsift("relation", "p", "works_for", "--invert", "--rename", "employs")
    cleaned = relsift.annotations("--labels", "cleaned")[documents.index(hired)]
    assert (hired.mentions[0].name, "employs", hired.mentions[1].name) not in cleaned


def test_presets_and_refusals(relsift, api):
    relsift.load_documents(made_up_documents(5))

    job = api.post("train/", 202, model="spert", settings={"preset": "paper", "epochs": 3})

    settings = Job.objects.get(pk=job["id"]).arguments["settings"]
    assert (settings["encoder"], settings["epochs"], settings["hidden_size"]) == (
        "google-bert/bert-base-cased",
        3,
        0,
    )
    assert "It has fast, best, paper" in relsift.fails("train", "p", "--model", "spert", "--set", "preset=x")
    assert (
        "Only the command line"
        in api.post("train/", 400, model="spert", settings={"encoder": "/etc"})["detail"]
    )
    assert "no SpERT run" in api.post("extract/", 400, text="Ada")["detail"]
    assert "30 complete documents" in api.post("crosscheck/", 400)["detail"]
