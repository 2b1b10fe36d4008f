"""The figures of a model that reads documents, as an evaluation stores them, and its mistakes."""

from collections.abc import Iterable
from typing import Any

from annotator.services.imports import parses
from annotator.services.modelling.loaded_runs import LoadedSpanRun
from mlcore.data import NA, Document
from mlcore.extraction import Extraction
from mlcore.pairs.scoring import Outcomes, mostly_linked
from mlcore.progress import Progress
from mlcore.spert import scoring

TEST_RANGES = range(4)

Measured = tuple[dict[str, Any], Iterable[scoring.Mistake]]


def of_spans(model: LoadedSpanRun, documents: list[Document], progress: Progress) -> Measured:
    posed = list(map(model.posed, documents))
    predicted = list(map(Extraction.onto, model.extract(posed, progress), posed))
    found, given = scoring.evaluate(documents, predicted, _symmetric(model)), not documents[0].complete
    metrics = {
        "entity_f1": None if given else found.entity_f1,
        "relation_f1": found.relation_f1,
        "convention": "strict, micro" + ", between given mentions" * given,
        **{name: _table(getattr(found, name)) for name in ("entities", "strict", "boundaries")},
        "overlapping": _figures(found.overlapping),
    }
    return metrics, found.mistakes


def of_pairs(loaded: LoadedSpanRun, documents: list[Document], progress: Progress) -> Measured:
    model, by_entity = loaded.model, mostly_linked(documents)
    threshold, own = model.threshold, model.settings.sentence_range
    ranges = sorted({*TEST_RANGES, own})
    parses.for_model(loaded.run.project, documents, model.settings, progress)
    now = [loaded.now[name] for name in model.schema.names[1:]]
    pairs, scores = model.score(documents, progress, ranges[-1])
    found = Outcomes.of(
        pairs,
        scores,
        [NA, *(relation.name for relation, _ in now)],
        _symmetric(loaded),
        inverted={column for column, (_, inverted) in enumerate(now, 1) if inverted},
        by_entity=by_entity,
    )
    by_range = {
        reach: _figures(found.score(threshold, reach))
        | {"recall_in_range": found.recall_in_range(threshold, reach)}
        for reach in ranges
    }
    metrics = {
        "relation_f1": by_range[own]["f1"],
        "convention": f"between {'entities' if by_entity else 'mentions'}, micro, recall over all distances",
        "sentence_range": own,
        "threshold": threshold,
        **{name: value for name, value in by_range[own].items() if name != "f1"},
        "by_test_range": [{"range": reach, **figures} for reach, figures in by_range.items()],
        "by_distance": found.by_distance(threshold, own),
        "by_relation": {name: _figures(one) for name, one in found.by_relation(threshold, own).items()},
    }
    return metrics, found.mistakes(threshold, own)


def _symmetric(model: LoadedSpanRun) -> set[str]:
    return {name for name, relation in model.relations.items() if relation.symmetric}


def _figures(score: scoring.Score) -> dict[str, float]:
    return {
        name: getattr(score, name) for name in ("precision", "recall", "f1", "right", "predicted", "gold")
    }


def _table(scores: scoring.Scores) -> dict[str, Any]:
    return {
        "micro": _figures(scores.micro),
        "macro_f1": scores.macro_f1,
        "by_type": {name: _figures(score) for name, score in scores.by_type.items()},
        "by_length": {name: _figures(score) for name, score in scores.by_length.items()},
    }
