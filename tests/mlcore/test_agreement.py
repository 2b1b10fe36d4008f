import pytest

from mlcore import agreement


def test_alpha_of_krippendorffs_example_with_missing_answers():
    """From “Computing Krippendorff's Alpha-Reliability” (2011), example C."""
    rows = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}
    items = [{who: row[at] for who, row in rows.items() if row[at] != "."} for at in range(12)]
    assert agreement.alpha(items) == pytest.approx(0.743, abs=0.001)


def test_one_answer_throughout_has_no_figure():
    items = [{"a": "right", "b": "right"}] * 3
    assert agreement.alpha(items) is None
    assert agreement.pairs(items) == [{"reviewers": ["a", "b"], "labels": 3, "same": 1, "kappa": None}]
