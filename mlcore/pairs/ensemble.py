"""The SVM, i-biRNN and both iDepNNs together."""

from pathlib import Path

import msgspec
import numpy as np

from mlcore import models
from mlcore.models.checkpoint import Checkpoint
from mlcore.pairs.candidates import Pairs
from mlcore.pairs.model import DevScore, PairModel
from mlcore.pairs.recurrent import Recurrent
from mlcore.pairs.settings import EnsembleSettings
from mlcore.pairs.svm import Svm
from mlcore.progress import Part, Progress

MEMBERS: dict[str, type[Svm | Recurrent]] = {
    "svm": Svm,
    "i-birnn": Recurrent,
    "idepnn-sdp": Recurrent,
    "idepnn-adp": Recurrent,
}


class Ensemble(PairModel):
    settings: EnsembleSettings
    members: list[PairModel]

    @property
    def usual_threshold(self) -> float:
        return 0.5 if self.settings.vote == "any" else super().usual_threshold

    def _fit(
        self,
        pairs: Pairs,
        targets: np.ndarray,
        dev_score: DevScore | None,
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> None:
        self.members = []
        for at, (name, kind) in enumerate(MEMBERS.items()):
            settings = msgspec.convert(self.settings, models.MODELS[name].settings, from_attributes=True)
            self.members.append(kind(name, settings, self.schema))
            part = Part(progress, f"Training {name}", at, 1, len(MEMBERS))
            self.members[-1]._fit(pairs, targets, None, checkpoint, part)

    def _probabilities(self, pairs: Pairs, progress: Progress) -> np.ndarray:
        each = [
            member._probabilities(pairs, Part(progress, "", at, 1, len(MEMBERS)))
            for at, member in enumerate(self.members)
        ]
        return voted(each, self.settings.vote)

    def _save(self, folder: Path) -> None:
        for member in self.members:
            member.save(folder / member.name)

    def _load(self, folder: Path) -> None:
        self.members = [models.load(folder / name) for name in MEMBERS]


def voted(each: list[np.ndarray], vote: str) -> np.ndarray:
    if vote == "mean":
        return np.mean(each, axis=0)
    return np.column_stack([np.min(each, axis=0)[:, 0], np.max(each, axis=0)[:, 1:]])
