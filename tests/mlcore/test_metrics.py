import numpy as np
import pytest
from sklearn.metrics import auc, precision_recall_curve

from mlcore.data import NA, Mention, Row
from mlcore.errors import InputError
from mlcore.metrics import held_out
from mlcore.prediction import Prediction


def label(head, relation):
    return Row("a b", Mention(0, 1, str(head)), Mention(2, 3, "t"), relation)


def prediction(relations, scores):
    return Prediction([(str(i), "t") for i in range(len(scores))], relations, np.array(scores, np.float32))


def test_hand_worked_ranking():
    # Right, wrong, right, wrong: precision is 1, 1/2, 2/3, 1/2. NA scores highest and is not ranked.
    scores = prediction(["r", NA, "s"], [[0.9, 1, 0.1], [0.8, 1, 0.7]])
    result = held_out(scores, [label(0, "r"), label(0, "r"), label(1, "s"), label(1, NA)])
    assert result.auc == pytest.approx(1 / 2 + (1 / 2 + 2 / 3) / 2 / 2)
    assert result.max_f1 == pytest.approx(0.8)
    assert result.curve == [(0.5, 1.0), (1.0, 2 / 3)]
    assert (result.facts, result.bags, result.precision_at) == (2, 2, {})


def test_a_perfect_ranking_of_one_fact_scores_one():
    result = held_out(prediction(["r"], [[0.2], [0.9]]), [label(1, "r")])
    assert (result.auc, result.auc_2000, result.max_f1) == (1, 1, 1)


def test_facts_that_the_model_cannot_name_are_missed():
    scores = prediction(["r"], [[0.9]])
    assert held_out(scores, [label(0, "r"), label(0, "new")]).auc == 0.5
    nothing = held_out(scores, [label(0, "new")])
    assert (nothing.auc, nothing.max_f1, nothing.curve) == (0, 0, [])


def test_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores = rng.permutation(6000).reshape(2000, 3) / 6000
    truth = rng.random(scores.shape) < scores**2
    result = held_out(prediction(list("rst"), scores), [label(i, "rst"[r]) for i, r in np.argwhere(truth)])

    precision, recall, _ = precision_recall_curve(truth.ravel(), scores.ravel())
    assert result.auc == pytest.approx(auc(recall, precision))
    assert result.auc_2000 == pytest.approx(auc(recall[-2001:], precision[-2001:]))
    assert result.max_f1 == pytest.approx(np.max(2 * precision * recall / (precision + recall)))
    assert result.precision_at == pytest.approx({n: precision[-1 - n] for n in (100, 200, 300)})
    assert len(result.curve) == 200
    assert result.curve[-1][0] == 1


def test_precision_is_given_only_as_far_as_the_list_goes():
    result = held_out(prediction(["r"], np.linspace(1, 0, 200)[:, None]), [label(99, "r"), label(100, "r")])
    assert result.precision_at == {100: 0.01, 200: 0.01}


def test_ties_owe_nothing_to_file_order():
    tied = prediction(["r"], np.zeros((400, 1)))
    gold = [label(i, "r") for i in range(100)]
    result = held_out(tied, gold)
    assert result == held_out(Prediction(tied.pairs[::-1], tied.relations, tied.scores), gold)
    assert result.auc == pytest.approx(0.25, abs=0.1)


def test_gold_without_a_fact_is_refused():
    with pytest.raises(InputError, match="other than NA"):
        held_out(prediction(["r"], [[0.5]]), [label(0, NA)])
