"""A data set with people's verdicts, and the steps that a user would take on it."""

import csv
import json
from collections.abc import Iterable
from itertools import chain, count, islice
from pathlib import Path

import numpy as np
from django.conf import settings
from sklearn.metrics import roc_auc_score

from annotator.models import Change, Project
from annotator.services.flags import flag_state, learning, scores
from annotator.services.imports import importing, relations_table
from annotator.services.project import projects
from annotator.services.review import verdicts
from annotator.services.review.queue import Filters, Queue
from annotator.services.review.review_file import LabelIds
from annotator.services.running import jobs
from mlcore.data import pair_fraction

AUTHOR = "the benchmark"
_numbers = count()


class JudgedSet:
    """Its arrays have one entry for each judged row."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rows = list(map(json.loads, (folder / "distant.jsonl").read_bytes().splitlines()))
        with (folder / "verdicts.tsv").open() as table:
            self.verdict = {line["id"]: line["verdict"] for line in csv.DictReader(table, delimiter="\t")}
        self.judged = [row for row in self.rows if row["id"] in self.verdict]
        self.right = np.array([self.verdict[row["id"]] == "right" for row in self.judged])
        self.relation = np.array([row["relation"] for row in self.judged])
        # The design and its weights were chosen on the other half of the entity pairs.
        self.held_out = np.array([pair_fraction(*pair(row), purpose="tuning") >= 0.5 for row in self.judged])

    def load(self, rows: Iterable[dict] | None = None) -> Project:
        project, path = projects.create(f"p{next(_numbers)}"), settings.RELSIFT_HOME / "rows.jsonl"
        with path.open("w") as stream:
            stream.writelines(f"{json.dumps(row)}\n" for row in rows or self.rows)
        jobs.run_here(importing.plan(project, [path], author=AUTHOR))
        jobs.run_here(relations_table.plan(project, [self.folder / "relations.csv"], author=AUTHOR))
        project.refresh_from_db()
        return project

    def labels(self, project: Project) -> np.ndarray:
        ids = LabelIds(project, self.verdict)
        return np.array([ids[row["id"]] for row in self.judged])

    def roc_aucs(self, p_wrong: np.ndarray, among: np.ndarray | bool = True) -> str:
        """Over all labels, and within each relation that has both verdicts, weighted by its labels."""
        among = np.broadcast_to(among, self.right.shape)
        groups = [among & (self.relation == relation) for relation in np.unique(self.relation[among])]
        mixed = [group for group in groups if 0 < self.right[group].mean() < 1]
        within = [roc_auc_score(self.right[group], -p_wrong[group]) for group in mixed]
        overall = roc_auc_score(self.right[among], -p_wrong[among])
        return f"{overall:.3f} / {np.average(within, weights=[group.sum() for group in mixed]):.3f}"


def pair(row: dict) -> tuple[str, str]:
    return row["h"]["id"], row["t"]["id"]


def flag(project: Project) -> None:
    result = jobs.run_here(flag_state.plan(project, author=AUTHOR)).result
    assert result["complete"] and not result["notes"], result


def column(project: Project, name: str, labels: np.ndarray) -> np.ndarray:
    return scores.load(project.flag_sets.first()).column(name, labels)


def review_a_tenth(project: Project, right: dict[int, bool], seed: int) -> list[Change]:
    """Give the queue's choice among these labels their verdicts, ten at a time.

    The queue has no chance in it, so the seed picks the first ten among its first fifty.
    """
    changes, random, budget = [], np.random.default_rng(seed), len(right) // 10
    for done in range(0, budget, 10):
        offered = (pk for pk in chain.from_iterable(Queue(project, Filters()).labels()) if pk in right)
        chosen = (
            list(islice(offered, min(10, budget - done)))
            if done
            else random.choice(list(islice(offered, 50)), 10, replace=False).tolist()
        )
        judgements = [verdicts.Judgement(pk, "right" if right[pk] else "wrong") for pk in chosen]
        changes.append(verdicts.record(project, judgements, author=AUTHOR))
        learning.refresh(project)
    return changes


def vote(relation: np.ndarray, right: np.ndarray, reviewed: np.ndarray) -> np.ndarray:
    """Keep the labels of each relation if most of its verdicts, or failing those most of all, say right."""
    keep = np.full(len(right), right[reviewed].mean() > 0.5)
    for name in np.unique(relation[reviewed]):
        keep[relation == name] = right[reviewed & (relation == name)].mean() > 0.5
    return np.where(reviewed, right, keep)


def random_tenth(among: np.ndarray, seed: int) -> np.ndarray:
    chosen = np.random.default_rng(seed).choice(np.flatnonzero(among), among.sum() // 10, replace=False)
    return np.isin(np.arange(len(among)), chosen)
