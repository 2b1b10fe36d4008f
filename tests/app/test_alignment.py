import csv

import pytest

from annotator.models import Label

TEXTS = {"d1": "😀 Ann was born in Oslo. Ann left Oslo in May.", "d2": "Bob, of Rome, saw Ann."}
BORN = ("Ann", "born_in", "Oslo")


@pytest.fixture
def aligned(relsift):
    relsift(
        "import", "p", relsift.file("c.jsonl", *({"id": name, "text": text} for name, text in TEXTS.items()))
    )
    facts = ["Ann,born_in,Oslo", "Ann,lived_in,Oslo", "Bob,born_in,Rome", "=Eve,born_in,Bern"]
    relsift("kb", "p", relsift.file("kb.csv", "head,relation,tail", *facts))
    return relsift("align", "p", "--set", "na_rate=0")


def label(relsift, relation, words):
    [found] = [
        r["id"]
        for r in relsift.export("--labels", "original")
        if r["relation"] == relation and words in r["text"]
    ]
    return found


def judged(relsift):
    return sorted(
        (r["h"]["name"], r["relation"], r["t"]["name"], r["text"][:9])
        for r in relsift.export()
        if r.get("decided_by")
    )


def test_rows_are_sentences_and_name_their_document(relsift, aligned):
    rows = relsift.export()

    assert len(rows) == 5
    for row in rows:
        assert row["text"] in TEXTS[row["document"]] and row["text"].count(".") == 1
        assert all(row["text"][slice(*row[end]["pos"])] == row[end]["name"] for end in "ht")


def test_the_report_gives_coverage_and_the_triples_without_a_sentence(aligned):
    assert {"relation": "born_in", "triples": 3, "matched": 2, "labels": 3} in aligned["coverage"]
    assert aligned["names"][0] == ["Ann", 3]
    with open(aligned["file"], encoding="utf-8-sig") as listing:  # noqa: PTH123
        assert list(csv.reader(listing))[1:] == [["'=Eve", "'=Eve", "born_in", "Bern", "Bern"]]


def test_more_triples_add_labels_and_keep_ids_and_verdicts(relsift, aligned):
    relsift.review(f"{label(relsift, 'born_in', 'was born')},right,")
    before = relsift.export()

    relsift("kb", "p", relsift.file("more.csv", "head,relation,tail", "Bob,knows,Ann"))
    report = relsift("align", "p")

    assert (report["added"]["labels"], report["removed"]) == (1, 0)
    assert [row for row in relsift.export() if row["relation"] != "knows"] == before


@pytest.mark.parametrize(
    "change", [["align", "p", "--set", "banned=Oslo"], ["predicates", "p", "--only", "born_in"]]
)
def test_a_ban_or_a_skipped_predicate_removes_only_unjudged_labels(relsift, aligned, change):
    relsift.review(f"{label(relsift, 'lived_in', 'left')},right,")

    relsift(*change)
    report = relsift("align", "p")

    assert report["kept_for_verdicts"] == 1
    assert [row["text"] for row in relsift.export() if row["relation"] == "lived_in"] == [
        "Ann left Oslo in May."
    ]


def test_a_verdict_on_a_label_that_has_just_been_removed_still_counts(relsift, api, aligned):
    on_screen = label(relsift, "born_in", "was born")
    relsift("align", "p", "--set", "banned=Oslo")

    api.decide(on_screen, "right")

    assert relsift.claims() == [BORN, ("Bob", "born_in", "Rome")]


def test_renaming_keeps_verdicts_and_later_files_follow(relsift, aligned):
    relsift.review(f"{label(relsift, 'born_in', 'was born')},right,")

    relsift("relation", "p", "born_in", "--rename", "birthplace")
    relsift("kb", "p", relsift.folder / "kb.csv")

    assert relsift("align", "p")["added"]["labels"] == 0
    assert judged(relsift) == [("Ann", "birthplace", "Oslo", "😀 Ann was")]


def test_inverting_turns_labels_verdicts_and_wording(relsift, api, aligned):
    relsift("relations", "p", relsift.file("r.csv", "name,wording", "born_in,{head} was born in {tail}."))
    relsift("align", "p", "--set", "na_rate=1")
    relsift.review(f"{label(relsift, 'born_in', 'was born')},right,")
    [backwards] = [r for r in relsift.export() if r["h"]["name"] == "Oslo" and "was born" in r["text"]]
    relsift.review(f"{backwards['id']},right,")

    relsift("relation", "p", "born_in", "--invert", "--rename", "birthplace_of")

    assert judged(relsift) == [("Oslo", "birthplace_of", "Ann", "😀 Ann was")]
    assert ("Rome", "NA", "Bob") not in relsift.claims()
    wordings = {relation["name"]: relation["wording"] for relation in api.get("relations/")["results"]}
    assert wordings["birthplace_of"] == "{tail} was born in {head}."
    relsift("align", "p")
    assert judged(relsift) == [("Oslo", "birthplace_of", "Ann", "😀 Ann was")]


@pytest.mark.parametrize("order", [1, -1])
def test_a_merged_label_is_right_if_either_was(relsift, aligned, order):
    verdicts = [
        f"{label(relsift, 'born_in', 'was born')},right,",
        f"{label(relsift, 'lived_in', 'was born')},wrong,",
    ]
    relsift.review(*verdicts[::order], f"{label(relsift, 'born_in', 'left')},wrong,")

    relsift("relation", "p", "born_in", "--merge-into", "lived_in")

    assert judged(relsift) == [("Ann", "NA", "Oslo", "Ann left "), ("Ann", "lived_in", "Oslo", "😀 Ann was")]
    assert relsift("align", "p")["added"]["labels"] == 0
    assert Label.objects.filter(removed=None).count() == 3


def test_a_verdict_from_before_a_merge_can_still_be_undone(relsift, api, aligned):
    token = api.decide(label(relsift, "born_in", "Bob"), "wrong")["token"]
    relsift("relation", "p", "born_in", "--merge-into", "lived_in", "--invert")

    api.post(f"decisions/{token}/undo/", status=200)

    assert ("Rome", "lived_in", "Bob") in relsift.claims()


def test_linked_mentions_of_a_corpus_can_be_used(relsift):
    mentions = [{"start": 0, "end": 3, "entity": "q1"}, {"start": 13, "end": 18, "entity": "q2"}]
    relsift("import", "p", relsift.file("c.jsonl", {"text": "She was born there.", "mentions": mentions}))
    relsift("kb", "p", relsift.file("kb.csv", "head_id,head,relation,tail_id,tail", "q1,Ann,born_in,q2,Oslo"))

    assert relsift("align", "p")["labels"] == 0
    relsift("align", "p", "--set", "mentions=linked", "--set", "na_rate=0")
    assert relsift.claims() == [("She", "born_in", "there")]


def test_an_unsure_label_goes_like_an_unreviewed_one(relsift, aligned):
    relsift.review(f"{label(relsift, 'born_in', 'Bob')},unsure,")

    relsift("align", "p", "--set", "banned=Rome")

    assert ("Bob", "born_in", "Rome") not in relsift.claims()
