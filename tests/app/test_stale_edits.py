"""Two people who change the same thing."""

import re
from html import unescape

import pytest

from annotator.models import Document, Project, Relation
from tests.app.conftest import Api
from tests.app.test_access import signed_in


@pytest.fixture(autouse=True)
def project(relsift, row):
    relsift.load(row("a", "Ann met Bob in Rome.", "Ann", "met", "Bob"))


def hidden(response):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text)
    return {name: unescape(value) for name, value in found}


def test_a_relation_saved_from_an_old_page(browser):
    url = f"/p/p/relations/{Relation.objects.get(name='met').pk}/"
    form = hidden(browser.get(url)) | {"name": "met"}
    browser.post(url, form | {"guideline": "In person."})

    browser.post(url, form | {"wording": "{head} met {tail}."})
    refused = browser.post(url, form | {"guideline": "Online too."})

    saved = Relation.objects.filter(name="met").values_list("wording", "guideline")
    assert refused.status_code == 409 and "In person." in refused.text and "Online too." in refused.text
    assert saved.get() == ("{head} met {tail}.", "In person.")
    browser.post(url, hidden(refused))
    assert saved.get() == ("{head} met {tail}.", "Online too.")


@pytest.mark.parametrize(
    ("page", "action", "field", "rest"),
    [
        ("team/", "team/", "opinions", {"shared_bags": 0.1}),
        ("sentences/", "sentences/", "sentence_range", {"parser": "en_core_web_sm"}),
        ("flags/", "flags/", "retrain_every", {}),
        ("relations/", "annotate/types/", "types", {}),
    ],
)
def test_settings_saved_from_an_old_page(browser, page, action, field, rest):
    form = {"was": hidden(browser.get(f"/p/p/{page}"))["was"], **rest}
    assert browser.post(f"/p/p/{action}", form | {field: 3}).status_code == 302
    theirs = Project.objects.values().get()

    assert browser.post(f"/p/p/{action}", form | {field: 4}).status_code == 409
    assert Project.objects.values().get() == theirs


def test_the_api_answers_with_both_versions(api):
    url = f"/api/projects/p/relations/{Relation.objects.get(name='met').pk}/"
    first, second = (
        api.client.patch(url, {"key": key, "was": {"key": ""}}, content_type="application/json")
        for key in "23"
    )

    assert (first.status_code, second.status_code) == (200, 409)
    assert second.json()["versions"] == [{"what": "key", "theirs": "2", "yours": "3"}]


@pytest.mark.parametrize(
    ("edit", "yours"),
    [
        ({"do": "mark", "type": "City"}, "City"),
        ({"do": "resize", "to": [12, 19]}, "resized to “in Rome”"),
        ({"do": "link", "entity": "Bob"}, "linked to Bob"),
        ({"do": "delete"}, "deleted"),
    ],
)
def test_a_mention_that_someone_else_has_changed(relsift, api, edit, yours):
    signed_in("bo", "reviewer")
    bo, document = Api(Project.objects.get().members.get()), Document.objects.get().pk
    seen = bo.get(f"documents/{document}/")["position"]
    api.edit(document, {"do": "mark", "span": [15, 19], "type": "Place"})
    edits = [edit | {"span": [15, 19]}]

    refused = bo.post(f"documents/{document}/edits/", 409, edits=edits, seen=seen)

    assert refused["versions"] == [
        {"what": "The mention “Rome”", "theirs": "“Rome” as Place", "yours": yours}
    ]
    bo.post(
        f"documents/{document}/edits/", edits=[{"do": "mark", "span": [0, 3], "type": "Person"}], seen=seen
    )
    bo.post(f"documents/{document}/edits/", edits=edits, seen=bo.get(f"documents/{document}/")["position"])


def test_a_type_that_is_no_longer_the_one_named(api):
    edit = {"do": "mark", "span": [0, 3], "type": "Person", "was": "Robot"}

    assert (
        "is now without a type; yours: Person"
        in api.edit(Document.objects.get().pk, edit, status=409)["detail"]
    )
