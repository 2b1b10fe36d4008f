"""The dependency path between a label's mentions, worked out while someone waits."""

from django.db import transaction
from msgspec.structs import replace

from annotator.models import Job, Label, Project, Snapshot
from annotator.services.imports import parses
from annotator.services.modelling import runs
from annotator.services.modelling.loaded_runs import LoadedSpanRun
from annotator.services.review.review_file import LabelIds
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import document_views, snapshots
from mlcore import data, sentences
from mlcore.errors import InputError
from mlcore.parses.tree import Tree

KIND = "path"
PARSED_AT_ONCE = 50_000  # characters


def plan(project: Project, label: int, *, author: str) -> Job:
    if not Label.objects.visible(project).filter(project=project, pk=label).exists():
        raise InputError("This label is no longer in the project.")
    return jobs.plan(project, KIND, "Trace a dependency path", author=author, label=label)


def plan_by_id(project: Project, id: str, *, author: str) -> Job:
    return plan(project, LabelIds(project, [id])[id], author=author)


def trace(work: Work, *, label: int) -> None:
    """Offsets count in the passage that it returns."""
    project, snapshot = work.project, snapshots.now(work.project)
    document, claim = document_views.with_label(snapshot, Label.objects.get(pk=label))
    if len(document.text) > PARSED_AT_ONCE and parses.recall(project, [document], project.parser):
        raise InputError("This document is too long to parse while you wait. Parse it under Data, Sentences.")
    parses.attach(project, [document], project.parser, work)
    assert document.parse
    tree, ends = Tree(document.parse), [document.mentions[at] for at in (claim.head, claim.tail)]
    path, words = tree.path(*(tree.anchor(tree.words_of(one)) for one in ends)), document.parse.words
    start, end, distance = sentences.passage(sentences.of(document), ends[0].span, ends[1].span)
    start, end = min(start, words[min(path)][0]), max(end, words[max(path)][1])
    found = {
        "text": document.text[start:end],
        "sentences_apart": distance,
        "head": [(a - start, b - start) for a, b in ends[0].parts],
        "tail": [(a - start, b - start) for a, b in ends[1].parts],
        "words": [
            {"span": (words[at][0] - start, words[at][1] - start), "tag": document.parse.tags[at]}
            for at in path
        ],
        "edges": [
            {"head": path.index(head), "dependant": path.index(dependant), "label": name}
            for head, dependant, name in tree.edges(path)
        ],
    }
    opinion = _opinion(work, snapshot, document, claim)
    with transaction.atomic():
        work.finish(**found, **opinion)
    jobs.forget_old(project, KIND)


def _opinion(work: Work, snapshot: Snapshot, document: data.Document, claim: data.Label) -> dict[str, object]:
    """The active pair model's."""
    if (run := work.project.runs.active("pair")) is None or len(document.text) > PARSED_AT_ONCE:
        return {}
    loaded, document = (
        LoadedSpanRun(run, snapshot, runs.kept_loaded(run.folder)),
        replace(document, parse=None),
    )
    parses.for_model(work.project, [document], loaded.model.settings, work)
    as_trained = [
        data.Label(claim.tail, claim.head, old) if inverted else replace(claim, relation=old)
        for old, (relation, inverted) in loaded.now.items()
        if relation.name == claim.relation
    ]
    known = [value for one in as_trained if (value := loaded.model.probability(document, one)) is not None]
    return {"run": run.pk, "model": run.model, "probability": max(known, default=None)}
