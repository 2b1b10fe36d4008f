"""How far reviewers agree, beyond what chance would give."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from mlcore.tokens import word_spans

Answers = Mapping[str, str]  # on one item, by reviewer
Marks = frozenset[tuple[str, bool]]  # the type of each mention on a word, and whether it starts there


def alpha(items: Sequence[Answers]) -> float | None:
    """Krippendorff's, for nominal answers. It is undefined if all that can be compared are the same."""
    from nltk.metrics.agreement import AnnotationTask

    answers = [
        (who, at, answer) for at, item in enumerate(items) if len(item) > 1 for who, answer in item.items()
    ]
    return AnnotationTask(answers).alpha() if len({answer for *_, answer in answers}) > 1 else None


def pairs(items: Sequence[Answers], unit: str = "labels") -> list[dict[str, Any]]:
    """Cohen's κ for each two reviewers, over the items that both answered."""
    from sklearn.metrics import cohen_kappa_score

    both = defaultdict(list)
    for item in items:
        for first, second in combinations(sorted(item), 2):
            both[first, second].append((item[first], item[second]))
    return [
        {
            "reviewers": list(reviewers),
            unit: len(answers),
            "same": sum(a == b for a, b in answers) / len(answers),
            "kappa": float(cohen_kappa_score(*zip(*answers, strict=True)))
            if len(set().union(*answers)) > 1
            else None,
        }
        for reviewers, answers in sorted(both.items())
    ]


def marks_by_word(text: str, marked: Mapping[str, Sequence[tuple[int, int, str]]]) -> list[dict[str, Marks]]:
    """`marked` has each reviewer's mentions, as start, end and type."""
    starts = word_spans(text, None, [mention[:2] for own in marked.values() for mention in own])[:, 0]
    words = [{who: Marks() for who in marked} for _ in starts]
    for who, own in marked.items():
        for start, end, kind in own:
            first, last = np.searchsorted(starts, [start, end])
            for at in range(first, last):
                words[at][who] |= {(kind, bool(at == first))}
    return words


def on_spans(words: Sequence[Mapping[str, Marks]]) -> dict[str, Any]:
    """Words are the items, since chance cannot be told from the spans that someone chose."""

    def answers(only: str | None) -> list[Answers]:
        return [
            {who: str(sorted(mark for mark in own if only in (None, mark[0]))) for who, own in word.items()}
            for word in words
        ]

    types = sorted({kind for word in words for own in word.values() for kind, _ in own})
    return {
        "words": len(words),
        "alpha": alpha(answers(None)),
        "types": [{"type": kind, "alpha": alpha(answers(kind))} for kind in types],
        "pairs": pairs(answers(None), "words"),
    }
