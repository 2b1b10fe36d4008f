"""What a project needs next."""

from annotator.models import Audit, Document, Job, Project
from annotator.services.flags import cross_check
from annotator.services.project import stats
from annotator.services.review import audits

SHARE_WORTH_REVIEWING = 0.1
WORTH_TRAINING = 20  # complete documents that the active run has not seen


def _in_annotation(project: Project) -> str:
    run = project.runs.suggesting()
    new = (
        stats.completions_since(project, run.snapshot.position) if run else stats.complete_documents(project)
    )
    is_open = Document.objects.of(project).filter(complete=False).exists()
    if new >= WORTH_TRAINING or (new and not is_open):
        return "train_spert"
    return "annotate" if is_open else "crosscheck" if cross_check.is_due(project) else "export"


def of(project: Project) -> str:
    held, run = stats.totals(project), project.runs.active()
    done = project.jobs.filter(state=Job.State.DONE)
    if not held.documents:
        return "import_text"
    if held.raw_documents and held.triples:
        aligned = done.filter(kind="align").first()
        arrived = done.filter(kind__in=["import", "kb"], pk__gt=aligned.pk if aligned else 0)
        if not aligned or aligned.result["sentence_range"] < (project.sentence_range or 0):
            return "align"
        if any(result.get("added") for result in arrived.values_list("result", flat=True)):
            return "align"
    if stats.complete_documents(project) and not held.triples:
        if held.often_cross_sentences and run is None:
            return "train_pairs"
        return _in_annotation(project)
    if not held.labels:
        return "mend_alignment" if held.triples else "import_triples"
    if stats.review(project).reviewed < SHARE_WORTH_REVIEWING * held.labels:
        return "review"
    if not audits.newest_complete(project, Audit.Kind.LABELS):
        return "audit"
    if run is None:
        return "train"
    return "retrain" if stats.verdicts_since(project, run.snapshot.position) else "export"
