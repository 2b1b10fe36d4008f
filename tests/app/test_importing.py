import json

import pytest

from annotator.models import Change, Document, Entity, Label, Project, Relation


@pytest.fixture
def many(row):
    """More than one batch, so that some are written before a bad row is read."""
    return [row(f"r{n}", f"A{n} met B{n}.", f"A{n}", "met", f"B{n}") for n in range(2_500)]


def test_a_bad_row_stops_the_import_and_leaves_nothing(relsift, row, many):
    relsift.load(row("old", "Ann met Bob.", "Ann", "knows", "Bob"))
    before = relsift("stats", "p")
    outside = row("x", "Ann met Bob.", "Ann", "met", "Bob") | {"text": "Ann"}

    message = relsift.fails("import", "p", relsift.file("bad.jsonl", *many, "{oops", outside))

    assert "bad.jsonl:2501:" in message and "bad.jsonl:2502:" in message and "--skip-bad-rows" in message
    assert relsift("stats", "p") == before
    assert [model.objects.count() for model in (Label, Document, Entity, Relation)] == [1, 1, 2, 2]
    assert not Change.objects.filter(position=None).exists()


def test_bad_rows_can_be_skipped(relsift, many):
    report = relsift.load(*many[:3], "{oops", many[3], options=["--skip-bad-rows"])

    assert (report["added"]["labels"], report["bad_row_count"]) == (4, 1)
    assert report["bad_rows"][0].startswith("rows.jsonl:4:")


def test_every_bad_row_is_listed_somewhere(relsift, many):
    message = relsift.fails("import", "p", relsift.file("bad.jsonl", many[0], *["{oops"] * 80))

    with open(message.split("listed in ")[1].splitlines()[0]) as listing:  # noqa: PTH123
        assert len(listing.readlines()) == 80


def test_a_failed_first_import_creates_no_project(relsift, many):
    relsift.fails("import", "p", relsift.file("bad.jsonl", many[0], "{oops"))

    assert not Project.objects.exists()


def test_importing_everything_twice_adds_nothing(relsift, many, row):
    def load():
        relsift.load_demo()
        relsift.load(*many, row(None, "Ann met Bob.", "Ann", "met", "Bob"))
        return relsift("stats", "p")

    assert load() == load()


def test_rows_on_one_text_share_its_document_and_mentions(relsift, row):
    text = "Ann met Bob."
    relsift.load(
        row("1", text, "Ann", "met", "Bob"),
        row("2", text, "Ann", "knows", "Bob"),
        row("3", text, "Bob", "NA", "Ann"),
    )

    stats = relsift("stats", "p")
    assert [stats[name] for name in ("documents", "mentions", "labels", "bags")] == [1, 2, 3, 2]


def test_tokens_ids_and_extra_fields_reach_the_export(relsift):
    tokens = ["New York", "'s", "😀", "马", "师", "曾"]
    given = {
        "id": 7,
        "token": tokens,
        "h": {"name": "New York", "id": "Q60", "pos": [0, 1]},
        "t": {"name": "马师曾", "id": "Q2", "pos": [3, 6]},
        "relation": "r",
        "source": {"page": 3},
    }
    relsift.load(given)

    [exported] = relsift.export()
    assert {key: exported[key] for key in given} == given


def test_splits_follow_the_unordered_pair_and_stay(relsift, row, many):
    relsift.load(*many[:300])
    before = {r["id"]: r["split"] for r in relsift.export()}
    relsift.load(
        *many[300:600], *(row(f"back{n}", f"B{n} saw A{n}.", f"B{n}", "saw", f"A{n}") for n in range(300))
    )

    after = {r["id"]: r["split"] for r in relsift.export()}
    assert set(before.values()) == {"train", "dev", "test"}
    assert all(before[f"r{n}"] == after[f"r{n}"] == after[f"back{n}"] for n in range(300))


def test_given_splits_are_kept_and_their_overlap_is_reported(relsift, many):
    relsift.load(*many[:20], options=["--split", "train"])
    report = relsift.load(*many[17:30], options=["--split", "test"])

    assert relsift("stats", "p")["splits"] == {"train": 20, "test": 13}
    assert "3 entity pairs are in both train and test" in report["notes"][0]


def test_an_export_imports_again_with_its_splits(relsift, many):
    relsift.load(*many[:50], options=["--split", "dev"])
    first = relsift.export()

    relsift("import", "copy", relsift.folder / "export.jsonl")
    assert relsift.export(project="copy") == first


def test_export_to_a_folder_gives_opennre_its_files(relsift, many):
    relsift.load(*many[:100])
    folder = relsift.folder / "out"
    relsift("export", "p", "--format", "opennre", "-o", f"{folder}/")

    sizes = {
        split: len((folder / f"{split}.jsonl").read_text().splitlines()) for split in ("train", "dev", "test")
    }
    assert sizes == relsift("stats", "p")["splits"]
    assert json.loads((folder / "rel2id.json").read_text()) == {"NA": 0, "met": 1}


def test_a_failed_kb_import_changes_no_names(relsift):
    relsift("kb", "p", relsift.file("names.csv", "id,name,aliases", "q1,Ann,"))
    rows = ["q1,Ann,Annie", *(f"e{n},Name {n}," for n in range(2_500)), "too,many,cells,here,now"]

    assert "more.csv:2503:" in relsift.fails("kb", "p", relsift.file("more.csv", "id,name,aliases", *rows))
    assert list(Entity.objects.values_list("name", "aliases")) == [("Ann", "")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stats", "nowhere"], "no project “nowhere”"),
        (["evaluate", "p"], "no run yet"),
        (["align", "p"], "no raw corpus"),
        (["train", "p", "--model", "magic"], "pcnn-att"),
        (["train", "p", "--model", "cnn", "--set", "epoch=3"], "no setting “epoch”"),
        (["train", "p", "--model", "cnn", "--set", "dropout=7"], "dropout"),
        (["export", "p", "--format", "opennre", "--labels", "cleaned", "-o", "x"], "needs flags"),
        (["relation", "p", "met", "--rename", "no_relation"], "means NA"),
        (["relation", "p", "mett", "--invert"], "Did you mean “met”"),
    ],
)
def test_mistakes_get_one_clear_message(relsift, many, arguments, message):
    relsift.load(many[0])

    assert message in relsift.fails(*arguments)


def test_a_table_of_relations_counts_what_it_changed(relsift, row):
    relsift.load(row(1, "Ann met Bob.", "Ann", "met", "Bob"))
    table = relsift.file("relations.csv", "name,wording,head types", "met,{head} met {tail}.,a", "saw,,")

    assert relsift("relations", "p", table)["added"] == {"relations": 1, "descriptions": 1}
    assert relsift("relations", "p", table)["added"] == {}
