from annotator.models.access import ApiToken, Invitation, LoginAttempt, Membership, Role
from annotator.models.audits import Audit, AuditItem
from annotator.models.bootstraps import Bootstrap, Proposal
from annotator.models.edits import Amendment, Completion
from annotator.models.flags import EvidenceSet, FlagSet
from annotator.models.jobs import Job, Upload, Worker
from annotator.models.knowledge import Entity, Triple
from annotator.models.labels import Label, Verdict
from annotator.models.log import Change, Snapshot
from annotator.models.projects import Project
from annotator.models.runs import Evaluation, Mistake, Reading, Run
from annotator.models.schema import Predicate, Relation
from annotator.models.teamwork import Comment, Lease
from annotator.models.texts import Corpus, Deletion, Document, Mention, Parse, Recurrence

__all__ = [
    "Amendment",
    "ApiToken",
    "Audit",
    "AuditItem",
    "Bootstrap",
    "Change",
    "Comment",
    "Completion",
    "Corpus",
    "Deletion",
    "Document",
    "Entity",
    "Evaluation",
    "EvidenceSet",
    "FlagSet",
    "Invitation",
    "Job",
    "Label",
    "Lease",
    "LoginAttempt",
    "Membership",
    "Mention",
    "Mistake",
    "Parse",
    "Predicate",
    "Project",
    "Proposal",
    "Reading",
    "Recurrence",
    "Relation",
    "Role",
    "Run",
    "Snapshot",
    "Triple",
    "Upload",
    "Verdict",
    "Worker",
]
