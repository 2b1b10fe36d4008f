import random

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import roc_auc_score

from mlcore.data import NA
from mlcore.flags.out_of_fold import out_of_fold
from tests.made_up import CHINESE, ENGLISH, made_up_rows, marked

ROWS = made_up_rows(300)


def only(*relations):
    return {relation: ENGLISH[relation] for relation in relations}


@pytest.mark.parametrize("phrases", [ENGLISH, CHINESE, only("founded", NA), only("founded", "born in")])
def test_planted_errors_are_found_and_mended(phrases):
    true, rng = made_up_rows(300, phrases=phrases), random.Random(0)
    wrong = np.arange(300) % 8 == 0
    rows = [
        replace(row, relation=rng.choice([r for r in phrases if r != row.relation])) if planted else row
        for row, planted in zip(true, wrong, strict=True)
    ]
    result = out_of_fold(rows, rows)
    assert roc_auc_score(wrong, -result.probability) > 0.95
    assert result.probability[wrong].mean() < 0.35 < 0.65 < result.probability[~wrong].mean()
    suggested, truth = (
        np.array([*result.relations, NA])[result.others[:, 0]],
        np.array([row.relation for row in true]),
    )
    assert (suggested == truth)[wrong & (truth != NA)].mean() > 0.9


def test_a_pairs_own_labels_teach_it_nothing_in_either_direction():
    judged = [marked("[Ada] quuxed {Rome}", "founded", pair=("ada", "rome"))]

    def probability(pair, relation):
        told = [marked(f"{i} [Ada] quuxed {{Rome}}", relation, pair=pair) for i in range(20)]
        return out_of_fold(ROWS + told, judged).probability[0]

    for pair in (("ada", "rome"), ("rome", "ada")):
        assert probability(pair, "founded") == probability(pair, NA)
    assert any(probability((other, "x"), "founded") > probability((other, "x"), NA) + 0.2 for other in "abc")


def test_scored_rows_teach_nothing():
    test = made_up_rows(100, seed=1)
    alone = out_of_fold(ROWS, test[:50]).probability
    beside = out_of_fold(
        ROWS, test[:50] + [replace(row, relation="founded") for row in test[50:]]
    ).probability
    assert alone.tolist() == beside[:50].tolist()


def test_names_are_masked():
    texts = ["the [Ada] set up {Acme} once", "the [native employee] set up {born in the world} once"]
    first, second = out_of_fold(ROWS, [marked(text, "founded") for text in texts]).probability
    assert first == second


def test_a_candidate_may_carry_two_relations():
    rows = ROWS + [replace(row, relation="leads") for row in ROWS if row.relation == "founded"]
    probability = out_of_fold(rows, rows).probability
    for relation in ("founded", "leads"):
        assert probability[[row.relation == relation for row in rows]].mean() > 0.75


def test_a_rare_relation_is_not_condemned_for_being_rare():
    verbs = ["wed", "married", "espoused", "eloped with", "proposed to"]
    rare = [marked(f"[A] {verb} {{B}}", "spouse", pair=(verb, "b")) for verb in verbs]
    assert out_of_fold(made_up_rows(3000) + rare, rare).probability.min() > 0.25


def test_what_cannot_be_learnt_is_nan():
    lone, new = marked("[A] wed {B}", "spouse"), marked("[A] set up {B}", "new")
    result = out_of_fold([*ROWS, lone], [lone, new])
    assert np.isnan(result.probability).all()
    assert result.relations[result.others[1, 0]] == "founded"

    for teach in ([], [row for row in ROWS if row.relation == NA], [lone, marked("[A] and {B}")]):
        result = out_of_fold(teach, [lone])
        assert np.isnan(result.probability).all()
        assert result.others.tolist() == [[-1, -1]]
    assert out_of_fold(ROWS, []).probability.shape == (0,)
