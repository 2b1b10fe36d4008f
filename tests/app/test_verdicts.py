from uuid import uuid4

import pytest

from annotator.models import Verdict

BORN, LIVED, NONE = ("Ann", "born_in", "Oslo"), ("Ann", "lived_in", "Oslo"), ("Ann", "NA", "Oslo")
TEXT = "Ann left Oslo."


@pytest.fixture
def one(relsift, row):
    relsift.load(row("a", TEXT, *BORN))
    relsift(
        "relations", "p", relsift.file("relations.csv", "name,wording", "lived_in,{head} lived in {tail}.")
    )


@pytest.mark.parametrize(
    ("verdict", "claims", "kept"),
    [
        ("right,", [BORN], [BORN]),
        ("wrong,", [NONE], []),
        ("other,lived_in", [LIVED], [LIVED]),
        ("wrong,lived_in", [LIVED], [LIVED]),
        ("other,NA", [NONE], []),
        ("reversed,", [NONE, ("Oslo", "born_in", "Ann")], [("Oslo", "born_in", "Ann")]),
        ("bad mention,", [], []),
        ("unsure,", [BORN], [BORN]),
    ],
)
def test_what_each_verdict_means(relsift, one, verdict, claims, kept):
    relsift.review(f"a,{verdict}")

    assert relsift.claims() == claims
    assert relsift.claims("--drop-rejected") == kept
    assert relsift.claims("--labels", "original") == [BORN]
    assert [line["id"] for line in relsift.queue()] == (["a"] if verdict == "unsure," else [])


def test_the_corrected_row_carries_the_id(relsift, one):
    relsift.review("a,reversed,")

    assert [(row["h"]["name"], row["relation"]) for row in relsift.export() if row["id"] == "a"] == [
        ("Oslo", "born_in")
    ]


def test_a_rejected_label_becomes_na_only_if_no_other_stands(relsift, row):
    relsift.load(row("a", TEXT, *BORN), row("b", TEXT, *LIVED))

    relsift.review("a,wrong,")
    assert relsift.claims() == [LIVED]
    relsift.review("b,wrong,")
    assert relsift.claims() == [NONE]


def test_wrong_on_na_takes_the_only_relation_allowed(relsift, row):
    typed = row("typed", TEXT, *NONE)
    typed["t"]["type"] = "city"
    relsift.load(typed, row("untyped", "Bob met Eve.", "Bob", "NA", "Eve"))
    relsift("relations", "p", relsift.file("r.csv", "name,tail_types", "born_in,city", "knows,person"))

    relsift.review("typed,wrong,", "untyped,wrong,")

    assert relsift.claims() == [BORN]


def test_confirming_a_relation_rejects_na_on_that_candidate(relsift, row):
    relsift.load(row("a", TEXT, "Oslo", "born_in", "Ann"), row("b", TEXT, *NONE))

    relsift.review("a,reversed,")

    assert relsift.claims() == [BORN, ("Oslo", "NA", "Ann")]
    assert relsift.queue() == []


def test_identical_labels_share_a_verdict_even_if_they_come_later(relsift, row, one):
    relsift.review("a,other,lived_in")
    relsift.load(row("twin", TEXT, *BORN))

    assert relsift.queue() == []
    assert set(relsift.claims()) == {LIVED}


def test_a_later_verdict_replaces_an_earlier_one_with_its_correction(relsift, one):
    relsift.review("a,other,lived_in")
    relsift.review("a,right,")

    assert relsift.claims() == [BORN]
    assert relsift("stats", "p")["labels"] == 1


def test_a_bulk_verdict_never_overrides_a_single_one(relsift, api, one):
    api.decide("a", "right")
    api.decide("a", "wrong", bulk=True)

    assert relsift.claims() == [BORN]


def test_undo_is_one_more_entry_and_old_snapshots_stay(relsift, api, one):
    api.decide("a", "wrong")
    token = api.decide("a", "other", "lived_in")["token"]
    snapshot = relsift("export", "p", "--format", "opennre", "-o", relsift.folder / "then.jsonl")["snapshot"]

    for _ in range(2):
        api.post(f"decisions/{token}/undo/", status=200)

    assert relsift.claims() == [NONE]
    assert relsift.claims("--snapshot", snapshot) == [LIVED]
    assert (Verdict.objects.count(), relsift("stats", "p")["verdicts"]) == (2, 1)


def test_sending_a_decision_again_adds_nothing(api, one):
    token = str(uuid4())

    assert api.decide("a", "wrong", token=token) == api.decide("a", "wrong", token=token)
    assert Verdict.objects.count() == 1


def test_a_verdict_file_is_all_or_nothing(relsift, row, one):
    relsift.load(
        row("two", "Bob met Eve.", "Bob", "met", "Eve"), row("two", "Eve met Max.", "Eve", "met", "Max")
    )
    lines = ["a,right,", "two,right,", "missing,wrong,", "a,maybe,", "a,other,lived-in"]

    message = relsift.fails("review", "p", relsift.file("v.csv", "id,verdict,relation", *lines))

    assert "v.csv:3: The id “two” matches 2 labels" in message
    assert "v.csv:4: No label has the id “missing”" in message
    assert "v.csv:5:" in message
    assert "v.csv:6: There is no relation “lived-in”. Did you mean “lived_in”?" in message
    assert Verdict.objects.count() == 0


def test_a_label_of_another_project_cannot_be_judged(relsift, api, row, one):
    relsift.load(row(None, TEXT, *BORN), project="other")
    [foreign] = relsift.export(project="other")

    assert "No label" in api.decide(foreign["id"], "wrong", status=400)["detail"]


def test_unsure_withdraws_a_verdict_and_yields_to_a_bulk_one(relsift, api, one):
    api.decide("a", "other", "lived_in")
    api.decide("a", "unsure")
    assert relsift.claims() == [BORN]

    api.decide("a", "wrong", bulk=True)
    assert relsift.claims() == [NONE]


def test_choosing_na_rejects_the_other_labels_in_queue_and_export_alike(relsift, row):
    relsift.load(row("a", TEXT, *BORN), row("b", TEXT, *LIVED))

    relsift.review("a,other,NA")

    assert (relsift.claims(), relsift.queue()) == ([NONE], [])


def test_the_queue_lists_ids_that_review_takes(relsift, row):
    relsift.load(row("1", TEXT, *BORN), row("1", "Bob met Eve.", "Bob", "met", "Eve"))

    assert relsift.review(*(f"{line['id']},right," for line in relsift.queue()))["verdicts"] == 2


def test_inverting_imported_labels_needs_a_name_and_can_be_reversed(relsift, row):
    relsift.load(row("a", TEXT, *BORN), row("b", TEXT, "Oslo", "NA", "Ann"))
    before = relsift.export()
    assert "new name" in relsift.fails("relation", "p", "born_in", "--invert")

    relsift("relation", "p", "born_in", "--invert", "--rename", "birthplace_of")
    assert relsift.claims() == [("Oslo", "birthplace_of", "Ann")]
    for name in ("rows.jsonl", "export.jsonl"):
        assert relsift("import", "p", relsift.folder / name)["added"] == {}

    relsift("relation", "p", "birthplace_of", "--invert", "--rename", "born_in")
    assert sorted(relsift.export(), key=lambda row: row["id"]) == before
