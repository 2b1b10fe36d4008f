import random
from collections import Counter, defaultdict

import pytest

from annotator.models import FlagSet, Run
from annotator.services.project import demo


@pytest.fixture
def project(relsift):
    relsift.load_demo()


def weights(run):
    return b"".join(
        path.read_bytes() for path in sorted(Run.objects.get(pk=run["run"]).folder.glob("*.safetensors"))
    )


def test_attention_is_null_until_a_run_and_then_adds_up_in_each_bag(relsift, project):
    assert {line["attention"] for line in relsift.queue()} == {None}

    relsift.train()

    bags = defaultdict(float)
    for line in relsift.queue():
        assert 0 <= line["p_wrong"] <= 1
        bags[line["h"]["id"], line["t"]["id"], line["relation"]] += line["attention"]
    assert list(bags.values()) == pytest.approx([1] * len(bags), abs=1e-3)
    assert {path.suffix for path in Run.objects.get().folder.iterdir()} == {".json", ".safetensors"}


def test_the_orders_list_the_same_labels(relsift, project):
    suspect, teach = (relsift.queue("--order", order) for order in ("suspect", "teach"))

    assert [line["p_wrong"] for line in suspect] == sorted(
        (line["p_wrong"] for line in suspect), reverse=True
    )
    assert Counter(line["id"] for line in suspect) == Counter(line["id"] for line in teach)
    assert len(teach) == relsift("stats", "p")["labels"]


def test_retraining_uses_the_verdicts_and_is_scored_beside_the_run_before(relsift, project):
    first = relsift.train()
    founded = [row for row in relsift.export("--split", "train") if row["relation"] == "founded"]
    relsift.review(*(f"{row['id']},other,spouse" for row in founded[:5]))

    second = relsift.train()

    before, after = (Run.objects.get(pk=run["run"]) for run in (first, second))
    assert after.training_rows["founded"] == before.training_rows["founded"] - 5
    assert after.training_rows["spouse"] == before.training_rows["spouse"] + 5
    assert before.evaluations.filter(snapshot=after.snapshot, split="test").exists()
    assert FlagSet.objects.first().run == after
    assert relsift("evaluate", "p")["auc"] == second["auc"]


@pytest.mark.parametrize("view", ["reviewed", "cleaned"])
def test_a_run_owes_nothing_to_test_verdicts(relsift, project, view):
    relsift("flag", "p")
    before = relsift.train("--labels", view)
    predicted = relsift("predict", "p", "--split", "dev")["predictions"]
    relations = [name for name in relsift("stats", "p")["relations"] if name != "NA"]
    draw = random.Random(0)
    relsift.review(
        *(f"{row['id']},other,{draw.choice(relations)}" for row in relsift.export("--split", "test"))
    )

    after = relsift.train("--labels", view)

    assert weights(after) == weights(before)
    assert relsift("predict", "p", "--split", "dev")["predictions"] == predicted
    assert after["auc"] != before["auc"]


def test_the_cleaned_view_marks_the_models_decisions_and_yields_to_people(relsift, project):
    worst = next(line for line in relsift.queue("--order", "suspect") if line["relation"] != "NA")
    assert (worst["id"], worst["relation"]) not in {
        (r["id"], r["relation"]) for r in relsift.export("--labels", "cleaned")
    }

    relsift.review(f"{worst['id']},right,")

    cleaned = {row["id"]: row for row in relsift.export("--labels", "cleaned")}
    assert cleaned.pop(worst["id"])["decided_by"] == "person"
    assert {row["decided_by"] for row in cleaned.values()} == {"model"}
    assert relsift.claims() == relsift.claims("--labels", "original")


def test_a_run_keeps_its_score_when_relations_are_renamed_or_inverted(relsift, project):
    relsift("align", "p", "--set", "na_rate=0")
    relsift.train()

    def best():
        return {(p["head_id"], p["tail_id"]): p["scores"] for p in relsift("predict", "p")["predictions"]}

    before, auc = best(), relsift("evaluate", "p")["auc"]
    relsift("relation", "p", "spouse", "--rename", "married")
    assert relsift("evaluate", "p")["auc"] == pytest.approx(auc)

    relsift("relation", "p", "founded", "--invert", "--rename", "founder")
    after = best()
    assert after["sony", "akio_morita"]["founder"] == before["akio_morita", "sony"]["founded"]
    assert None not in {line["attention"] for line in relsift.queue()}


def test_the_demo_is_built_once(relsift):
    demo.ensure()
    first = relsift("stats", demo.NAME)

    assert demo.ensure().jobs.filter(kind="train").count() == 1
    assert relsift("stats", demo.NAME) == first and first["labels"] > 400
