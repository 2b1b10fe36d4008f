"""A second opinion on pairs within a sentence, from the model that reads claims for the flags."""

import numpy as np

from mlcore.flags.entailment import load_model
from mlcore.flags.questions import models_for, question
from mlcore.flags.wordings import wording_from_name
from mlcore.pairs.candidates import Pairs, Schema, as_rows
from mlcore.progress import Progress

_WORTH_ASKING = 0.02
_SAMPLE = 300


class Reader:
    def __init__(self, schema: Schema) -> None:
        self.model = load_model(schema.entailer)
        self.wordings = [one.wording or wording_from_name(one.name) for one in schema.relations]

    def odds(self, pairs: Pairs, cells: np.ndarray, progress: Progress) -> np.ndarray:
        """Each cell is the place of a pair and of a relation."""
        rows = as_rows(pairs[cells[:, 0]])
        asked = [question(row, self.wordings[at]) for row, at in zip(rows, cells[:, 1], strict=True)]
        return (
            self.model.ask(asked, lambda: progress.step("Asking the entailment model"))
            if asked
            else np.zeros(0)
        )

    def usual_odds(self, pairs: Pairs, progress: Progress) -> float:
        cells = np.argwhere(pairs.allowed[:, 1:] & (pairs.distance == 0)[:, None])
        sample = np.random.default_rng(0).permutation(cells)[:_SAMPLE]
        return float(self.odds(pairs, sample, progress).mean()) if len(sample) else 0

    def shift(
        self, pairs: Pairs, scores: np.ndarray, usual: float, weight: float, progress: Progress
    ) -> None:
        """Add to the log odds of `scores` how much likelier than usual it finds each claim."""
        related = scores[:, 1:]
        asked = (related > _WORTH_ASKING) & (pairs.distance == 0)[:, None]
        gain = np.exp(weight * (self.odds(pairs, np.argwhere(asked), progress) - usual))
        related[asked] = related[asked] * gain / (related[asked] * gain + 1 - related[asked])


def model_for(pairs: Pairs) -> str:
    return models_for([one.text[:500] for one in pairs.documents[:200]])[-1]
