"""The registry of models. Torch is imported only once a model is trained or loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any, Literal
from zipfile import ZipFile, is_zipfile

from msgspec import Struct

from mlcore.bags import designs
from mlcore.bags.settings import TRANSFORMER_PRESETS, FeatureSettings, TransformerSettings, WordSettings
from mlcore.data import Document, Relation, Row
from mlcore.errors import InputError
from mlcore.models.checkpoint import Checkpoint
from mlcore.models.saved import opened
from mlcore.pairs import settings as pairs
from mlcore.progress import SILENT, Progress
from mlcore.spert.settings import PRESETS, SpertSettings

KINDS = ("bag", "span", "pair")


@dataclass(frozen=True, slots=True)
class ModelEntry:
    """A bag model learns from rows, and the others from documents. Only a span model finds mentions."""

    title: str
    family: str
    settings: type[Struct]
    trainer: str  # "module:function"
    loader: str
    kind: Literal["bag", "span", "pair"] = "bag"
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    unused_settings: frozenset[str] = frozenset()


def _of_class(path: str) -> tuple[str, str]:
    return f"mlcore.bags.{path}.train", f"mlcore.bags.{path}.load"


def _on_words(family: str, listed: Mapping[str, designs.Design]) -> dict[str, ModelEntry]:
    code = _of_class("word_model:WordModel")
    return {
        name: ModelEntry(design.title, family, WordSettings, *code, unused_settings=design.unused_settings)
        for name, design in listed.items()
    }


def _baseline(title: str, path: str, *unused: str) -> ModelEntry:
    code = _of_class(f"baselines.{path}")
    return ModelEntry(
        title, "Feature baselines", FeatureSettings, *code, unused_settings=frozenset({"hide_names", *unused})
    )


def _of_pairs(title: str, settings: type[Struct], path: str, *unused: str, **more: Any) -> ModelEntry:
    code = f"mlcore.pairs.{path}.train", f"mlcore.pairs.{path}.load"
    family = "Pairs of mentions, across sentences too"
    return ModelEntry(title, family, settings, *code, "pair", unused_settings=frozenset(unused), **more)


MODELS: dict[str, ModelEntry] = {
    "transformer": ModelEntry(
        "Transformer with entity markers",
        "Pretrained encoders",
        TransformerSettings,
        *_of_class("transformer:Transformer"),
        presets=TRANSFORMER_PRESETS,
    ),
    "spert": ModelEntry(
        "SpERT: mentions and relations",
        "Pretrained encoders",
        SpertSettings,
        "mlcore.spert.training:train_spert",
        "mlcore.spert.model:Spert.load",
        "span",
        PRESETS,
    ),
    "transformer-pairs": _of_pairs(
        "Transformer on pairs of mentions",
        pairs.PairTransformerSettings,
        "transformer:PairTransformer",
        presets=TRANSFORMER_PRESETS,
    ),
    "idepnn-ensemble": _of_pairs(
        "iDepNN's ensemble of the next four", pairs.EnsembleSettings, "ensemble:Ensemble"
    ),
    "idepnn-adp": _of_pairs(
        "iDepNN-ADP: the path with its subtrees", pairs.RecurrentSettings, "recurrent:Recurrent"
    ),
    "idepnn-sdp": _of_pairs(
        "iDepNN-SDP: the shortest dependency path",
        pairs.RecurrentSettings,
        "recurrent:Recurrent",
        "subtree_size",
    ),
    "i-birnn": _of_pairs(
        "i-biRNN: the running text", pairs.RecurrentSettings, "recurrent:Recurrent", "subtree_size"
    ),
    "svm": _of_pairs("SVM on words, tags and edges", pairs.SvmSettings, "svm:Svm"),
    **_on_words("CNN and PCNN", designs.LIN),
    **_on_words("EMSA-PCNN, its ablations and its rivals", designs.EMSA),
    "mintz": _baseline("Mintz: logistic regression on a whole bag", "mintz:Mintz"),
    "multir": _baseline("MultiR: a perceptron with hidden labels", "multir:MultiR", "penalty"),
    "miml": _baseline("MIML-RE: two layers, trained by EM", "miml:Miml"),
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
    checkpoints: Path | None = None,
    progress: Progress = SILENT,
) -> Any:
    """Gives a `BagModel`, a `Spert` or a `PairModel`. `relations` gives their types and symmetry.

    With a folder for `checkpoints`, the same call goes on where an interrupted one stopped. Delete the
    folder once the model is saved.
    """
    chosen = entry(name)
    settings = settings or chosen.settings()
    if not isinstance(settings, chosen.settings):
        raise InputError(f"{name} takes {chosen.settings.__name__}, not {type(settings).__name__}.")
    progress.step("Loading the model")
    checkpoint = Checkpoint(checkpoints, (name, settings, relations, len(dev), *dev, *examples))
    return resolve_name(chosen.trainer)(name, examples, dev, relations, settings, checkpoint, progress)


def load(path: Path | str, **settings: Any) -> Any:
    """Read the folder that a model's `save` wrote, or a zip of it. `settings` replaces saved ones."""
    if is_zipfile(path):
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder, ZipFile(path) as archive:
            archive.extractall(folder)
            return load(folder, **settings)
    with opened(Path(path)) as saved:
        saved.settings |= settings
        return resolve_name(entry(saved.model).loader)(Path(path), saved)
