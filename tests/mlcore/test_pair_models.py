import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from sklearn.metrics import precision_recall_fscore_support

from mlcore import models
from mlcore.data import NA, Document, Label, Mention, Relation
from mlcore.errors import InputError
from mlcore.flags.entailment import load_model
from mlcore.pairs import entailment
from mlcore.pairs.candidates import MOST_PARTNERS, Schema, pairs_of, taught, usual_range
from mlcore.pairs.ensemble import voted
from mlcore.pairs.scoring import Outcomes
from tests.passages import passages

PAIR_MODELS = [name for name, entry in models.MODELS.items() if entry.kind == "pair"]


def listed(*sentences, labels=(), complete=True):
    """Each character is a mention of that type, and a digit after it names its entity."""
    text, mentions, spans = "", [], []
    for sentence in sentences:
        start = len(text)
        for word in sentence.split():
            mentions.append(Mention(len(text), len(text) + len(word), word * (len(word) > 1), type=word[0]))
            text += f"{word} "
        spans.append((start, len(text)))
    return Document(
        text, "", tuple(mentions), tuple(Label(*one) for one in labels), complete, sentences=spans
    )


def candidates(document, reach, *relations):
    pairs = pairs_of([document], Schema.of([document], relations), reach)
    return sorted(zip(pairs.head.tolist(), pairs.tail.tolist(), pairs.distance.tolist(), strict=True))


def test_candidates_keep_to_the_range_and_the_types():
    one = listed("P F L", "F", "F P", labels=[(0, 1, "founded")])
    assert candidates(one, 0) == [(0, 1, 0), (5, 4, 0)]
    assert candidates(one, 1) == [(0, 1, 0), (0, 3, 1), (5, 3, 1), (5, 4, 0)]
    assert candidates(one, 0, Relation("founded", "", ("p",), ("F", "L"))) == [
        (0, 1, 0),
        (0, 2, 0),
        (5, 4, 0),
    ]
    assert candidates(one, 0, Relation("founded", symmetric=True)) == [
        (0, 1, 0),
        (1, 0, 0),
        (4, 5, 0),
        (5, 4, 0),
    ]


def test_a_list_of_thousands_of_names_gives_each_its_nearest():
    one = listed("P " * 3000, labels=[(0, 1, "knows")])
    found = candidates(one, 3)
    assert len(found) <= 3000 * 2 * MOST_PARTNERS
    assert {tail for head, tail, _ in found if head == 1500} == {*range(1470, 1531)} - {1500}


def test_silence_teaches_na_only_where_it_means_that():
    one = listed("P1 F2 P1 F3", labels=[(0, 1, "founded")])
    schema = Schema.of([one], ())

    def lessons(document):
        pairs, targets = taught(pairs_of([document], schema, 0), schema)
        return {pair[1:]: schema.names[at] for pair, at in zip(pairs, targets.argmax(axis=1), strict=True)}

    assert lessons(one) == {(0, 1): "founded", (0, 3): NA, (2, 3): NA}
    assert lessons(replace(one, complete=False)) == {(0, 1): "founded"}
    assert lessons(replace(one, complete=False, labels=(Label(2, 3, NA),))) == {(2, 3): NA}


def test_the_usual_range_holds_most_labels():
    near, far = listed("P F", labels=[(0, 1, "r")]), listed("P", "L", "F", labels=[(0, 2, "r")])
    assert (usual_range([near] * 9 + [far]), usual_range([near, far])) == (0, 2)


def test_figures_worked_out_by_hand():
    one = listed("P F F", "F", "L", "F", labels=[(0, 1, "r"), (0, 3, "r"), (0, 5, "r")])
    pairs = pairs_of([one], Schema.of([one], ()), 1)
    related = np.array([{1: 0.9, 2: 0.6, 3: 0.4}[tail] for tail in pairs.tail])
    found = Outcomes.of(pairs, np.c_[1 - related, related], [NA, "r"])
    assert msgspec.structs.astuple(found.score(0.5, 1)) == (1, 2, 3)
    assert (found.score(0.3, 1).f1, found.score(0.3, 0).f1) == (4 / 6, 2 / 5)
    assert (found.recall_in_range(0.5, 0), found.recall_in_range(0.5, 1)) == (1, 0.5)
    assert [tuple(row.values()) for row in found.by_distance(0.3, 1)] == [
        (0, 1, 1, 1),
        (1, 1, 1, 0),
        (3, 1, 0, 0),
    ]
    assert sorted(mistake.kind for mistake in found.mistakes(0.3, 1)) == ["missed", "spurious"]


def test_between_entities_any_two_of_their_mentions_count():
    one = listed("P1 F2", "P1 F2", labels=[(0, 1, "r")])
    pairs = pairs_of([one], Schema.of([one], ()), 0)
    scores = np.array([[1, 0], [0, 1]], float)
    assert [
        Outcomes.of(pairs, scores, [NA, "r"], by_entity=way).score(0.5, 0).f1 for way in (False, True)
    ] == [0, 1]


@given(st.lists(st.tuples(st.booleans(), st.floats(0, 1)), min_size=1, max_size=25))
def test_figures_are_those_of_scikit_learn(judged):
    true, scores = map(np.array, zip((True, 0.7), *judged, strict=True))
    one = listed("P " + "F " * len(true), labels=[(0, at + 1, "r") for at in np.flatnonzero(true).tolist()])
    ours = Outcomes.of(pairs_of([one], Schema.of([one], ()), 0), np.c_[1 - scores, scores], [NA, "r"]).score(
        0.5, 0
    )
    theirs = precision_recall_fscore_support(true, scores >= 0.5, average="binary")
    assert (ours.precision, ours.recall, ours.f1) == pytest.approx(theirs[:3])


def test_one_member_is_enough_for_the_vote_any():
    each = [np.array([[0.9, 0.1]]), np.array([[0.1, 0.9]]), np.array([[0.8, 0.2]])]
    assert (voted(each, "any")[0, 1], voted(each, "mean")[0, 1]) == pytest.approx((0.9, 0.4))


def settings_for(name, encoder, **changes):
    entry = models.MODELS[name]
    quick = {"encoder": encoder, "epochs": 12, "batch_size": 8, "learning_rate": 0.004, "word_dropout": 0.05}
    quick |= {"hidden_size": 24, "subtree_size": 8, "cell": "lstm", "dropout": 0.1}
    return entry.settings(
        **{key: quick[key] for key in entry.settings.__struct_fields__ if key in quick} | changes
    )


@pytest.mark.parametrize("name", PAIR_MODELS)
def test_it_learns_a_relation_two_sentences_apart_and_is_the_same_when_loaded(name, tiny_encoder, tmp_path):
    model = models.train(name, passages(90), settings=settings_for(name, tiny_encoder, threshold=0.5))
    test = passages(30, seed=1)
    assert model.settings.sentence_range == 2
    assert model.outcomes(test).score(0.5, 2).f1 > 0.9
    model.save(tmp_path)
    unlabelled = [replace(one, labels=(), complete=False) for one in test]
    loaded = models.load(tmp_path)
    np.testing.assert_allclose(loaded.score(unlabelled)[1], model.score(test)[1], atol=0.02)
    far = next(one for one in test if one.labels and len(one.sentences) == 3)
    [found], [nothing] = loaded.extract([far]), loaded.extract([replace(far, mentions=(), labels=())])
    assert [(x.head, x.tail, x.relation) for x in found.labels] == [
        (*(m.span for m in far.mentions), "founded")
    ]
    assert found.label_support == pytest.approx([loaded.probability(far, far.labels[0])])
    assert nothing.labels == []


def test_an_entailment_model_is_tuned_saved_and_heard_within_a_sentence(
    entailment_model, monkeypatch, tmp_path
):
    monkeypatch.setattr(entailment, "models_for", lambda texts: (entailment_model,))
    test, scores = passages(18, seed=1), {}
    for weight in (0, 0.5):
        settings = models.MODELS["svm"].settings(entailment=weight, penalty=300)
        model = models.train("svm", passages(30), settings=settings)
        pairs, scores[weight] = model.score(test)
    model.save(tmp_path)

    rise = (scores[0.5] - scores[0])[:, model.schema.names.index("founded")]
    stated = np.array([" founded " in test[number].text for number in pairs.document])
    assert not rise[pairs.distance > 0].any()
    assert rise[stated & (pairs.distance == 0)].min() > 0 > rise[~stated & (pairs.distance == 0)].min()
    claim = [("Ada founded Acme.", "Ada founded Acme."), ("Ada sued Acme.", "Ada founded Acme.")]
    loaded, untuned = models.load(tmp_path), load_model(entailment_model)
    assert loaded.entailer.ask(claim) == pytest.approx(model.entailer.ask(claim), abs=1e-3)
    assert loaded.entailer.ask(claim) != pytest.approx(untuned.ask(claim), abs=0.02)
    np.testing.assert_allclose(loaded.score(test)[1], scores[0.5], atol=1e-3)


def test_a_seed_gives_the_same_model(tiny_encoder):
    def scores(seed):
        settings = settings_for("idepnn-adp", tiny_encoder, epochs=1, seed=seed)
        return (
            models.train("idepnn-adp", passages(20), settings=settings).score(passages(5, seed=1))[1].tolist()
        )

    assert scores(0) == scores(0) != scores(1)


def test_drawing_fewer_unrelated_pairs_leaves_the_probabilities_where_they_were():
    every = passages(900)
    # The label has nothing to do with the text, and one pair in ten has it.
    documents = [replace(one, labels=(Label(0, 1, "r"),) * (at % 10 == 0)) for at, one in enumerate(every)]
    settings = models.MODELS["svm"].settings(negatives=1, penalty=30)
    model = models.train("svm", documents, settings=settings)
    assert model.schema.shares == pytest.approx([1 / 9] * 3)
    assert model.score(every)[1][:, 1].mean() == pytest.approx(0.1, abs=0.03)


def test_dev_documents_choose_the_threshold():
    model = models.train("svm", passages(60), dev=passages(260, seed=1))
    assert model.outcomes(passages(60, seed=2)).score(model.threshold, 2).f1 == 1
    assert model.threshold != models.train("svm", passages(60)).threshold


def test_what_cannot_be_learnt_is_refused_with_its_cause():
    far = [one for one in passages(30) if len(one.sentences) > 1]
    for documents, reach, cause in (
        ([replace(one, labels=()) for one in far], 2, "no relations"),
        (far, 0, "sentence range of 0"),
        ([replace(one, complete=False) for one in far], 2, "Mark documents complete"),
    ):
        with pytest.raises(InputError, match=cause):
            models.train("svm", documents, settings=models.MODELS["svm"].settings(sentence_range=reach))
