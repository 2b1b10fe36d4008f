import numpy as np
import pytest

from annotator.models import Job, Project, Relation
from annotator.services.flags import learning
from annotator.services.running import jobs
from annotator.services.running.upkeep import Upkeep
from mlcore.flags.entailer import Entailer


def mean_flag(flags, wording):
    return np.mean([p for label, p in flags.items() if label.startswith(wording)])


def on_split(relsift, *splits):
    return [line for line in relsift.queue("--order", "file") if line["split"] in splits]


def test_a_few_verdicts_settle_the_labels_like_them(relsift, noisy):
    before = relsift.flags()
    assert mean_flag(before, "visited") < 0.5  # Nothing in the labels alone gives them away.
    for _ in range(4):
        relsift.review(
            *(f"{line['id']},{'right' if noisy[line['id']] else 'wrong'}," for line in relsift.queue()[:10])
        )

    queue = relsift.queue("--order", "suspect")
    assert np.mean([(line["p_wrong"] < 0.5) == noisy[line["id"]] for line in queue]) > 0.95
    assert "with the same wording" in queue[0]["reason"]
    assert relsift("stats", "p")["runs"] == 0


def test_the_teaching_order_is_varied(relsift, noisy):
    assert len({line["id"].split("-")[0] for line in relsift.queue()[:20]}) >= 3


def test_undo_unsure_and_audits_teach_nothing(relsift, noisy):
    before = relsift.flags()
    token = relsift.review(*(f"visited-{n},wrong," for n in range(10)))["token"]
    assert mean_flag(relsift.flags(), "visited") > 0.5

    relsift("undo", "p", token)
    relsift.review("sued-1,unsure,")
    relsift.audit(lambda line: "wrong", "--labels", 30)

    assert relsift.flags().items() <= before.items()


def test_test_verdicts_move_only_the_flags_of_test_labels(relsift, noisy):
    before, test = on_split(relsift, "train", "dev"), on_split(relsift, "test")

    relsift.review(*(f"{line['id']},wrong," for line in test[::2]))

    assert on_split(relsift, "train", "dev") == before
    assert all(
        new["p_wrong"] > old["p_wrong"]
        for new, old in zip(on_split(relsift, "test"), test[1::2], strict=True)
    )


def test_a_test_verdict_stays_out_of_its_twin_in_train(relsift, noisy, row):
    relsift.load(
        *(
            row(split, "Ann founded Acme.", "Ann", "founded", "Acme", split=split)
            for split in ("train", "test")
        )
    )
    before = on_split(relsift, "dev")
    relsift.train()

    relsift.review("test,other,born_in")
    relsift.train()

    new, old = Project.objects.get().runs.all()
    assert new.training_rows == old.training_rows
    assert [line["p_wrong"] for line in on_split(relsift, "dev")] == [line["p_wrong"] for line in before]


def test_types_condemn_a_label_and_suggest_the_reverse(relsift, row):
    rows = [row(f"r{n}", f"A{n} runs B{n}.", f"A{n}", "runs", f"B{n}") for n in range(5)]
    for each in rows:
        each["h"]["type"], each["t"]["type"] = ("ORG", "PER") if each["id"] == "r3" else ("PER", "ORG")
    relsift.load(*rows)
    relsift("relations", "p", relsift.file("r.csv", "name,head_types,tail_types", "runs,PER,ORG"))

    first = relsift.queue("--order", "suspect")[0]

    assert (first["id"], first["suggestion"], first["suggestion_reversed"]) == ("r3", "runs", True)
    assert "types" in first["reason"] and first["p_wrong"] > 0.9


@pytest.fixture
def people(relsift, row, entailment_model):
    relsift.load(
        row(
            "right", "Marie Curie, a native of Warsaw, won twice.", "Marie Curie", "place_of_birth", "Warsaw"
        ),
        row("wrong", "Alan Turing gave a lecture in Leeds.", "Alan Turing", "place_of_birth", "Leeds"),
        row("other", "Chopin died in Paris in 1849.", "Chopin", "place_of_birth", "Paris"),
        row("died", "Keats died of tuberculosis in Rome.", "Keats", "place_of_death", "Rome"),
        row("missed", "Mozart was born in Salzburg.", "Mozart", "NA", "Salzburg"),
        row("none", "Darwin wrote a letter about Chile.", "Darwin", "NA", "Chile"),
    )
    relsift("flag", "p", "--set", f"models={entailment_model}")


def test_entailment_finds_wrong_labels_and_missed_facts(relsift, people):
    flagged = {line["id"]: line["suggestion"] for line in relsift.queue() if line["p_wrong"] > 0.5}

    assert flagged == {"wrong": None, "other": "place_of_death", "missed": "place_of_birth"}
    cleaned = {
        row["id"]: (row["relation"], row["origin"], row["decided_by"])
        for row in relsift.export("--labels", "cleaned")
    }
    assert cleaned["missed"] == ("place_of_birth", "model", "model")
    assert cleaned["wrong"] == ("NA", "imported", "model")
    assert ("Mozart", "NA", "Salzburg") in relsift.claims()


def test_only_what_is_new_is_asked(relsift, people, monkeypatch):
    asked, ask = [], Entailer.ask
    monkeypatch.setattr(
        Entailer, "ask", lambda self, questions, tick: asked.extend(questions) or ask(self, questions)
    )
    relsift("flag", "p")
    assert asked == []

    relsift("relations", "p", relsift.file("r.csv", "name,wording", "place_of_death,{head} owns {tail}."))
    relsift("flag", "p")

    assert asked and all(" owns " in claim or "Keats" in claim for _, claim in asked)
    assert relsift.flags()["died"] > 0.5


def test_a_wording_is_tried_before_it_is_saved(relsift, people, browser):
    url = f"/p/p/relations/{Relation.objects.get(name='place_of_death').pk}/wording/"
    job = browser.post(url, {"wording": "{head} owns {tail}."}).context["job"]
    jobs.run_queued(job.pk)

    [(_, (saved, typed))] = browser.get(f"{url}{job.pk}/").context["rows"]

    assert typed < 0.5 < saved
    assert "needs {head}" in browser.post(url, {"wording": "owns"}).text
    assert Relation.objects.get(name="place_of_death").wording == ""


def test_a_new_fact_joins_the_knowledge_base(relsift, people, api):
    [fact] = relsift.lines("facts")
    assert (fact["head"], fact["relation"], fact["sentences"]) == (
        "Mozart",
        "place_of_birth",
        ["Mozart was born in Salzburg."],
    )

    api.post("facts/", head_id="Mozart", relation="place_of_birth", tail_id="Salzburg", accept=True)

    assert api.get("facts/") == []
    assert ("Mozart", "place_of_birth", "Salzburg") in relsift.claims()
    relsift("export", "p", "--format", "facts", "-o", relsift.folder / "facts.csv")
    relsift("kb", "other", relsift.folder / "facts.csv")
    assert relsift("stats", "other")["triples"] == relsift("stats", "p")["triples"] == 1

    relsift("undo", "p", api.get("decisions/")["results"][0]["token"])
    assert (relsift("stats", "p")["triples"], relsift.lines("facts")) == (0, [fact])


def test_a_refused_fact_stays_na(relsift, people):
    relsift("facts", "p", "--refuse", "Mozart", "place_of_birth", "Salzburg")

    assert relsift.lines("facts") == []
    assert ("Mozart", "NA", "Salzburg") in relsift.claims("--labels", "cleaned")


@pytest.mark.parametrize(
    ("answer", "precision"), [("other,place_of_birth", 1), ("other,place_of_death", 2 / 3), ("right,", 2 / 3)]
)
def test_an_audit_checks_the_relation_that_the_flags_added(relsift, people, answer, precision):
    answers = {"wrong": "wrong,", "other": "wrong,", "missed": answer}

    figures = relsift.audit(lambda line: answers.get(line["id"], "right,"), "--labels", 10)["figures"]

    assert figures["cleaned_precision"]["value"] == precision


def test_a_correction_is_a_new_fact_until_it_is_refused(relsift, noisy):
    relsift.review("saw-0,other,founded")
    [fact] = relsift.lines("facts")

    relsift("facts", "p", "--refuse", fact["head_id"], fact["relation"], fact["tail_id"])

    assert relsift.lines("facts") == []


def test_without_its_model_flagging_goes_on_and_says_so(relsift, noisy, browser, tmp_path):
    result = relsift("flag", "p", "--set", f"models={tmp_path}")

    assert (result["labels"], result["share_read"]) == (240, 0)
    assert "cannot be loaded" in result["notes"][0]
    assert "The flags come from the other evidence" in browser.get("/p/p/review/sidebar/").text


def test_the_web_cannot_name_a_model_folder(relsift, noisy, api, tmp_path):
    assert (
        "Only the command line"
        in api.post("flag/", status=400, settings={"models": [str(tmp_path)]})["detail"]
    )


def test_the_server_keeps_flags_and_runs_up_to_date(relsift, noisy, api):
    def settle():
        Upkeep().tick()
        started = list(Job.objects.filter(state="queued"))
        for job in started:
            jobs.run_queued(job.pk)
        return [job.kind for job in started]

    assert (settle(), settle()) == (["flag"], [])
    relsift.train()
    relsift("flag", "p", "--set", "retrain_every=2")
    api.decide("visited-0", "wrong")
    assert settle() == []
    api.decide("visited-1", "wrong")
    assert (settle(), settle()) == (["train"], [])


def test_old_flags_go_unless_a_snapshot_names_them(relsift, noisy):
    relsift("flag", "p")
    then = relsift.export("--labels", "cleaned")
    for n in range(10):
        relsift.review(f"visited-{n},wrong,")

    project = Project.objects.get()
    assert len(list(project.folder.glob("flags/flags-*"))) <= 2 * learning.VERSIONS_KEPT
    assert (
        relsift.export("--labels", "cleaned", "--snapshot", project.snapshots.get().pk)
        == then
        != relsift.export("--labels", "cleaned")
    )


def test_cleaned_labels_need_flags_for_all_of_them(relsift, noisy, row, api):
    relsift("flag", "p")
    relsift.load(row("late", "Ann sued Bob.", "Ann", "founded", "Bob"))

    assert "Flag it again" in api.post("train/", status=400, labels="cleaned")["detail"]
    assert {row["decided_by"] for row in relsift.export("--labels", "cleaned")} == {"model"}
