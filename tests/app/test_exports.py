"""Exports in every format, their data cards, and the differences between snapshots."""

import csv
import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from mlcore import formats
from mlcore.data import Document, Label, Mention
from mlcore.formats.writing import OUTPUTS
from tests.samples import KNOWLEDGE, SAMPLES, claims

TEXT = "😀 Zoë met Li in the Bank of 北京."
MENTIONS = tuple(
    Mention(TEXT.index(name), TEXT.index(name) + len(name), name=name, type=kind)
    for name, kind in (("Zoë", "Person"), ("Li", "Person"), ("Bank of 北京", "Firm"), ("北京", "Place"))
)
DOCUMENT = Document(TEXT, "d1", MENTIONS, (Label(0, 1, "met"), Label(2, 3, "based_in")), True)
OTHER = Document(
    "Bo met Al.",
    "d2",
    (Mention(0, 2, type="Person"), Mention(7, 9, type="Person")),
    (Label(0, 1, "met"),),
    True,
)
CLAIMS = [("Bank of 北京", "based_in", "北京"), ("Bo", "met", "Al"), ("Zoë", "met", "Li")]


@pytest.fixture
def annotated(relsift):
    relsift.load_documents([DOCUMENT], "--split", "train")
    relsift.load_documents([OTHER], "--split", "test")
    return relsift


@pytest.mark.parametrize("name", [name for name in OUTPUTS if name != "spacy"])
def test_an_export_imports_again_with_its_splits(annotated, tmp_path, name):
    annotated("export", "p", "--format", name, "-o", tmp_path / "out.zip")
    if OUTPUTS[name].unit == "triples":
        assert annotated("kb", "q", tmp_path / "out.zip")["added"]["triples"] == 3
        assert sorted(claims(formats.read_kb(tmp_path / "out.zip"))) == CLAIMS
        return
    annotated("import", "q", tmp_path / "out.zip")
    assert annotated.claims(project="q") == CLAIMS
    assert annotated("stats", "q")["documents"] == 2
    assert annotated.claims("--split", "test", project="q") == [("Bo", "met", "Al")]


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_imports(relsift, name):
    relsift("import", "p", relsift.file("data", SAMPLES[name]))
    assert [(head.title(), relation, tail.title()) for head, relation, tail in relsift.claims()] == [
        ("Ada", "left", "London")
    ]


def test_datasets_loads_parquet(annotated, tmp_path):
    import datasets

    annotated("export", "p", "--format", "parquet", "-o", f"{tmp_path}/out/")
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=str(tmp_path / "cache"))
    assert loaded.num_rows == {"train": 2, "test": 1}
    assert [row["sentence"][row["head_start"] : row["head_end"]] for row in loaded["train"]] == [
        "Zoë",
        "Bank of 北京",
    ]


def test_spacy_loads_a_docbin(annotated, tmp_path):
    import spacy
    from spacy.tokens import DocBin

    result = annotated("export", "p", "--format", "spacy", "--split", "train", "-o", tmp_path / "out.spacy")
    [doc] = DocBin().from_disk(tmp_path / "out.spacy").get_docs(spacy.blank("en").vocab)
    assert doc.text == TEXT
    assert [(span.text, span.label_) for span in doc.spans["mentions"]] == [
        (m.name, m.type) for m in MENTIONS
    ]
    assert [span.text for span in doc.ents] == ["Zoë", "Li", "Bank of 北京"]
    assert [list(label) for label in doc.user_data["relations"]] == [[0, 1, "met"], [2, 3, "based_in"]]
    assert list(result["losses"].values()) == [1, 1]


def test_losses_are_told_before_writing(relsift, row, browser, owner, tmp_path):
    relsift.load(
        row("a", "Ada met Bo.", "Ada", "met", "Bo", source="news"), row("b", "Al saw Cy.", "Al", "NA", "Cy")
    )
    losses = relsift("export", "p", "--format", "doccano", "--dry-run")["losses"]
    assert losses["NA labels, which are left out"] == 1
    assert losses["Labels with further fields, which are left out"] == 1
    assert losses["Mentions without a type, which get the type “Entity”"] == 4
    assert relsift("export", "p", "--format", "opennre", "--dry-run")["losses"] == {}
    shown = browser.get("/p/p/export/preview/", {"format": "doccano", "labels": "reviewed"}).text
    assert "NA labels, which are left out: 1" in shown


def test_further_fields_ride_along(relsift, tmp_path):
    relsift(
        "import", "p", relsift.file("a.csv", "sentence,head,tail,relation,Year", "Ada met Bo.,Ada,Bo,met,007")
    )
    relsift("export", "p", "--format", "csv", "-o", tmp_path / "out.csv")
    [exported] = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert exported["Year"] == relsift.export()[0]["Year"] == "007"


def test_filters(annotated):
    assert annotated.claims("--relation", "met") == CLAIMS[1:]
    assert "no relation “wed”" in annotated.fails(
        "export", "p", "--format", "csv", "--relation", "wed", "--dry-run"
    )
    assert annotated("export", "p", "--format", "brat", "--relation", "met", "--dry-run")["labels"] == 2
    implied = [("Al", "NA", "Bo"), ("Li", "NA", "Zoë")]
    assert annotated.claims("--unlabelled-as-na") == sorted(CLAIMS + implied)
    assert annotated.claims("--unlabelled-as-na", "--split", "test") == [implied[0], CLAIMS[1]]
    assert len(annotated.claims("--unlabelled-as-na", "--na-ratio", 0.34)) == 4


def test_a_bad_mention_does_not_come_back_as_na(annotated):
    [label] = (row["id"] for row in annotated.export("--split", "test"))
    annotated.review(f"{label},bad mention,")
    assert ("Bo", "NA", "Al") not in annotated.claims("--unlabelled-as-na")


def test_own_fields_keep_their_values_beside_ours(relsift, row, tmp_path):
    relsift.load(
        *(row(name, f"{name} met Bo.", name, "met", "Bo", confidence="high") for name in ("Ada", "Cy"))
    )

    def exported():
        relsift("export", "p", "--format", "parquet", "-o", tmp_path / "out.parquet")
        return [
            (one.extra.get("confidence"), one.extra.get("own_confidence"))
            for one in formats.read_rows(tmp_path / "out.parquet")
        ]

    assert exported() == [("high", None)] * 2
    relsift.review("Ada,right,")
    assert exported() == [("1", "high"), (None, "high")]


def test_other_files_in_the_folder_stay(annotated, tmp_path):
    annotated("export", "p", "--format", "brat", "-o", tmp_path / "brat")
    assert "is there already" in annotated.fails("export", "p", "--format", "brat", "-o", tmp_path / "brat")
    gold = annotated.file("dev.jsonl", "precious")
    result = annotated("export", "p", "--format", "opennre", "-o", tmp_path)
    assert gold.read_text() == "precious\n"
    assert result["notes"] == [f"{gold} was there already, and is no part of this export."]


def test_the_data_card(relsift, noisy, row, tmp_path):
    relsift.load(row("x", "Ada met Bo.", "Ada", "<b>|met", "Bo"))
    relsift("flag", "p")
    report = relsift.audit(lambda line: "right" if noisy.get(line["id"]) else "wrong", "--labels", 60)
    result = relsift("export", "p", "--format", "opennre", "-o", tmp_path / "out.jsonl")
    card = (tmp_path / "out.card.md").read_text()
    assert result["beside"] == [str(tmp_path / "out_rel2id.json"), str(tmp_path / "out.card.md")]
    assert f"# p, snapshot {result['snapshot']}" in card
    assert "- rows.jsonl: 241 texts" in card
    assert f"Rows: {result['rows']} (" in card
    assert f"Rejected, of 201 original labels with a relation: {result['rejected']}" in card
    assert "- the command line: 60 verdicts" in card
    assert (
        f"Precision of the original labels: {100 * report['figures']['original_precision']['value']:.0f}"
        in card
    )
    assert "<b>" not in card


def test_the_api_gives_the_files_beside_an_export(annotated, api):
    job = api.finish(api.post("exports/", 202, format="spert"))
    assert job["result"]["beside"] == ["types.json", "data.card.md"]
    assert set(json.loads(api.get(f"jobs/{job['id']}/file/", name="types.json"))["relations"]) == {
        "met",
        "based_in",
    }
    assert api.client.get(f"/api/projects/p/jobs/{job['id']}/file/", {"name": "../x"}).status_code == 404
    job = api.finish(api.post("exports/", 202, format="labelstudio", by_split=True))
    names = zipfile.ZipFile(io.BytesIO(api.get(f"jobs/{job['id']}/file/"))).namelist()
    assert names == ["config.xml", "data.card.md", "test.json", "train.json"]


def test_the_api_takes_the_options_of_reading(relsift, row, api):
    relsift.load(row("a", "Ada met Bo.", "Ada", "met", "Bo"))
    file = SimpleUploadedFile("kb.ttl", KNOWLEDGE["turtle"].encode())
    api.finish(
        api.client.post("/api/projects/p/imports/", {"files": [file], "kind": "kb", "language": "zh"}).json()
    )
    job = api.finish(api.post("exports/", 202, format="triples", relations=["left"]))
    assert ",艾达,left," in api.get(f"jobs/{job['id']}/file/").decode()


def test_two_snapshots_are_compared(relsift, row, api, browser, tmp_path):
    relsift.load(*(row(name, f"{name} met Bo.", name, "met", "Bo") for name in ("Ada", "Cy", "Di")))
    [first] = relsift("snapshots", "p", "--take")["snapshots"]
    relsift.review("Ada,wrong,", "Cy,bad mention,")
    relsift.load(row("Ed", "Ed met Bo.", "Ed", "met", "Bo"))
    relsift("relation", "p", "met", "--rename", "saw")

    result = relsift("diff", "p", first["id"], "-o", tmp_path / "diff.csv")

    assert [result[name] for name in ("added_labels", "removed_labels", "relabelled", "unchanged")] == [
        1,
        1,
        1,
        1,
    ]
    assert result["renamed"] == {"met": "saw"}
    assert result["totals"]["verdicts"] == {"before": 0, "after": 2}
    listed = list(csv.reader((tmp_path / "diff.csv").read_text("utf-8-sig").splitlines()))
    assert [cells[:4] for cells in listed[1:]] == [
        ["relabelled", "saw", "NA", "Ada"],
        ["added", "", "saw", "Ed"],
        ["removed", "saw", "", "Cy"],
    ]
    assert [one["id"] for one in api.get("snapshots/")["snapshots"]] == [result["after"], first["id"]]
    job = api.finish(api.post("diff/", 202, before=result["after"], after=first["id"]))
    assert "1 added, 1 removed, 1 relabelled" in browser.get(f"/p/p/jobs/{job['id']}/").text
