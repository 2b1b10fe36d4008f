"""Deciding every unreviewed label of a pattern or a search at once."""

from dataclasses import dataclass, replace
from itertools import chain
from uuid import UUID

import numpy as np
from xxhash import xxh3_64_hexdigest

from annotator.models import Change, Project
from annotator.services.flags.scores import LIKELY_WRONG
from annotator.services.review import verdicts
from annotator.services.review.cards import Deck
from annotator.services.review.queue import Filters
from annotator.services.review.sentences import Sentence
from annotator.services.store import changes
from mlcore.errors import InputError

MOST_LABELS = 50_000
SAMPLE = 20


@dataclass
class Preview:
    labels: list[int]
    likely_wrong: int
    # From the likeliest right to the likeliest wrong, so that exceptions show at either end.
    sample: list[Sentence]

    @property
    def digest(self) -> str:
        return xxh3_64_hexdigest(np.array(self.labels, np.int64).tobytes())


def preview(project: Project, filters: Filters) -> Preview:
    if not (filters.like or filters.search.strip() or filters.relation):
        raise InputError("Choose the labels by a pattern, a search or a relation.")
    status = "flagged" if filters.status == "flagged" else "unreviewed"
    deck = Deck(project, replace(filters, order="file", status=status, audit=None))
    labels = np.fromiter(chain.from_iterable(deck.queue.labels()), np.int64)
    p_wrong = deck.queue.scores.column("p_wrong", labels)
    spread = np.linspace(0, len(labels) - 1, min(len(labels), SAMPLE)).round().astype(int)
    sample = deck.sentences(labels[np.argsort(p_wrong, kind="stable")[spread]].tolist())
    return Preview(labels.tolist(), int((p_wrong > LIKELY_WRONG).sum()), sample)


def decide(
    project: Project,
    filters: Filters,
    *,
    digest: str,
    verdict: str,
    relation: str = "",
    author: str,
    token: UUID | None = None,
) -> Change:
    """`digest` is the preview's, so nothing is decided that was not counted there."""
    if earlier := changes.with_token(project, token):
        return earlier
    found = preview(project, filters)
    if not found.labels or found.digest != digest:
        raise InputError("These labels have changed since the preview. Look at them again.")
    if len(found.labels) > MOST_LABELS:
        raise InputError(
            f"One decision takes {MOST_LABELS:,} labels at most. Narrow it by relation or split."
        )
    judgements = [verdicts.Judgement(pk, verdict, relation) for pk in found.labels]
    return verdicts.record(project, judgements, author=author, token=token, bulk=True)
