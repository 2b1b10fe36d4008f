import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from mlcore.data import NA, Document, Label, Mention
from mlcore.spert.scoring import evaluate

TEXT = "a b c d e f g h"


def document(mentions, labels=(), complete=True):
    """A mention is (first word, last word, type)."""
    own = tuple(Mention(2 * first, 2 * last + 1, type=kind) for first, last, kind in mentions)
    return Document(TEXT, "", own, tuple(Label(*label) for label in labels), complete)


def test_the_conventions_on_a_worked_case():
    gold = document([(0, 0, "P"), (2, 2, "L"), (4, 4, "L")], [(0, 1, "in"), (0, 2, "in"), (1, 2, "near")])
    found = document([(0, 0, "P"), (2, 2, "L"), (4, 4, "P")], [(0, 1, "in"), (0, 1, "in"), (0, 2, "in")])

    scores = evaluate([gold], [found])

    assert scores.entity_f1 == pytest.approx(2 / 3)
    assert (scores.strict.micro.precision, scores.strict.micro.recall) == pytest.approx((1 / 2, 1 / 3))
    assert scores.boundaries.micro.f1 == pytest.approx(4 / 5)
    assert scores.strict.macro_f1 == pytest.approx((1 / 2 + 0) / 2)
    assert [score.gold for score in scores.strict.by_length.values()] == [3, 0, 0, 0]


def test_a_symmetric_relation_counts_once_in_either_direction():
    mentions = [(0, 0, "P"), (2, 2, "P")]
    gold, found = document(mentions, [(1, 0, "and")]), document(mentions, [(0, 1, "and")])

    assert evaluate([gold], [found], {"and"}).relation_f1 == 1
    assert evaluate([gold], [found]).relation_f1 == 0


@pytest.mark.parametrize(
    ("mentions", "labels", "kinds"),
    [
        ([(0, 0, "P"), (2, 3, "L")], [(0, 1, "in")], ["span", "span"]),
        ([(0, 0, "P"), (2, 2, "P")], [(0, 1, "in")], ["entity_type", "entity_type"]),
        ([(0, 0, "P"), (2, 2, "L")], [(0, 1, "of")], ["relation_type"]),
        ([(0, 0, "P"), (2, 2, "L")], [(1, 0, "in")], ["direction"]),
        ([(0, 0, "P"), (2, 2, "L")], [], ["missed"]),
        ([(0, 0, "P"), (2, 2, "L"), (5, 5, "L")], [(0, 1, "in"), (0, 2, "in")], ["spurious", "spurious"]),
    ],
)
def test_mistakes_are_sorted_into_kinds(mentions, labels, kinds):
    gold = document([(0, 0, "P"), (2, 2, "L")], [(0, 1, "in")])

    assert [mistake.kind for mistake in evaluate([gold], [document(mentions, labels)]).mistakes] == kinds


def test_an_incomplete_document_judges_only_its_labelled_pairs():
    mentions = [(0, 0, "P"), (2, 2, "L"), (4, 4, "L")]
    gold = document(mentions, [(0, 1, "in"), (0, 2, NA)], complete=False)

    micro = evaluate([gold], [document(mentions, [(0, 1, "in"), (0, 2, "in"), (1, 2, "in")])]).strict.micro

    assert (micro.right, micro.predicted, micro.gold) == (1, 2, 1)


TYPES = st.lists(st.sampled_from("-PL"), min_size=8, max_size=8)


@given(TYPES, TYPES)
def test_scores_agree_with_scikit_learn_and_every_difference_is_a_mistake(true, guessed):
    gold, found = (
        document([(at, at, kind) for at, kind in enumerate(row) if kind != "-"]) for row in (true, guessed)
    )

    scores = evaluate([gold], [found])

    if labels := sorted({*true, *guessed} - {"-"}):
        assert scores.entity_f1 == pytest.approx(f1_score(true, guessed, labels=labels, average="micro"))
        assert scores.entities.macro_f1 == pytest.approx(
            f1_score(true, guessed, labels=labels, average="macro")
        )
    assert len(scores.mistakes) == sum(a != b for a, b in zip(true, guessed, strict=True))
