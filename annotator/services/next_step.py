"""What a project needs next."""

from annotator.models import Audit, Job, Project
from annotator.services import audits, stats

SHARE_WORTH_REVIEWING = 0.1


def of(project: Project) -> str:
    held, run = stats.totals(project), project.runs.first()
    done = project.jobs.filter(state=Job.State.DONE)
    if not held.documents:
        return "import_text"
    if held.raw_documents and held.triples:
        aligned = done.filter(kind="align").first()
        arrived = done.filter(kind__in=["import", "kb"], pk__gt=aligned.pk if aligned else 0)
        if not aligned or any(result.get("added") for result in arrived.values_list("result", flat=True)):
            return "align"
    if not held.labels:
        return "mend_alignment" if held.triples else "import_triples"
    if stats.review(project).reviewed < SHARE_WORTH_REVIEWING * held.labels:
        return "review"
    if not audits.newest_complete(project, Audit.Kind.LABELS):
        return "audit"
    if run is None:
        return "train"
    return "retrain" if stats.verdicts_since(project, run.snapshot.position) else "export"
