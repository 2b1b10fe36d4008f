"""Trying a wording on a few sentences before saving it."""

from itertools import chain, islice, zip_longest

import numpy as np
from django.db import transaction

from annotator.models import Job, Project, Relation
from annotator.services.flags import flag_state
from annotator.services.review.cards import Deck
from annotator.services.review.queue import Filters
from annotator.services.review.sentences import Sentence
from annotator.services.running import jobs
from annotator.services.running.work import Work
from annotator.services.store import schema
from mlcore.errors import InputError
from mlcore.flags import questions
from mlcore.flags.wordings import wording_from_name

SAMPLE = 8
JUDGED = 3
KIND = "wording"


def sample(project: Project, relation: Relation) -> list[Sentence]:
    """Judged sentences first, as they show whether the wording separates right from wrong."""
    ids: list[int] = []
    for status, most in (("right", JUDGED), ("rejected", JUDGED), ("unreviewed", SAMPLE)):
        deck = Deck(project, Filters(order="random", status=status, relation=relation.pk))
        ids += islice(chain.from_iterable(deck.queue.labels()), min(most, SAMPLE - len(ids)))
    return deck.sentences(ids)


def plan(project: Project, relation: Relation, wording: str, *, author: str) -> Job:
    schema.check_wording(wording)
    if flag_state.chosen_models(project) == ():
        raise InputError("Entailment is turned off, so the wording only guides reviewers.")
    labels = [row.pk for row in sample(project, relation)]
    for waiting in project.jobs.filter(kind=KIND, author=author, state=Job.State.QUEUED):
        jobs.cancel(waiting)
    jobs.forget_old(project, KIND)
    wordings = [relation.value.wording, wording or wording_from_name(relation.name)]
    return jobs.plan(
        project, KIND, f"Try a wording for {relation}", author=author, labels=labels, wordings=wordings
    )


def try_out(work: Work, *, labels: list[int], wordings: list[str]) -> None:
    """For each wording and label, the probability that the fastest model gives."""
    from mlcore.flags.entailment import load_model  # Too heavy for the web process.

    deck = Deck(work.project, Filters(order="random", status="all"))
    rows = [sentence.row for sentence in deck.sentences(labels)]
    language = [found.row.text for found in deck.sentences(next(deck.queue.labels(), []))]
    model = (flag_state.chosen_models(work.project) or questions.models_for(language))[0]
    work.step(f"Loading {model}")
    odds = (
        [load_model(model).ask([questions.question(row, wording) for row in rows]) for wording in wordings]
        if rows
        else []
    )
    with transaction.atomic():
        work.finish(stated=(1 / (1 + np.exp(-np.array(odds)))).T.tolist())


def rows_of(job: Job) -> list[tuple[Sentence, list[float]]]:
    """Each sentence, with its answers under the saved wording and the new one once they are there."""
    sentences = Deck(job.project, Filters()).sentences(job.arguments["labels"])
    return list(zip_longest(sentences, job.result.get("stated", [])))
