"""The registry of models. Torch is imported only once a model is trained or loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from msgspec import Struct

from mlcore.data import Document, Relation, Row
from mlcore.errors import InputError
from mlcore.models.saved import opened
from mlcore.models.settings import BagSettings
from mlcore.progress import SILENT, Progress
from mlcore.spert.settings import PRESETS, SpertSettings


@dataclass(frozen=True, slots=True)
class ModelEntry:
    """A bag model learns from rows, and a span model from documents."""

    title: str
    kind: Literal["bag", "span"]
    settings: type[Struct]
    trainer: str  # "module:function"
    loader: str
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


_BAG = "mlcore.models.training:train_bag_model", "mlcore.models.bag_model:BagModel.load"
_SPERT = "mlcore.spert.training:train_spert", "mlcore.spert.model:Spert.load"

MODELS: dict[str, ModelEntry] = {
    "pcnn-att": ModelEntry("PCNN with selective attention", "bag", BagSettings, *_BAG),
    "spert": ModelEntry("SpERT: mentions and relations", "span", SpertSettings, *_SPERT, PRESETS),
}


def entry(name: str) -> ModelEntry:
    if name not in MODELS:
        raise InputError(f"There is no model called {name!r}. Choose from: {', '.join(MODELS)}.")
    return MODELS[name]


def train(
    name: str,
    examples: Sequence[Row] | Sequence[Document],
    *,
    dev: Sequence[Row] | Sequence[Document] = (),
    relations: Sequence[Relation] = (),
    settings: Struct | None = None,
    progress: Progress = SILENT,
) -> Any:
    """Gives a `BagModel` or a `Spert`. `relations` says which are symmetric, and what types they allow."""
    chosen = entry(name)
    progress.step("Loading PyTorch")
    return resolve_name(chosen.trainer)(
        name, examples, dev, relations, settings or chosen.settings(), progress
    )


def load(folder: Path | str, **settings: Any) -> Any:
    """Read what a model's `save` wrote. `settings` replaces saved ones, such as `precision`."""
    with opened(Path(folder)) as saved:
        saved.settings |= settings
        return resolve_name(entry(saved.model).loader)(Path(folder), saved)
