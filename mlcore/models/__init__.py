"""The registry of models. Torch is imported only once a model is trained or loaded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from mlcore.data import Row
from mlcore.errors import InputError
from mlcore.models.settings import BagSettings
from mlcore.progress import SILENT, Progress

if TYPE_CHECKING:
    from mlcore.models.bag_model import BagModel
    from mlcore.models.network import BagNetwork


@dataclass(frozen=True, slots=True)
class ModelEntry:
    title: str
    settings: type[BagSettings]
    network: str  # "module:function", which puts the model together from parts

    def build(self, settings: BagSettings, *, n_words: int, n_relations: int) -> BagNetwork:
        return resolve_name(self.network)(settings, n_words=n_words, n_relations=n_relations)


MODELS: dict[str, ModelEntry] = {
    "pcnn-att": ModelEntry("PCNN with selective attention", BagSettings, "mlcore.models.network:pcnn_att"),
}


def entry(name: str) -> ModelEntry:
    if name not in MODELS:
        raise InputError(f"There is no model called {name!r}. Choose from: {', '.join(MODELS)}.")
    return MODELS[name]


def train(
    name: str,
    rows: Sequence[Row],
    *,
    dev: Sequence[Row] = (),
    settings: BagSettings | None = None,
    progress: Progress = SILENT,
) -> BagModel:
    """Train on `rows` and stop early on `dev`. If that holds no fact, pairs of `rows` may be held out."""
    settings = settings or entry(name).settings()
    progress.step("Loading PyTorch")
    from mlcore.models.training import train_bag_model

    return train_bag_model(name, rows, dev, settings, progress)


def load(folder: Path | str) -> BagModel:
    """Read what `BagModel.save` wrote."""
    from mlcore.models.bag_model import BagModel

    return BagModel.load(folder)
