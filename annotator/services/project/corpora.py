"""Deleting a corpus, and taking that back."""

from collections import Counter
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.lookups import Exact

from annotator.models import (
    Amendment,
    AuditItem,
    Completion,
    Corpus,
    Deletion,
    Document,
    Job,
    Label,
    Mention,
    Mistake,
    Project,
    Reading,
    Recurrence,
    Verdict,
)
from annotator.models.labels import SUPPLIED, judged
from annotator.services.project import stats
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import catalogue, decisions, mentions, tables
from annotator.services.store.drafts import open_draft
from mlcore.errors import InputError


def listed(project: Project) -> list[dict[str, Any]]:
    sizes = Counter(stats.totals(project).by_corpus)
    sizes.update(
        dict(
            Recurrence.objects.of(project)
            .filter(document__removed=None)
            .values_list("corpus")
            .annotate(Count("pk"))
        )
    )
    kept = [
        {"id": one.pk, "name": one.name, "documents": sizes[one.pk], "deleted_at": None}
        for one in Corpus.objects.of(project).filter(pk__in=sizes).order_by("pk")
    ]
    return kept + [
        {"id": one.corpus_id, "name": one.corpus.name, "documents": 0, "deleted_at": one.change.created_at}
        for one in revocable().filter(change__project=project).select_related("corpus", "change")
    ]


def revocable() -> QuerySet[Deletion]:
    return Deletion.objects.filter(ended=None, is_final=False).order_by("pk")


def find(project: Project, name: str, *, deleted: bool = False) -> int:
    """The latest of that name."""
    known = {one["name"]: one["id"] for one in listed(project) if bool(one["deleted_at"]) == deleted}
    if name not in known:
        others = ", ".join(list(known)[:20]) or "none"
        raise InputError(f"There is no {'deleted ' * deleted}corpus “{name}”. There are: {others}.")
    return known[name]


def _kept(project: Project, pk: int) -> Corpus:
    if corpus := Corpus.objects.of(project).filter(pk=pk).first():
        return corpus
    raise InputError("There is no such corpus, or it has been deleted.")


def _deletion(project: Project, pk: int) -> Deletion:
    if deletion := revocable().filter(change__project=project, corpus=pk).first():
        return deletion
    raise InputError("That corpus is not deleted, or its deletion can no longer be taken back.")


def _in_others(project: Project, corpus: int) -> QuerySet[Recurrence]:
    return Recurrence.objects.of(project).filter(
        document__corpus=corpus, document__removed=None, corpus__removed=None
    )


def contents(project: Project, pk: int) -> dict[str, Any]:
    """What would go. Documents that another corpus has too stay whole."""
    corpus, totals, shared = (
        _kept(project, pk),
        stats.totals(project),
        _in_others(project, pk).values("document"),
    )
    staying = shared.distinct().count()
    own = Q(document__corpus=corpus) & ~Q(document__in=shared)
    decided = judged(project).filter(own)
    return {
        "name": corpus.name,
        "documents": totals.by_corpus.get(pk, 0) - staying,
        "labels": totals.labels_by_corpus.get(pk, 0)
        - Label.objects.visible(project).filter(document__in=shared).filter(SUPPLIED).count()
        + decided.filter(origin=Label.Origin.HUMAN).count(),
        "judged_labels": decided.count(),
        "staying": staying,
    }


def plan_deletion(project: Project, pk: int, *, author: str) -> Job:
    return jobs.plan(project, "delete", f"Delete {_kept(project, pk)}", author=author, corpus=pk)


def plan_undeletion(project: Project, pk: int, *, author: str) -> Job:
    return jobs.plan(
        project, "undelete", f"Bring back {_deletion(project, pk).corpus}", author=author, corpus=pk
    )


def delete(work: Work, *, corpus: int) -> None:
    with open_draft(work) as draft:
        gone, done = contents(work.project, corpus), 0
        shared = list(_in_others(work.project, corpus).values_list("document", "corpus", "pk"))
        documents = Document.objects.filter(project=work.project, corpus=corpus, removed=None)
        documents = documents.exclude(pk__in=_in_others(work.project, corpus).values("document"))
        for page in tables.pages(documents):
            work.step("Deleting", done := done + len(page), gone["documents"])
            for piece in draft.pieces([pk for (pk,) in page]):
                with draft.batch():
                    draft.remove_documents(piece)
        with draft.publishing():
            # Those that reviewers added meanwhile.
            late = Label.objects.filter(project=work.project, verdict__isnull=False, removed=None)
            late.filter(document__removed=draft.change).update(removed=draft.change)
            heirs = {document: (other, pk) for document, other, pk in shared}
            tables.update(
                Document, ["corpus_id"], [(other, document) for document, (other, _) in heirs.items()]
            )
            tables.update(Recurrence, ["corpus_id"], [(corpus, pk) for _, pk in heirs.values()])
            draft.remove(Corpus, [corpus])
            Deletion.objects.create(corpus_id=corpus, change=draft.change)
            work.finish(deleted=gone)


def undelete(work: Work, *, corpus: int) -> None:
    project = work.project
    with open_draft(work) as draft:
        deletion = _deletion(project, corpus)
        own = {"project": project, "removed": deletion.change}
        same = {name: OuterRef(name) for name in ("digest", "name", "tokens", "raw")}
        twins = Document.objects.filter(project=project, removed=None, **same).filter(
            Q(split=OuterRef("split")) | Q(split="") | Q(Exact(OuterRef("split"), ""))
        )
        if Document.objects.filter(Exists(twins), **own).exists():
            raise InputError("Some of its texts have been imported again. Delete that corpus first.")
        if Label.objects.filter(relation__removed__isnull=False, **own).exists():
            raise InputError(
                "Its relations have been merged or inverted since. Import its file again instead."
            )
        with draft.publishing():
            candidates = set(
                Label.objects.filter(verdict__isnull=False, **own).values_list("candidate", flat=True)
            )
            if Corpus.objects.of(project).filter(name=deletion.corpus.name).exists():
                Corpus.objects.filter(pk=corpus).update(name=f"{deletion.corpus.name} ({corpus})")
            counts = [
                model.objects.filter(**own).update(removed=None)
                for model in (Document, Label, Mention, Corpus)
            ]
            # Decisions may have been undone meanwhile.
            decisions.settle(project, draft.change, candidates)
            mentions.settle(project, draft.change)
            deletion.ended = draft.change
            deletion.save()
            work.finish(added={"documents": counts[0], "labels": counts[1]})


def with_history(project: Project) -> Q:
    """The documents that people's decisions or comments refer to."""
    of_labels = (
        Verdict.objects.filter(project=project),
        AuditItem.objects.filter(audit__project=project),
        project.comments,
    )
    found: list[Any] = [rows.values("label__document") for rows in of_labels]
    found += (model.objects.filter(project=project).values("document") for model in (Amendment, Completion))
    return Q(*(Q(pk__in=documents) for documents in found), _connector=Q.OR)


def erase(deletion: Deletion) -> None:
    """The documents with a history stay out of sight, since their verdicts hold for identical text."""
    project = deletion.change.project
    Deletion.objects.filter(pk=deletion.pk).update(is_final=True)
    for page in tables.pages(
        Document.objects.filter(project=project, removed=deletion.change).exclude(with_history(project))
    ):
        documents = tables.among([pk for (pk,) in page])
        for model in (Label, Mention, Reading, Mistake, Recurrence):
            model.objects.filter(document__in=documents).delete()
        Document.objects.filter(pk__in=documents).delete()
    catalogue.forget_until(project, deletion.change.position or 0)
    Deletion.objects.filter(pk=deletion.pk).update(is_erased=True)
