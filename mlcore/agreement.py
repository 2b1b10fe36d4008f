"""How far reviewers agree, beyond what chance would give."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

Answers = Mapping[str, str]  # on one item, by reviewer


def alpha(items: Sequence[Answers]) -> float | None:
    """Krippendorff's, for nominal answers. It is undefined if all that can be compared are the same."""
    from nltk.metrics.agreement import AnnotationTask

    answers = [
        (who, at, answer) for at, item in enumerate(items) if len(item) > 1 for who, answer in item.items()
    ]
    return AnnotationTask(answers).alpha() if len({answer for *_, answer in answers}) > 1 else None


def pairs(items: Sequence[Answers]) -> list[dict[str, Any]]:
    """Cohen's κ for each two reviewers, over the items that both answered."""
    from sklearn.metrics import cohen_kappa_score

    both = defaultdict(list)
    for item in items:
        for first, second in combinations(sorted(item), 2):
            both[first, second].append((item[first], item[second]))
    return [
        {
            "reviewers": list(reviewers),
            "labels": len(answers),
            "same": sum(a == b for a, b in answers) / len(answers),
            "kappa": float(cohen_kappa_score(*zip(*answers, strict=True)))
            if len(set().union(*answers)) > 1
            else None,
        }
        for reviewers, answers in sorted(both.items())
    ]
