"""Several reviewers on one project."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from annotator.models import Label, Lease
from annotator.services.people import leases
from tests.app.conftest import Api

NAMES = ["Ann", "Cy", "Di", "Ed", "Flo", "Gus"]


@pytest.fixture
def team(relsift, row, owner):
    relsift.load(
        *(row(name, f"{name} met Bob.", name, "met", "Bob") for name in NAMES),
        row("x", "A saw B.", "A", "saw", "B"),
    )
    members = {}
    for name in ("bo", "li", "mo"):
        members[name] = Api(User.objects.create(username=name))
        members[name].client.force_login(User.objects.get(username=name))
        relsift("team", "p", "--member", name, "reviewer")
    return members.values()


def relation_of(relsift, name):
    [found] = (one for one in relsift.export() if one["id"] == name)
    return found["relation"], found.get("decided_by")


def test_a_dispute_is_undecided_until_an_owner_adjudicates(relsift, team, api, browser, tmp_path):
    bo, li, mo = team
    bo.decide("Ann", "wrong")
    assert list(li.decide("Ann", "right", seen=10**6)["outcomes"].values()) == ["disputed"]
    assert relation_of(relsift, "Ann") == ("met", None)
    assert "Ann" not in [line["id"] for line in relsift.queue()]
    li.post("discussions/comment/", id="Ann", text="<b>It says so.</b>")
    listed = api.get("discussions/disputed/")
    assert [(one["author"], one["verdict"]) for one in listed["labels"][0]["verdicts"]] == [
        ("bo", "wrong"),
        ("li", "right"),
    ]
    assert "&lt;b&gt;It says so." in browser.get("/p/p/team/disputes/").text

    token = api.decide("Ann", "wrong", seen=listed["position"])["token"]
    mo.decide("Ann", "right")
    assert relation_of(relsift, "Ann") == ("NA", "person")
    relsift("export", "p", "--format", "relsift", "-o", tmp_path / "all.jsonl")
    relsift("import", "q", tmp_path / "all.jsonl")
    assert relsift.claims(project="q") == relsift.claims()
    relsift("export", "q", "--format", "relsift", "-o", tmp_path / "again.jsonl")
    assert "It says so." in (tmp_path / "again.jsonl").read_text()

    assert "Only an owner" in bo.post(f"decisions/{token}/undo/", 400)["detail"]
    api.post(f"decisions/{token}/undo/", 200)
    assert relation_of(relsift, "Ann") == ("met", None)
    bo.decide("Ann", "right")
    assert relation_of(relsift, "Ann") == ("met", "person")


def test_an_owner_does_not_overrule_a_verdict_unseen(relsift, team, api):
    bo, *_ = team
    seen = api.get("discussions/label/", id="Ann")["position"]
    bo.decide("Ann", "wrong")
    assert list(api.decide("Ann", "right", seen=seen)["outcomes"].values()) == ["disputed"]
    relsift("review", "p", relsift.file("v.csv", "id,verdict", "Ann,wrong"), "--adjudicate")
    assert relation_of(relsift, "Ann") == ("NA", "person")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("other", "saw", False), ("wrong", "", False), ("saw", "person")),
        (("other", "saw", False), ("reversed", "saw", False), ("met", None)),
        (("wrong", "", False), ("unsure", "", False), ("NA", "person")),
        (("wrong", "", False), ("right", "", True), ("NA", "person")),
        (("wrong", "", True), ("right", "", True), ("met", None)),
    ],
)
def test_what_two_opinions_come_to(relsift, team, first, second, expected):
    for member, (verdict, relation, bulk) in zip(team, (first, second), strict=False):
        member.decide("Ann", verdict, relation, bulk=bulk)
    assert relation_of(relsift, "Ann") == expected


def dealt(member, count=3, **query):
    page = member.client.get("/p/p/review/cards/", {"count": count, "order": "random", **query}).text
    return {re.search(r'data-label="(\d+)"', card)[1]: card for card in page.split("<article")[1:]}


def test_no_two_reviewers_are_dealt_one_bag(team):
    bo, li, mo = team
    first, second = dealt(bo), dealt(li)
    assert dealt(bo).keys() == first.keys()
    assert len(first | second | dealt(mo)) == 7
    assert len(dealt(mo, 20)) == 1
    assert len(dealt(mo, 20, search="Bob")) == 6
    Lease.objects.filter(reviewer="bo").update(until=timezone.now())
    assert dealt(mo).keys() == first.keys()


def test_a_shared_bag_goes_blind_to_one_more_reviewer(relsift, team, monkeypatch):
    bo, li, mo = team
    monkeypatch.setattr(leases, "LINGERS", timedelta(0))
    relsift("flag", "p")
    relsift("team", "p", "--set", "shared_bags=0")
    [unshared] = dealt(bo, 1)
    bo.decide(f"label-{unshared}", "wrong")
    relsift("team", "p", "--set", "shared_bags=1")
    [(label, with_flag)] = dealt(bo, 1).items()
    bo.decide(f"label-{label}", "wrong")
    assert label not in dealt(bo, 1)

    cards = dealt(li, 2)
    assert unshared not in cards and 'data-flag=""' not in with_flag
    assert 'data-outcome="" data-target="" data-author="" data-flag=""' in cards[label]
    assert "data-seen" not in cards[label]
    assert label not in dealt(mo, 1) | dealt(li, 1, skip="another")
    li.decide(f"label-{label}", "wrong")
    assert label not in dealt(mo) | dealt(li)


def test_agreement_and_throughput(relsift, team, api):
    bo, li, _ = team
    for name, first, second in zip(
        NAMES, ["right"] * 3 + ["wrong"] * 3, ["right"] * 4 + ["wrong", "unsure"], strict=True
    ):
        bo.decide(name, first)
        li.decide(name, second)
    api.decide("Ed", "right", seen=10**6)

    found = relsift("agreement", "p")

    # Five labels, one of them differing, with seven answers “right” and three “wrong”.
    assert found["relations"] == [
        {"relation": "met", "labels": 5, "alpha": pytest.approx(1 - 0.2 / (42 / 90))}
    ]
    chance = 0.6 * 0.8 + 0.4 * 0.2
    assert found["pairs"] == [
        {
            "reviewers": ["bo", "li"],
            "labels": 5,
            "same": 0.8,
            "kappa": pytest.approx((0.8 - chance) / (1 - chance)),
        }
    ]
    assert {one["reviewer"]: one["verdicts"] for one in api.get("team/")["throughput"]} == {
        "bo": 6,
        "li": 6,
        "ada": 1,
    }
    assert "α 0.57" in bo.client.get("/p/p/team/").text


def test_an_owner_reverts_one_persons_work(relsift, team, api, browser):
    bo, li, _ = team
    before = relsift.claims()
    document = api.get("documents/", search="Gus")["results"][0]["id"]
    bo.decide("Ann", "other", "saw")
    bo.decide("Cy", "wrong", bulk=True)
    bo.edit(document, {"do": "mark", "span": [0, 3], "type": "Person"})
    li.edit(document, {"do": "mark", "span": [0, 3], "type": "Dog"})
    li.decide("Cy", "right", bulk=True)
    assert api.get("decisions/", author="bo", kind="bulk")["count"] == 1
    assert "Undo all by bo" in browser.get("/p/p/history/", {"author": "bo"}).text

    assert api.post("team/revert/", 200, reviewer="bo") == {"undone": 2, "kept": 1}

    assert relsift.claims() == before
    assert relation_of(relsift, "Cy") == ("met", "person")


def outcome_of(api, name):
    return api.get("discussions/label/", id=name)["labels"][0]["outcome"]


def test_unsure_neither_adjudicates_nor_invites_it(team, api):
    bo, li, _ = team
    bo.decide("Ann", "wrong")
    api.decide("Ann", "unsure", seen=10**6)
    bo.decide("Cy", "unsure")
    api.decide("Cy", "right", seen=10**6)
    li.decide("Cy", "wrong")
    assert [outcome_of(api, "Ann"), outcome_of(api, "Cy")] == ["wrong", "disputed"]


def test_a_correction_can_be_disputed_and_is_then_left_out(relsift, team, api):
    bo, li, _ = team
    bo.decide("Ann", "other", "saw")
    added = f"label-{Label.objects.get(origin='human').pk}"
    li.decide(added, "wrong")
    assert outcome_of(api, added) == "disputed"
    assert ("Ann", "saw", "Bob") not in relsift.claims()
    api.decide(added, "right", seen=10**6)
    api.decide(added, "right")
    assert ("Ann", "saw", "Bob") in relsift.claims()
    api.decide(added, "wrong")
    assert ("Ann", "NA", "Bob") in relsift.claims()


def test_confirming_na_disputes_anothers_relation(relsift, row, team, api):
    bo, li, _ = team
    relsift.load(row("Ann2", "Ann met Bob.", "Ann", "saw", "Bob"))
    bo.decide("Ann", "right")
    li.decide("Ann2", "other", "NA")
    assert outcome_of(api, "Ann") == "disputed"
    api.decide("Ann", "right", seen=10**6)
    assert [claim for claim in relsift.claims() if claim[0] == "Ann"] == [("Ann", "met", "Bob")]


def test_opinions_and_comments_follow_a_merge(relsift, team, api):
    bo, li, _ = team
    bo.decide("Ann", "right")
    bo.post("discussions/comment/", id="Ann", text="Plainly.")
    relsift("relation", "p", "met", "--merge-into", "saw")
    li.decide("Ann", "wrong")
    [disputed] = api.get("discussions/disputed/")["labels"]
    assert (disputed["relation"], disputed["comments"]) == ("saw", [{"author": "bo", "text": "Plainly."}])


def test_deleting_a_mention_overrules_nobody(team, api):
    bo, li, _ = team
    bo.decide("Gus", "right")
    document = api.get("documents/", search="Gus")["results"][0]["id"]
    deletion = {"do": "delete", "span": [0, 3]}
    assert "bo has confirmed" in li.edit(document, deletion, status=400)["detail"]
    api.post(
        f"documents/{document}/edits/", edits=[deletion], seen=api.get(f"documents/{document}/")["position"]
    )
    assert outcome_of(api, "Gus") == "bad_mention"


def test_agreement_on_spans_compares_each_person_at_their_completion(relsift, team):
    bo, li, _ = team
    document = Label.objects.get(row_id="Ann").document_id
    marks = [{"do": "mark", "span": span, "type": "Person"} for span in ([0, 3], [8, 11])]
    bo.edit(document, *marks, {"do": "complete"})
    li.edit(document, marks[1] | {"type": "Pet"}, {"do": "complete"})

    spans = relsift("agreement", "p")["spans"]

    # Of “Ann met Bob .”, they differ on one word. Chance agrees on 2/4 × 1/4 + 2/4 × 2/4.
    assert spans["pairs"] == [
        {"reviewers": ["bo", "li"], "words": 4, "same": 0.75, "kappa": pytest.approx((0.75 - 0.375) / 0.625)}
    ]
    assert [one["type"] for one in spans["types"]] == ["Person", "Pet"]
