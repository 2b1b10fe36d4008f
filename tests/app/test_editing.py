from uuid import uuid4

import pytest

from annotator.models import Document, Job
from annotator.services.running.upkeep import Upkeep

TEXT = "😀 Ada Lovelace was born in London. She met Babbage in New York."


def at(words):
    return [TEXT.index(words), TEXT.index(words) + len(words)]


def mark(words, type, **more):
    return {"do": "mark", "span": at(words), "type": type, **more}


def judge(head, relation, tail, **more):
    return {"do": "judge", "head": at(head), "tail": at(tail), "relation": relation, "create": True, **more}


def resize(words, to):
    return {"do": "resize", "span": at(words), "to": at(to)}


DRAWING = (mark("Ada", "Person"), mark("London", "Place"), judge("Ada", "born_in", "London"))
DRAWN = {("Ada", "Person"), ("London", "Place"), ("Ada", "born_in", "London")}


@pytest.fixture
def document(relsift):
    relsift("import", "p", relsift.file("corpus.jsonl", {"text": TEXT, "id": "a"}))
    return Document.objects.get().pk


@pytest.fixture
def aligned(relsift, document):
    relsift("kb", "p", relsift.file("kb.csv", "head,relation,tail", "Ada,born_in,London"))
    relsift("align", "p")
    return document


def test_a_drawn_relation_is_a_label_like_any_other(relsift, api, browser, document):
    api.edit(document, *DRAWING)

    assert relsift.annotations() == [DRAWN]
    [row] = relsift.export()
    assert (row["text"], row["h"]["pos"], row["decided_by"]) == (TEXT[:34], at("Ada"), "person")
    assert relsift.export("--labels", "original") == []
    assert [relsift("stats", "p")[name] for name in ("mentions", "labels", "bags")] == [2, 1, 1]
    link = browser.get("/p/p/bags/").text.split('href="/p/p/review/?')[1].split('"')[0]
    assert "was born in" in browser.get(f"/p/p/review/?{link.replace('&amp;', '&')}").text
    assert "London" in browser.get("/p/p/history/").text


def test_drawn_labels_alone_train_a_bag_model_and_start_no_flag_job(relsift, api, document):
    api.edit(document, *DRAWING, mark("Babbage", "Person"), judge("Ada", "met", "Babbage"))

    Upkeep().tick()

    assert not Job.objects.filter(kind="flag").exists()
    assert relsift.train()["training_rows"] == 2


def test_relabel_reverse_and_delete(relsift, api, document):
    api.edit(document, *DRAWING)

    api.edit(document, judge("Ada", "born_in", "London", verdict="other", to="home_of"))
    api.edit(document, judge("Ada", "home_of", "London", verdict="reversed"), mark("London", "City"))
    assert relsift.annotations() == [{("Ada", "Person"), ("London", "City"), ("London", "home_of", "Ada")}]

    api.edit(document, {"do": "delete", "span": at("Ada")})
    assert relsift.annotations() == [{("London", "City")}]
    assert relsift.export() == []


def test_undo_takes_back_each_decision_and_a_retry_adds_nothing(relsift, api, document):
    token = str(uuid4())
    for _ in range(2):
        api.post(f"documents/{document}/edits/", edits=DRAWING, token=token)
    later = api.edit(document, resize("Ada", "Ada Lovelace"), {"do": "complete"})["token"]

    api.post(f"decisions/{later}/undo/", 200)
    assert relsift.annotations() == [DRAWN]
    assert not api.get(f"documents/{document}/")["complete"]

    api.post(f"decisions/{token}/undo/", 200)
    assert (relsift.annotations(), relsift("stats", "p")["mentions"]) == ([], 0)

    api.edit(document, *DRAWING)
    assert relsift.annotations() == [DRAWN]


def test_resizing_keeps_verdicts_and_outlives_aligning_again(relsift, api, aligned):
    [label] = relsift.queue()
    relsift.review(f"{label['id']},right")
    snapshot = relsift("export", "p", "--format", "opennre", "-o", relsift.folder / "before")["snapshot"]

    api.edit(aligned, resize("Ada", "Ada Lovelace"))
    relsift("align", "p")

    [row] = relsift.export()
    assert (row["id"], row["h"]["name"], row["h"]["id"], row["decided_by"]) == (
        label["id"],
        "Ada Lovelace",
        "Ada",
        "person",
    )
    assert api.get(f"documents/{aligned}/")["labels"][0]["verdict"] == "right"
    assert api.get("queue/", status="all")[0]["h"]["name"] == "Ada Lovelace"
    for options in (("--labels", "original"), ("--snapshot", snapshot)):
        assert relsift.claims(*options) == [("Ada", "born_in", "London")]


def test_a_mention_may_grow_beyond_its_sentence(relsift, api, aligned):
    api.edit(aligned, resize("London", "London. She"))

    [row] = relsift.export()

    assert row["text"][slice(*row["t"]["pos"])] == "London. She"


def test_what_a_person_deleted_does_not_come_back(relsift, api, aligned):
    api.edit(aligned, {"do": "delete", "span": at("London")})

    relsift("align", "p")

    assert (relsift.export(), relsift.queue()) == ([], [])
    assert [mention["span"] for mention in api.get(f"documents/{aligned}/")["mentions"]] == [at("Ada")]


def test_a_new_mention_where_a_resized_one_began_is_its_own(relsift, api, document):
    api.edit(document, mark("Babbage", "Person"), mark("York", "Place"), judge("Babbage", "in", "York"))
    api.edit(document, resize("York", "New York"), mark("York", "Place"), judge("Babbage", "in", "York"))

    api.edit(document, judge("Babbage", "in", "York", verdict="wrong"))

    assert [claim for claim in relsift.annotations()[0] if len(claim) == 3] == [("Babbage", "in", "New York")]


def test_linking_moves_a_label_to_its_entitys_bag(relsift, api, aligned):
    relsift("kb", "p", relsift.file("more.csv", "head,relation,tail", "London (Ontario),in,Canada"))
    assert [found["id"] for found in api.get("entities/", search="london")] == ["London", "London (Ontario)"]

    token = api.edit(aligned, {"do": "link", "span": at("London"), "entity": "London (Ontario)"})["token"]
    assert relsift.export()[0]["t"]["id"] == relsift.queue()[0]["t"]["id"] == "London (Ontario)"

    api.post(f"decisions/{token}/undo/", 200)
    assert relsift.export()[0]["t"]["id"] == relsift.queue()[0]["t"]["id"] == "London"


def test_drawn_mentions_feed_alignment(relsift, api, document):
    relsift(
        "kb", "p", relsift.file("kb.csv", "head,relation,tail", "Ada,born_in,London", "Babbage,in,New York")
    )
    api.edit(document, *DRAWING[:2])

    relsift("align", "p", "--set", "mentions=linked")

    assert relsift.annotations() == [DRAWN]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (judge("London", "born_in", "Ada"), "born_in needs Person as its head, and “London” would be Place."),
        (judge("Ada", "born_in", "London", verdict="reversed"), "needs Person as its head"),
        (mark("Ada", "Place"), "“Ada” would be Place"),
        ({"do": "delete", "span": at("Lovelace"), "was": "Person"}, "changed it in the meantime"),
        (judge("Ada", "born_in", "Lovelace"), "There is no mention from 6 to 14"),
        (judge("Ada", "born_in", "Ada"), "two different mentions"),
        (judge("Ada", "born", "London", create=False), "Did you mean “born_in”?"),
        (resize("Ada", "London"), "is a mention already"),
        ({"do": "mark", "span": [5, 6]}, "not space"),
        ({"do": "mark", "span": [5, 10**30]}, "characters"),
        ({"do": "mark", "span": [2, 5], "type": "a\0"}, "type"),
        ({"do": "link", "span": at("Ada"), "entity": "Q7259"}, "no entity"),
        ({"do": "paint"}, "paint"),
    ],
)
def test_a_refused_edit_says_why_and_stores_nothing(relsift, api, document, edit, message):
    relsift("relations", "p", relsift.file("r.csv", "name,head_types,tail_types", "born_in,Person,Place"))
    api.edit(document, *DRAWING)

    assert message in str(api.edit(document, mark("Babbage", "Person"), edit, status=400))
    assert relsift.annotations() == [DRAWN]


def test_the_lossless_format_keeps_edits_and_their_history(relsift, api, aligned):
    api.edit(aligned, resize("Ada", "Ada Lovelace"), mark("Ada", "Name"), mark("Babbage", "Person"))
    api.edit(
        aligned, judge("Ada", "met", "Babbage"), judge("Ada Lovelace", "met", "Babbage"), {"do": "complete"}
    )
    api.post(f"decisions/{api.edit(aligned, {'do': 'delete', 'span': at('Babbage')})['token']}/undo/", 200)

    relsift("export", "p", "--format", "relsift", "-o", relsift.folder / "all.jsonl")
    relsift("import", "copy", relsift.folder / "all.jsonl")

    for options in ((), ("--verified-only",), ("--labels", "original")):
        assert relsift.annotations(*options, project="copy") == relsift.annotations(*options) != []
    assert relsift("stats", "copy") | {"project": "p", "flags": None} == relsift("stats", "p") | {
        "flags": None
    }


def test_a_long_document_comes_in_stretches(relsift, api, browser):
    relsift("import", "p", relsift.file("book.txt", "Some words here. " * 8_000))
    pk = Document.objects.get().pk
    api.edit(pk, {"do": "mark", "span": [119_000, 119_004], "type": "T"})

    sheet = browser.get(f"/p/p/documents/{pk}/?at=119000-119004").context["sheet"]

    assert sheet["text"][119_000 - sheet["start"] :].startswith("Some")
    assert (len(sheet["mentions"]), api.get(f"documents/{pk}/")["mentions"]) == (1, [])


def test_alignment_leaves_a_complete_document_alone(relsift, api, aligned):
    api.edit(aligned, {"do": "complete"})
    before = relsift.annotations()
    relsift("import", "p", relsift.file("more.txt", "Nothing here."))
    relsift("kb", "p", relsift.file("more.csv", "head,relation,tail", "Babbage,in,New York"))

    relsift("align", "p", "--set", "banned=London")

    assert relsift.annotations() == before


def test_deleting_a_mention_spares_a_document_with_the_same_text(relsift, api, document):
    relsift("import", "p", relsift.file("twin.jsonl", {"text": TEXT, "id": "b"}))
    for pk in Document.objects.values_list("pk", flat=True):
        api.edit(pk, *DRAWING)

    api.edit(document, {"do": "delete", "span": at("London")})

    assert relsift.annotations() == [{("Ada", "Person")}, DRAWN]


@pytest.mark.parametrize("later", [mark("Ada Lovelace", "Author"), mark("Ada", "Name")])
def test_an_edit_that_later_ones_rest_on_is_undone_after_them(relsift, api, document, later):
    api.edit(document, *DRAWING)
    first, second = (api.edit(document, edit)["token"] for edit in (resize("Ada", "Ada Lovelace"), later))

    assert "Undo that first" in api.post(f"decisions/{first}/undo/", 400)["detail"]

    for token in (second, first):
        api.post(f"decisions/{token}/undo/", 200)
    assert relsift.annotations() == [DRAWN]


def test_rejecting_na_goes_by_the_types_that_mentions_have_now(relsift, api, row):
    relsift("relations", "p", relsift.file("r.csv", "name,tail_types", "lived_in,Place", "works_for,Firm"))
    na = row("r1", TEXT, "Ada", "NA", "London")
    na["t"]["type"] = "Place"
    relsift.load(na)
    api.edit(Document.objects.get().pk, mark("London", "Firm"))

    relsift.review("r1,wrong")

    assert relsift.claims() == [("Ada", "works_for", "London")]
