"""Checking annotations with models that have not seen them."""

from collections.abc import Sequence

from msgspec import Struct

from mlcore import models
from mlcore.data import Document, Relation, pair_fraction
from mlcore.extraction import Extraction
from mlcore.progress import SILENT, Part, Progress

FOLDS = 3


def cross_check(
    name: str,
    documents: Sequence[Document],
    teaches: Sequence[bool],
    relations: Sequence[Relation],
    settings: Struct,
    progress: Progress = SILENT,
) -> list[Extraction]:
    """Each document as read by a model that learnt from the other folds. Identical texts share a fold."""
    folds = [int(FOLDS * pair_fraction(document.text, "", purpose="cross-check")) for document in documents]
    found: dict[int, Extraction] = {}
    for fold in sorted(set(folds)):
        stage = f"Fold {fold + 1} of {FOLDS}"
        seen = [one for one, own, used in zip(documents, folds, teaches, strict=True) if used and own != fold]
        model = models.train(
            name,
            seen,
            relations=relations,
            settings=settings,
            progress=Part(progress, stage, fold, 0.95, FOLDS),
        )
        unseen = [at for at, own in enumerate(folds) if own == fold]
        found.update(
            zip(
                unseen,
                model.extract(
                    [documents[at] for at in unseen], Part(progress, stage, fold + 0.95, 0.05, FOLDS)
                ),
                strict=True,
            )
        )
    return [found[at] for at in range(len(documents))]
