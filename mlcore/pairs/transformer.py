"""The transformer with entity markers, reading the passage from one mention to the other."""

from pathlib import Path

import numpy as np
from msgspec.structs import asdict, replace

from mlcore import models
from mlcore.bags.settings import TransformerSettings
from mlcore.bags.transformer import Transformer
from mlcore.models.checkpoint import Checkpoint
from mlcore.pairs.candidates import Pairs, as_rows
from mlcore.pairs.model import DevScore, PairModel
from mlcore.pairs.settings import PairTransformerSettings
from mlcore.progress import Progress

_READER = "reader"


class PairTransformer(PairModel):
    """Each pair is a bag of its own."""

    settings: PairTransformerSettings
    reader: Transformer

    def _fit(
        self,
        pairs: Pairs,
        targets: np.ndarray,
        dev_score: DevScore | None,
        checkpoint: Checkpoint,
        progress: Progress,
    ) -> None:
        chosen = self.drawn(pairs, targets, np.random.default_rng(self.settings.seed))
        rows, names = as_rows(pairs[chosen]), self.schema.names
        labelled = [replace(rows[at], relation=names[column]) for at, column in np.argwhere(targets[chosen])]
        shared = {
            name: value
            for name, value in asdict(self.settings).items()
            if name in TransformerSettings.__struct_fields__
        }
        self.reader = Transformer("transformer", TransformerSettings(**shared, aggregation="max"), names)
        self.reader.learn(labelled, (), checkpoint, progress)
        self.settings = replace(self.settings, encoder=self.reader.settings.encoder)

    def _probabilities(self, pairs: Pairs, progress: Progress) -> np.ndarray:
        return self.reader.predict(as_rows(pairs), progress).scores

    def _save(self, folder: Path) -> None:
        self.reader.save(folder / _READER)

    def _load(self, folder: Path) -> None:
        self.reader = models.load(folder / _READER, precision=self.settings.precision)
