"""Relations across sentences, from import and alignment to training and export."""

import json

import pytest
from msgspec.structs import replace

from annotator.models import Document, Parse, Snapshot
from tests.mlcore.test_formats_documents import A1, A2, TEXT, folder_of
from tests.passages import passages, write_brat, write_conllu

STORY = "Ada wrote notes. Nobody read them. London buried Kurt. Kurt had left Oslo."


@pytest.fixture
def annotated(relsift, tmp_path):
    for split, seed, count in (("train", 0, 60), ("test", 1, 24)):
        relsift("import", "p", write_brat(passages(count, seed=seed), tmp_path / split), "--split", split)
    return passages(60) + passages(24, seed=1)


@pytest.fixture
def with_parses(relsift, annotated, tmp_path):
    relsift("sentences", "p", "--set", "parser=xx_absent_sm")
    return relsift("import", "p", write_conllu(annotated, tmp_path / "parses.conllu"))


def distances(rows):
    return sorted({row.get("sentences_apart", 0) for row in rows})


def test_alignment_reaches_as_far_as_the_range_and_takes_the_fewest_sentences(relsift):
    relsift("import", "p", relsift.file("story.txt", STORY))
    relsift(
        "kb",
        "p",
        relsift.file(
            "kb.csv", "head,relation,tail", "Ada,born_in,London", "Kurt,lived_in,Oslo", "Ada,met,Kurt"
        ),
    )

    def aligned(reach):
        relsift("sentences", "p", "--set", f"sentence_range={reach}")
        relsift("align", "p", "--set", "na_rate=0")
        return sorted(
            (row["relation"], row.get("sentences_apart", 0), row["text"]) for row in relsift.export()
        )

    near = ("lived_in", 0, "Kurt had left Oslo.")
    assert aligned("auto") == aligned(1) == [near]
    assert aligned(3) == [("born_in", 2, STORY[:54]), near, ("met", 2, STORY[:54])]
    relsift.review(f"{relsift.queue('--relation', 'met')[0]['id']},wrong")
    assert aligned(0) == [near]
    assert ("NA", 2, STORY[:54]) in aligned(2)


def test_labels_beyond_the_range_are_kept_but_not_used(relsift, annotated, browser, tmp_path):
    every, apart = relsift.export(), relsift("sentences", "p")["labels_by_distance"]
    assert distances(every) == [0, 1, 2]
    assert relsift("sentences", "p", "--set", "sentence_range=1")["labels_by_distance"] == apart
    within = apart["0"] + apart["1"]
    assert distances(relsift.export()) == distances(relsift.queue()) == [0, 1]
    assert (
        relsift("stats", "p")["labels"]
        == relsift("flag", "p", "--set", "cross_check=false")["labels"]
        == within
    )
    written = relsift("export", "p", "--format", "spert", "-o", tmp_path / "a.json")
    assert (written["labels"], written["out_of_range"]) == (within, apart["2"])
    shown = browser.get("/p/p/review/cards/?count=20").content.decode()
    assert "1 sentence apart" in shown
    assert "2 sentences apart" not in shown
    assert "out of range" in browser.get("/p/p/sentences/").content.decode()
    assert relsift.export("--snapshot", Snapshot.objects.first().pk) == every
    assert (
        browser.post("/p/p/sentences/", {"sentence_range": "", "parser": "en_core_web_sm"}).status_code == 302
    )
    assert relsift.export() == every


def test_an_exported_row_keeps_its_distance(relsift, annotated):
    rows = relsift.export()
    relsift.load(*rows, project="q")
    assert relsift("sentences", "q")["labels_by_distance"] == relsift("sentences", "p")["labels_by_distance"]


def test_the_editor_draws_within_the_range(relsift, api):
    relsift("import", "p", relsift.file("story.txt", STORY))
    relsift("sentences", "p", "--set", "sentence_range=2")
    pk, ada, london, oslo = Document.objects.get().pk, [0, 3], [35, 41], [69, 73]
    api.edit(pk, *({"do": "mark", "span": span, "type": "X"} for span in (ada, london, oslo)))
    api.edit(pk, {"do": "judge", "head": ada, "tail": london, "relation": "born_in", "create": True})
    refused = api.edit(pk, {"do": "judge", "head": ada, "tail": oslo, "relation": "born_in"}, status=400)
    assert "3 sentences apart" in json.dumps(refused)
    assert [(row["text"], row["sentences_apart"]) for row in relsift.export()] == [(STORY[:54], 2)]
    assert api.get(f"documents/{pk}/")["sentence_starts"] == [17, 35, 55]


def test_a_discontinuous_mention_through_review_editor_and_archive(relsift, api, browser, tmp_path):
    (source := tmp_path / "bionlp").mkdir()
    relsift("import", "p", folder_of(source, txt=TEXT, a1=A1, a2=A2))
    assert relsift("import", "p", source)["added"] == {}
    assert (
        '<mark class="tail">B</mark> and T <mark class="tail">cells</mark>'
        in browser.get("/p/p/review/").content.decode()
    )
    pk = Document.objects.get().pk
    api.edit(pk, {"do": "mark", "span": [31, 44], "type": "Cell"})
    relsift("export", "p", "--format", "relsift", "-o", tmp_path / "p.jsonl")
    relsift("import", "q", tmp_path / "p.jsonl")
    assert (
        relsift.claims()
        == relsift.claims(project="q")
        == [("E. coli", "Lives_In", "B cells"), ("EC", "Lives_In", "Dogs")]
    )
    assert api.get(f"documents/{pk}/")["mentions"][2]["parts"] == [[31, 32], [39, 44]]
    api.edit(pk, {"do": "resize", "span": [31, 44], "to": [37, 44]})
    assert relsift.claims()[0] == ("E. coli", "Lives_In", "T cells")


def test_without_the_pipeline_training_names_the_command_and_leaves_no_run(relsift, annotated):
    relsift("sentences", "p", "--set", "parser=xx_absent_sm")
    for command in (["train", "p", "--model", "idepnn-sdp"], ["parse", "p"]):
        assert "spacy download xx_absent_sm" in relsift.fails(*command)
    assert (relsift("runs", "p")["runs"], Parse.objects.count()) == ([], 0)
    assert relsift("flag", "p")["labels"]


def test_parses_are_made_once(relsift, annotated, pipeline, api):
    assert api.finish(api.post("parse/", 202))["result"]["parsed"] == 84
    assert relsift("parse", "p")["parsed"] == 0
    assert "Parsed" not in relsift.run("train", "p", "--model", "svm").stderr
    assert api.get("sentences/")["parsed_documents"] == Parse.objects.count() == 84


def test_imported_parses_add_no_documents_and_go_into_the_archive(relsift, with_parses, tmp_path):
    assert with_parses["added"] == {"parses": 84}
    assert relsift("import", "p", tmp_path / "parses.conllu")["added"] == {}
    relsift("sentences", "p", "--set", "sentence_range=2")
    relsift("export", "p", "--format", "relsift", "-o", tmp_path / "p.jsonl")
    relsift("import", "q", tmp_path / "p.jsonl")
    assert relsift("sentences", "q") == relsift("sentences", "p")
    far = next(line for line in relsift.queue(project="q") if line["sentences_apart"] == 2)
    path = relsift("path", "q", far["id"])
    assert [path["text"][slice(*word["span"])] for word in path["words"]][1:-1] == [
        "said",
        "came",
        "founded",
        "firm",
    ]
    assert [edge["label"] for edge in path["edges"]] == ["nsubj", "NEXTS", "NEXTS", "dobj", "appos"]


def test_one_file_of_sentences_gives_each_row_its_parse(relsift, row, tmp_path):
    single = passages(12)[::3]
    relsift.load(
        *(
            row(None, one.text.replace(" .", "."), one.mentions[0].name, "r", one.mentions[1].name)
            for one in single
        )
    )
    assert relsift("import", "p", write_conllu(single, tmp_path / "a.conllu", newdoc=False))["added"] == {
        "parses": 4
    }
    assert [edge["label"] for edge in relsift("path", "p", relsift.queue()[0]["id"])["edges"]] == [
        "nsubj",
        "dobj",
        "appos",
    ]


def test_training_scoring_and_using_a_pair_model(relsift, with_parses, api, browser, tmp_path):
    wide = relsift("train", "p", "--model", "svm", "--set", "threshold=0.5")
    assert (wide["sentence_range"], wide["relation_f1"]) == (2, 1)
    assert [one["recall_in_range"] for one in wide["by_test_range"]] == [1] * 4
    assert wide["by_test_range"][0]["recall"] == wide["by_distance"][0]["gold"] / wide["gold"] < 1
    assert f"Run {wide['run']}" in browser.get(f"/p/p/models/{wide['run']}/").content.decode()

    relsift("sentences", "p", "--set", "sentence_range=1")
    assert "range is 1" in relsift.fails("train", "p", "--model", "svm", "--set", "sentence_range=2")
    narrow = api.finish(api.post("train/", 202, model="svm", settings={"threshold": 0.5}))["result"]
    assert (narrow["sentence_range"], narrow["gold"], narrow["recall_in_range"]) == (1, wide["gold"], 1)
    missed = api.get(f"runs/{narrow['run']}/mistakes/")
    assert [one["kind"] for one in missed] == ["missed"] * wide["by_distance"][2]["gold"]
    assert relsift("path", "p", relsift.queue()[0]["id"])["probability"] > 0.5

    unseen = next(one for one in passages(20, seed=2) if one.labels and len(one.sentences) == 2)
    folder = write_brat([replace(unseen, labels=())], tmp_path / "new")
    (folder / f"{unseen.id}.ann").rename(folder / f"{unseen.id}.a1")
    relsift("import", "p", folder)
    relsift("import", "p", write_conllu([unseen], tmp_path / "new.conllu"))
    assert relsift("predict", "p")["predictions"][-1]["labels"][0]["relation"] == "founded"
    assert api.get(f"documents/{Document.objects.last().pk}/")["suggested_labels"][0]["relation"] == "founded"

    relsift("relation", "p", "founded", "--invert", "--rename", "founded_by")
    assert relsift("evaluate", "p", "--run", wide["run"])["by_relation"]["founded_by"]["f1"] == 1


@pytest.mark.once
def test_the_transformer_takes_the_same_candidates(relsift, annotated, tiny_encoder, browser):
    settings = (f"encoder={tiny_encoder}", "epochs=15", "learning_rate=0.004", "sentence_range=1")
    result = relsift(
        "train", "p", "--model", "transformer", *(part for one in settings for part in ("--set", one))
    )
    assert relsift("runs", "p")["runs"][0]["model"] == "transformer-pairs"
    assert result["recall_in_range"] > 0.9 > result["recall"]
    assert 'name="sentence_range"' in browser.get("/p/p/models/?model=transformer").content.decode()


def test_the_cross_check_finds_a_wrong_and_a_missing_label_across_sentences(relsift, tmp_path):
    documents = passages(90)
    wrong, missing = (
        next(one for one in documents[2::3] if bool(one.labels) == has) for has in (False, True)
    )
    wrong.labels, missing.labels = missing.labels, ()
    relsift("import", "p", write_brat(documents, tmp_path / "brat"), "--split", "train")
    relsift("import", "p", write_conllu(documents, tmp_path / "a.conllu"))
    relsift("flag", "p")
    assert {line["text"] for line in relsift.queue("--order", "suspect")[:2]} == {wrong.text, missing.text}


@pytest.mark.once
def test_redocred_from_import_to_export(relsift, public_data, pipeline, tmp_path):
    source = public_data / "cross/redocred"
    (tmp_path / "part.json").write_text(
        json.dumps(json.loads((source / "dev_revised.json").read_text())[:40])
    )
    (tmp_path / "pid2name.json").write_bytes((source / "pid2name.json").read_bytes())
    labels = relsift("import", "p", tmp_path / "part.json")["added"]["labels"]
    trained = relsift("train", "p", "--model", "svm")
    assert trained["convention"].startswith("between entities")
    assert trained["relation_f1"] > 0.1
    assert relsift("flag", "p")["labels"] >= labels
    rows = relsift.export()
    assert len(rows) == labels
    assert max(distances(rows)) > 3
    assert any("evidence" in row for row in rows)


def test_annotations_are_not_doubted_wholesale_for_being_far_apart(relsift, tmp_path):
    documents = passages(150)
    relsift("import", "p", write_brat(documents, tmp_path / "brat"), "--split", "train")
    relsift("flag", "p", "--set", "cross_check=false")
    relsift.load(*relsift.export(), project="rows")
    relsift("flag", "rows")
    annotated, rows = (
        [line["p_wrong"] > 0.501 for line in relsift.queue(project=name)] for name in ("p", "rows")
    )
    assert sum(annotated) <= 0.15 * len(annotated) < sum(rows)
