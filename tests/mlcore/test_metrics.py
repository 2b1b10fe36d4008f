import numpy as np
import pytest
from sklearn.metrics import (
    auc,
    confusion_matrix,
    f1_score,
    precision_recall_curve,
    precision_recall_fscore_support,
)

from mlcore.candidates import distinct_candidates
from mlcore.data import NA, Mention, Row
from mlcore.errors import InputError
from mlcore.metrics import Scored, breakdown, comparison, held_out
from mlcore.prediction import Examination, Prediction
from mlcore.progress import SILENT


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


def random_scored(seed, n=300, skill=1.0):
    truth = np.random.default_rng(999).random((n, 3)) < 0.2
    scores = 1 / (1 + np.exp(1 - skill * truth - np.random.default_rng(seed).normal(size=(n, 3))))
    return Scored([(str(i), "t") for i in range(n)], list("rst"), scores.astype(np.float32), truth, 0.4)


@pytest.mark.parametrize("seed", range(3))
def test_figures_at_the_threshold_agree_with_scikit_learn(seed):
    scored = random_scored(seed)
    whole = scored.figures()
    expected = precision_recall_fscore_support(scored.true, scored.scores >= 0.4, average="micro")
    assert (whole.precision, whole.recall, whole.f1) == pytest.approx(expected[:3])
    each = np.transpose(precision_recall_fscore_support(scored.true, scored.scores >= 0.4))
    for one in breakdown.by_relation(scored):
        at = "rst".index(one["relation"])
        precision, recall, _ = precision_recall_curve(scored.true[:, at], scored.scores[:, at])
        assert [one[key] for key in ("precision", "recall", "f1", "facts")] == pytest.approx(each[at])
        assert one["auc"] == pytest.approx(auc(recall, precision))
    best = f1_score(scored.true, scored.scores >= scored.best_threshold, average="micro")
    assert best == pytest.approx(whole.max_f1)


def test_the_best_threshold_takes_all_of_a_tie_or_none():
    scores = prediction(["r"], [[0.9]] + [[0.6]] * 9)
    for other in range(1, 10):
        assert Scored.of(scores, [label(0, "r"), label(other, "r")]).best_threshold == pytest.approx(0.75)


def test_the_confusion_of_single_labels_agrees_with_scikit_learn():
    names, rng = [NA, "r", "s"], np.random.default_rng(0)
    true, predicted = rng.integers(3, size=(2, 200))
    scored = Scored.of(
        prediction(names, np.eye(3)[predicted]), [label(i, names[r]) for i, r in enumerate(true)]
    )
    assert [count for *_, count in breakdown.confusion(scored)] == confusion_matrix(
        true, predicted
    ).ravel().tolist()


def test_each_fact_and_each_prediction_of_a_pair_counts_once_in_the_confusion():
    scored = Scored.of(prediction(list("rstu"), [[0.9, 0.1, 0.6, 0.8]]), [label(0, "r"), label(0, "s")])
    assert breakdown.confusion(scored) == [(NA, "t", 1), ("r", "r", 1), ("s", "u", 1)]


def examination(rows, relations, whole, alone, twos):
    found = distinct_candidates(rows, SILENT)
    return Examination(
        Prediction(found.pairs, relations, np.array(whole)), found, np.array(alone), np.array(twos)
    )


def test_the_semeval_score_counts_a_wrong_direction_as_a_mistake_of_its_relation():
    names = [NA, "A(e1,e2)", "A(e2,e1)", "B(e1,e2)"]
    true, predicted = [1, 1, 2, 3, 0, 0], np.eye(4)[[1, 2, 2, 0, 3, 0]]
    rows = [label(i, names[r]) for i, r in enumerate(true)]
    # A: 2 right of 3 predicted and 3 true. B: none of 1 and 1.
    figures = breakdown.of_sentences(examination(rows, names, predicted, predicted, []), rows)
    assert figures == pytest.approx({"macro_f1": (2 / 3 + 0) / 2, "micro_f1": 2 * 2 / (4 + 4)})


def test_one_two_and_all_leave_out_bags_of_one_sentence():
    rows = [label(0, "r"), label(1, NA), label(2, "r")]
    rows += [Row("a c", row.head, row.tail, row.relation) for row in rows[:2]]
    whole, alone = [[0.9], [0.1], [0.0]], [[0.1], [0.9], [1.0], [0.2], [0.8]]
    twos = [[[0.9], [0.1]], [[0.5], [0.5]]]
    figures = breakdown.by_sentences(examination(rows, ["r"], whole, alone, twos), rows)
    # The fact ranks first, for an area of 1, or second, for (0 + 1/2) / 2.
    assert [figures[name]["auc"] for name in ("one", "two", "all")] == [0.25, (1 + 0.25) / 2, 1]
    assert figures["bags"] == 2


def test_a_resample_scores_as_scikit_learn_does_with_those_weights():
    scored = random_scored(0)
    counts = np.random.default_rng(0).poisson(1, (300, 4))
    for (area, f1), weights in zip(
        comparison.Resampled(scored)(counts.astype(np.float32)).T, counts.T, strict=True
    ):
        true, scores, weights = scored.true.ravel(), scored.scores.ravel(), np.repeat(weights, 3)
        precision, recall, _ = precision_recall_curve(true, scores, sample_weight=weights)
        assert area == pytest.approx(auc(recall, precision))
        assert f1 == pytest.approx(f1_score(true, scores >= 0.4, sample_weight=weights))


def test_intervals_exclude_zero_for_a_real_difference_and_seldom_for_chance():
    first = random_scored(0)
    same, better = comparison.differences([first, first, random_scored(1, skill=2)])
    assert same == {"auc": (0, 0, 0), "f1": (0, 0, 0)}
    assert 0 < better["auc"].low < better["auc"].value < better["auc"].high
    assert better["auc"].value == pytest.approx(random_scored(1, skill=2).auc - first.auc)

    by_chance = [
        comparison.differences([random_scored(n), random_scored(n + 100)], 200)[0]["auc"] for n in range(100)
    ]
    assert 88 <= sum(gap.low < 0 < gap.high for gap in by_chance) <= 99


def test_disagreements_follow_each_models_own_threshold_and_relations():
    gold = [label(0, "r")]
    first = Scored.of(prediction(["r"], [[0.9], [0.4], [0.6], [0.1]]), gold)
    second = prediction(["r", "s"], [[0.3, 0], [0.3, 0], [0.9, 0.9], [0.1, 0]])
    second = Scored.of(Prediction(second.pairs, second.relations, second.scores, 0.2), gold)
    assert [first.pairs[row][0] for row in comparison.disagreements(first, second)] == ["2", "1"]
