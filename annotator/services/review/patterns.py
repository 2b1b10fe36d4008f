"""Labels grouped by their relation and the wording between their mentions."""

from dataclasses import dataclass

import numpy as np

from annotator.models import Project, Relation, Verdict
from annotator.models.labels import REJECTED
from annotator.services.review.cards import Deck
from annotator.services.review.queue import Filters
from annotator.services.review.sentences import Sentence

ORDERS = {"size": "Most unreviewed labels", "suspect": "Most wrong labels expected"}
EXAMPLES = 2


@dataclass
class Pattern:
    relation: Relation
    size: int
    unreviewed: int
    confirmed: int
    rejected: int
    # The mean over its unreviewed labels.
    p_wrong: float | None
    examples: list[Sentence]

    @property
    def wording(self) -> str:
        return self.examples[0].pattern


def largest(
    project: Project, *, relation: int | None = None, order: str = "size", offset: int = 0, limit: int = 30
) -> list[Pattern]:
    """Those of two labels or more. They come from the flags, so there are none before those."""
    deck = Deck(project, Filters())
    index, flags = deck.queue.index, deck.queue.scores
    numbers = flags.column("pattern", index.label)
    known = (numbers >= 0) & ((index.relation == relation) if relation else True)
    known[known] = (flags.pattern_sizes > 1)[numbers[known].astype(np.int32)]
    labels, group = index.label[known], numbers[known].astype(np.int32)
    is_open = ~deck.queue.reviewed()[known]
    size, unreviewed, confirmed, rejected, wrong = (
        np.bincount(group, weights)
        for weights in (
            None,
            is_open,
            deck.queue.reviewed((Verdict.Kind.RIGHT,))[known],
            deck.queue.reviewed(REJECTED)[known],
            is_open * flags.column("p_wrong", index.label)[known],
        )
    )
    listed, worth = np.flatnonzero(size > 1), wrong if order == "suspect" else unreviewed
    chosen = listed[np.lexsort((-size[listed], -worth[listed]))][offset:][: limit or None].tolist()
    shown = np.flatnonzero(np.isin(group, chosen))
    shown = shown[np.argsort(~is_open[shown], kind="stable")]
    examples = [labels[shown[group[shown] == number][:EXAMPLES]].tolist() for number in chosen]
    sentences = {row.pk: row for row in deck.sentences([pk for ids in examples for pk in ids])}
    return [
        Pattern(
            sentences[ids[0]].relation,
            int(size[number]),
            int(unreviewed[number]),
            int(confirmed[number]),
            int(rejected[number]),
            float(wrong[number] / unreviewed[number]) if unreviewed[number] else None,
            [sentences[pk] for pk in ids],
        )
        for number, ids in zip(chosen, examples, strict=True)
    ]
