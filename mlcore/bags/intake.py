"""Before training: checking the rows, finding some to stop early on, and filtering the rest."""

from collections.abc import Sequence

from mlcore.bags.lessons import Labels
from mlcore.bags.settings import BagSettings
from mlcore.candidates import Candidates
from mlcore.data import NA, Row, pair_fraction
from mlcore.errors import InputError
from mlcore.metrics import facts_of
from mlcore.progress import Progress

_HELD_OUT_SHARE = 0.1
_HELD_OUT_ROWS = 30_000
_HELD_OUT_FACTS = 100  # with fewer, the choice of epoch is noise and the rows are better spent on training


def relations_of(rows: Sequence[Row]) -> list[str]:
    relations = sorted({row.relation for row in rows})
    if not relations:
        raise InputError("There are no labels to train on. Import or align some data first.")
    if relations == [NA]:
        raise InputError("Every training label is NA. Add labels that have a relation, or more triples.")
    if len(relations) == 1:
        raise InputError(
            f"Every training label is {relations[0]}, so there is nothing to tell it from. "
            "Add NA labels or another relation, or reject some wrong labels."
        )
    return relations


def with_dev(
    rows: Sequence[Row], given: Sequence[Row], progress: Progress
) -> tuple[Sequence[Row], Sequence[Row]]:
    """If the `given` dev rows hold no fact, split some off by unordered pair, if there are enough."""
    if facts_of(given):
        return rows, given
    share = min(_HELD_OUT_SHARE, _HELD_OUT_ROWS / len(rows))
    kept: list[Row] = []
    dev: list[Row] = []
    for done, row in enumerate(rows):
        if done % 20_000 == 0:
            progress.step("Holding out dev pairs", done, len(rows))
        (dev if pair_fraction(*row.pair, purpose="early stopping") < share else kept).append(row)
    if len(facts_of(dev)) < _HELD_OUT_FACTS:
        progress.log("There are too few facts to hold some out, so training will not stop early.")
        return rows, ()
    progress.log(f"No dev facts were given, so {len(dev):,} of {len(rows):,} labels are held out by pair.")
    return kept, dev


def filtered(
    rows: Sequence[Row], settings: BagSettings, progress: Progress
) -> tuple[Sequence[Row], list[Row]]:
    """The rows that the settings' filter keeps, and those that it drops, the least typical first."""
    if settings.filter == "none":
        return rows, []
    from mlcore.ranking.rankers import dropped  # It loads scikit-learn.

    vectors = getattr(settings, "vectors", "")
    places = dropped(
        rows, settings.filter, settings.keep, seed=settings.seed, vectors=vectors, progress=progress
    ).tolist()
    progress.log(f"The filter {settings.filter} drops {len(places):,} of {len(rows):,} training labels.")
    gone = set(places)
    return [row for at, row in enumerate(rows) if at not in gone], [rows[at] for at in places]


def account(candidates: Candidates, labels: Labels) -> str:
    return (
        f"Training on {len(candidates.rows):,} sentences of {len(candidates.pairs):,} pairs, with "
        f"{labels.given.shape[1]:,} relations. {labels.confirmed.nnz:,} labels are confirmed, and "
        f"{labels.rejected.nnz:,} rejected ones are taught as negatives."
    )
