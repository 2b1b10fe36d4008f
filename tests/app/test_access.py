"""Who may use which route, and how people get and lose access."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import get_resolver, reverse
from django.utils import timezone

from annotator.models import Invitation, Label, LoginAttempt, Project

PASSWORD = "an-unusual-password"
ROLES = ["viewer", "reviewer", "owner"]
PUBLIC = "login setup join reset health language phrases"
SIGNED_IN = (
    "projects logout password tokens api-docs api:schema api:project-list undelete "
    "api:project-undelete api:metrics"
)
# The lowest role that may read a project's route, and the lowest that may write to it.
NEEDS = {
    ("owner", "owner"): "preview corpus delete",
    (
        "viewer",
        "viewer",
    ): """export snapshots try words agreement api:loop-exports api:loop-diff api:loop-extract
        api:loop-list-snapshots api:loop-path api:team-agreement""",
    ("viewer", "reviewer"): """undo decide facts label api:decision-list api:decision-undo api:bulk-list
        api:fact-list api:document-edits api:document-suggest api:discussion-comment""",
    ("viewer", "owner"): """overview import align documents entities triples bags sentences parse document
        annotate crosscheck mention-types entity relations new-relation relation restructure try-wording
        review cards card context sidebar history revert team member invite disputes flags patterns audit
        bootstraps bootstrap models retrain estimate train-tuned compare comparison activate run evaluation
        scored-bags mistakes export-preview jobs job cancel retry
        api:audit-list api:audit-detail api:bootstrap-list api:bootstrap-seeds api:bootstrap-decide
        api:bootstrap-proposals api:bootstrap-rounds api:bulk-preview api:document-list api:document-next
        api:document-detail api:entity-list api:evaluation-curves api:evaluation-detail api:evaluation-bags
        api:job-list api:job-detail api:job-cancel api:job-file api:job-retry api:predicate-list
        api:predicate-choose api:relation-list api:relation-detail api:relation-restructure api:run-list
        api:run-compare api:run-detail api:run-activate api:run-disagreements api:run-download
        api:run-evaluate api:run-mistakes api:run-predict api:run-rollback api:discussion-disputed
        api:discussion-label api:team-list api:team-invite api:team-member api:team-revert api:loop-align
        api:loop-crosscheck api:loop-flag api:loop-imports api:loop-models api:loop-parse api:loop-sentences
        api:loop-stats api:loop-train api:loop-tune api:list-patterns api:list-queue
        corpora api:corpus-list api:corpus-detail api:corpus-remove api:corpus-undelete api:whole-remove""",
}


def every_route(patterns=None, prefix="", names=()):
    for one in get_resolver().url_patterns if patterns is None else patterns:
        own = (*names, *one.pattern.regex.groupindex)
        if hasattr(one, "url_patterns"):
            yield from every_route(one.url_patterns, f"{one.namespace}:" if one.namespace else prefix, own)
        else:
            values = {"project": "p", "token": "00000000-0000-0000-0000-000000000000"}
            yield (
                prefix + one.name,
                reverse(prefix + one.name, kwargs={name: values.get(name, 1) for name in own}),
            )


def signed_in(name, role="", project="p"):
    user, client = User.objects.get_or_create(username=name)[0], Client()
    if role:
        Project.objects.get(name=project).memberships.create(user=user, role=role)
    client.force_login(user)
    return client


@pytest.fixture(autouse=True)
def project(relsift, row, owner, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"))


def test_every_route_for_every_role():
    needs = {name: roles for roles, names in NEEDS.items() for name in names.split()}
    routes = list(every_route())
    assert {name for name, _ in routes} == {*PUBLIC.split(), *SIGNED_IN.split(), *needs}
    members, outsider = {role: signed_in(role, role) for role in ROLES}, signed_in("eve")

    for name, url in routes:
        for method in () if name in PUBLIC.split() else ("get", "post", "patch"):
            visit = getattr(Client(), method)(url)
            assert visit.status_code == 401 or visit.url.startswith("/login/"), url
            if name not in needs:
                continue
            assert getattr(outsider, method)(url).status_code in (404, 405), url
            lowest, status = ROLES.index(needs[name][method != "get"]), {}
            for role, client in members.items():
                status[role] = getattr(client, method)(url).status_code
            assert max(status.values()) < 500 and not {401, 403} & {
                status[role] for role in ROLES[lowest:]
            }, url
            refusals = (403, 405) if status["owner"] == 405 else (403,)
            assert all(status[role] in refusals for role in ROLES[:lowest]), (method, url)


def test_ids_of_another_project_open_nothing(relsift, row):
    relsift.load(row("b", "Other words here.", "Other", "met", "words"), project="q")
    client, label = signed_in("eve", "owner", "q"), Label.objects.get(row_id="a")
    ids = {label.pk, label.document_id, label.head_entity_id}
    for _, url in every_route():
        own = url.replace("/p/p/", "/p/q/").replace("/projects/p/", "/projects/q/")
        for pk in ids if "/1/" in own else ():
            assert b"Ann" not in client.get(own.replace("/1/", f"/{pk}/")).content, own
    given = {"id": f"label-{label.pk}", "text": "Hello"}
    assert client.get("/api/projects/q/discussions/label/", given).status_code == 400
    assert client.post("/api/projects/q/discussions/comment/", given).status_code == 400


def link_in(response):
    return re.search(r'id="link"[^>]*>http://testserver([^<]+)', response.text)[1]


def new_account(name):
    return {"username": name, "password1": PASSWORD, "password2": PASSWORD}


def test_an_invitation_works_once_and_never_lowers_a_role(relsift, browser):
    link = link_in(browser.post("/p/p/team/invite/", {"role": "reviewer"}))
    assert Client().post(link, new_account("ada")).status_code == 200  # That name is taken.
    assert (client := Client()).post(link, new_account("bo")).url == "/p/p/"
    assert Client().post(link, new_account("eve")).status_code == 404
    client.post(link_in(browser.post("/p/p/team/invite/", {"role": "viewer"})))
    assert relsift("team", "p")["members"] == {"bo": "reviewer"}
    assert not User.objects.filter(username="eve").exists()


def test_an_invitation_ends_with_time_or_with_its_makers_role(relsift, browser):
    old = link_in(browser.post("/p/p/team/invite/", {"role": "viewer"}))
    Invitation.objects.update(expires_at=timezone.now())
    link = link_in(signed_in("bo", "owner").post("/p/p/team/invite/", {"role": "owner"}))
    assert Client().get(link).status_code == 200
    assert "only owner" in relsift.fails("team", "p", "--member", "bo", "none")
    signed_in("cy", "owner").post("/p/p/team/member/", {"username": "bo", "role": ""})
    assert [Client().get(one).status_code for one in (old, link)] == [404, 404]
    assert signed_in("bo").get("/p/p/").status_code == 404


def test_an_owner_resets_only_passwords_that_open_nothing_more(relsift, row):
    owner, bo = signed_in("cy", "owner"), signed_in("bo", "reviewer")

    def reset(name):
        return owner.post("/p/p/team/member/", {"username": name, "role": "reviewer", "reset": ""})

    link = link_in(reset("bo"))
    Client().post(link, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert Client().login(username="bo", password=PASSWORD)
    assert (Client().get(link).status_code, bo.get("/").status_code) == (404, 302)

    link = link_in(reset("bo"))
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"), project="q")
    relsift("team", "q", "--member", "bo", "viewer")
    relsift("team", "p", "--member", "ada", "viewer")
    assert [Client().get(link).status_code, reset("bo").status_code, reset("ada").status_code] == [
        404,
        302,
        302,
    ]


def test_changing_a_password_needs_the_old_one(relsift):
    relsift("account", "bo", "--password", PASSWORD)
    client, new = signed_in("bo"), {"new_password1": "another-odd-one", "new_password2": "another-odd-one"}
    assert client.post("/password/", {"old_password": "guess", **new}).status_code == 200
    client.post("/password/", {"old_password": PASSWORD, **new})
    assert client.get("/").status_code == 200
    assert Client().login(username="bo", password="another-odd-one")


def test_guessing_passwords_is_throttled(relsift):
    relsift("account", "bo", "--password", PASSWORD)

    def attempt(password, address="10.0.0.1"):
        return (
            Client()
            .post("/login/", {"username": "bo", "password": password}, REMOTE_ADDR=address)
            .status_code
        )

    assert [attempt("guess") for _ in range(11)] == [200] * 10 + [429]
    assert (attempt(PASSWORD), attempt(PASSWORD, "10.0.0.2")) == (429, 302)
    LoginAttempt.objects.update(at=timezone.now() - timedelta(minutes=16))
    assert attempt(PASSWORD) == 302


def test_the_operator_may_allow_a_folder(api, settings, tmp_path):
    (folder := tmp_path / "models").mkdir()
    (folder / "out").symlink_to(tmp_path)

    def train(path, status):
        api.post("train/", status, model="transformer", settings={"encoder": str(path)})

    train(folder / "bert", 400)
    settings.ALLOWED_FOLDERS = [folder]
    train(folder / "bert", 202)
    train(folder / "../bert", 400)
    train(folder / "out/bert", 400)
