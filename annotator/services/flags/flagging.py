"""The flag job: cheap evidence first, then the entailment models, publishing as it goes."""

import time
from collections.abc import Iterable
from uuid import uuid4

import numpy as np
from django.conf import settings
from django.db import transaction

from annotator.models import Document, Label, Snapshot
from annotator.models.flags import flags_file
from annotator.services.flags import cross_check, flag_state, learning
from annotator.services.flags.learning import Labels
from annotator.services.modelling import attention
from annotator.services.running.work import Work
from annotator.services.store import locks, snapshots, stored_labels
from annotator.services.store.schema import Schema
from annotator.services.store.stored_labels import Entry
from mlcore.errors import InputError
from mlcore.flags import clues, evidence, questions
from mlcore.flags.entailment import Inquiry

# Each wait for better flags is this share of the time so far, and publishing takes a tenth at most.
PATIENCE = 0.25
FIRST_WAIT_SECONDS = 5


def flag(work: Work, *, signature: str, minutes: float | None) -> None:
    """`signature` says what the job was started for. It works on the project as it finds it."""
    project = work.project
    snapshot = snapshots.now(project)
    labels = supplied_labels(stored_labels.candidates(snapshot, work))
    if not labels:
        raise InputError("There are no labels to flag. Import some, or align a corpus with triples.")
    attention.complete(work, project.runs.active("bag"), snapshot, labels)
    known = project.evidence_sets.first()
    if not (
        known and known.signature == flag_state.signature(project) and known.complete and not known.warning
    ):
        Gathering(work, snapshot, labels).ask_models(minutes)
    learning.refresh(project)
    with transaction.atomic():
        work.finish(**flag_state.summary(project) or {})


def supplied_labels(groups: Iterable[list[Entry]]) -> list[Entry]:
    """In the order of their ids. Labels that reviewers created need no flag."""
    labels = (entry for group in groups for entry in group if entry.origin != Label.Origin.HUMAN)
    return sorted(labels, key=lambda entry: entry.label)


class Gathering:
    def __init__(self, work: Work, snapshot: Snapshot, labels: list[Entry]) -> None:
        self.work, self.project, self.data_position = work, work.project, snapshot.data_position
        schema = Schema.of(self.project, snapshot.position)
        self.signature = (
            flag_state.signature(self.project, schema)
            if self.data_position == self.project.data_position
            else ""
        )
        names = snapshot.relation_names
        relations = schema.named_as_in(snapshot)
        rows = [entry.row for entry in labels]

        # Wordings and names play no part in the clues, so editing one does not cost them.
        types = {pk: (value.head_types, value.tail_types) for pk, value in schema.values.items()}
        self.name = f"clues-{flag_state.digest(self.data_position, types, len(labels))}"
        path = flags_file(self.project, self.name)
        if self.project.evidence_sets.filter(clues=self.name).exists():
            self.clues = clues.Clues.load(path)
        else:
            ids = np.array([(entry.label, entry.candidate) for entry in labels]).T
            known = [pk for pk in schema.values if pk in names]
            complete = set(
                Document.objects.filter(project=self.project, came_complete=True).values_list("pk", flat=True)
            )
            self.clues = clues.gather(
                rows,
                relations,
                np.array([entry.split != "test" for entry in labels]),
                work,
                cross_check.of(self.project, ids[0], known),
                np.array(
                    [(e.place.document in complete) * (1 + bool(e.place.distance)) for e in labels], np.int8
                ),
            )
            Labels(ids[0], ids[1], np.array(known)).save(learning.labels_file(self.project, self.name))
            self.clues.save(path)
        models = flag_state.chosen_models(self.project)
        models = questions.models_for([row.text for row in rows]) if models is None else models
        self.inquiry = Inquiry(rows, relations, self.clues, models, settings.RELSIFT_HOME / "entailment")
        self.open_questions = self.inquiry.recall(work)

    def ask_models(self, minutes: float | None) -> None:
        started = time.monotonic()
        if self.open_questions and minutes != 0:
            due = self._publish_interim(started)
            for _ in self.inquiry.ask(self.work):
                if minutes and time.monotonic() > started + 60 * minutes:
                    break
                if time.monotonic() > due:
                    due = self._publish_interim(started)
            else:
                self.open_questions = 0
        self.publish()

    def _publish_interim(self, started: float) -> float:
        """Return when the next is due."""
        before = time.monotonic()
        self.publish()
        learning.refresh(self.project)
        now = time.monotonic()
        return now + max(FIRST_WAIT_SECONDS, PATIENCE * (now - started), 10 * (now - before))

    def publish(self) -> None:
        self.work.step("Weighing the evidence")
        weighed, name = evidence.weigh(self.clues, self.inquiry.odds), f"evidence-{uuid4().hex}"
        weighed.save(flags_file(self.project, name))
        with locks.turn(self.project):
            self.work.ensure_running()
            # A job on older labels must not replace what a later one has found.
            if not self.project.evidence_sets.filter(data_position__gt=self.data_position).exists():
                self.project.evidence_sets.create(
                    clues=self.name,
                    file=name,
                    data_position=self.data_position,
                    signature=self.signature,
                    complete=not self.open_questions,
                    share_read=weighed.read.sum() / max((self.clues.claimed >= 0).sum(), 1),
                    warning=" ".join(self.inquiry.failures.values()),
                )
