"""Blind random samples: of labels, to measure how good the decisions are, and of test bags, to score runs."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import transaction

from annotator.models import Audit, AuditItem, Project, Verdict
from annotator.services.flags import scores
from annotator.services.review.queue import Filters, Queue
from annotator.services.store import decisions
from annotator.services.store.schema import Schema
from mlcore.data import SPLITS
from mlcore.errors import InputError
from mlcore.flags import audit, groups
from mlcore.flags.audit import Estimate

SIZES = range(10, 5_001)
DEFAULT_SIZE = 150
LABELS_A_BAG = 10
# Fewer verdicts on a relation give intervals too wide to be of use.
ENOUGH = 15


def start(project: Project, kind: str, size: int = DEFAULT_SIZE) -> Audit:
    """The size is fixed now: stopping when the figures look good would bias them."""
    if size not in SIZES:
        raise InputError(
            f"A sample has {SIZES[0]} to {SIZES[-1]:,} {'bags' if kind == Audit.Kind.TEST else 'labels'}."
        )
    queue, schema = Queue(project, Filters()), Schema.of(project)
    index, random = queue.index, np.random.default_rng()
    suggestions = np.nan_to_num(queue.scores.column("suggestion", index.label)).astype(int)
    strata = _strata(queue, schema, suggestions)
    if kind == Audit.Kind.TEST:
        test = random.permutation(np.flatnonzero(index.split == SPLITS.index("test")))
        bag = groups.cross(index.head[test], index.tail[test])
        chosen = np.isin(bag, random.permutation(np.unique(bag))[:size]) & (
            groups.rank_within(bag) < LABELS_A_BAG
        )
        drawn = test[chosen][np.argsort(bag[chosen], kind="stable")]
    else:
        members = {name: np.flatnonzero(strata == number) for number, name in enumerate(audit.STRATA)}
        counts = audit.allocate({name: len(found) for name, found in members.items()}, size)
        drawn = random.permutation(
            np.concatenate([random.choice(members[name], counts[name], replace=False) for name in counts])
        )
    if not len(drawn):
        raise InputError(f"There are no {'test ' if kind == Audit.Kind.TEST else ''}labels to draw from.")

    population: dict[str, dict[str, int]] = defaultdict(dict)
    for key, count in zip(
        *np.unique(index.relation * len(audit.STRATA) + strata, return_counts=True), strict=True
    ):
        relation, stratum = divmod(int(key), len(audit.STRATA))
        population[schema.relations[relation].name][audit.STRATA[stratum]] = int(count)
    with transaction.atomic():
        new = project.audits.create(kind=kind, position=project.position, population=population)
        AuditItem.objects.bulk_create(
            AuditItem(
                audit=new,
                label_id=int(index.label[at]),
                relation=schema.relations[int(index.relation[at])].name,
                suggestion_id=int(suggestions[at]) or None,
                stratum=audit.STRATA[strata[at]],
            )
            for at in drawn
        )
    return new


def _strata(queue: Queue, schema: Schema, suggestions: np.ndarray) -> np.ndarray:
    """How each label stands in the cleaned view: by its verdict, or else by its flag."""
    reviewed = queue.reviewed()
    flagged = queue.scores.column("p_wrong", queue.index.label) > scores.LIKELY_WRONG
    rejected = np.where(reviewed, ~queue.reviewed((Verdict.Kind.RIGHT,)), flagged)
    is_na = queue.index.relation == schema.na.pk
    return 2 * is_na + rejected + (is_na & rejected & ~reviewed & (suggestions > 0))


def find(project: Project, pk: int | None) -> Audit:
    """By default, the newest."""
    if found := (project.audits.filter(pk=pk) if pk else project.audits).first():
        return found
    raise InputError(
        f"There is no audit {pk} in {project}." if pk else f"{project} has no audit yet. Draw one first."
    )


@dataclass
class Report:
    audit: Audit
    size: int
    answered: int
    unsure: int
    # Both are empty until every label has its answer.
    figures: dict[str, Estimate]
    by_relation: dict[str, dict[str, Estimate]]

    @property
    def complete(self) -> bool:
        return self.answered == self.size

    def as_dict(self) -> dict[str, Any]:
        def plain(figures: dict[str, Estimate]) -> dict[str, Any]:
            return {name: estimate._asdict() for name, estimate in figures.items()}

        counts = {
            "size": self.size,
            "answered": self.answered,
            "unsure": self.unsure,
            "complete": self.complete,
        }
        by_relation = {name: plain(figures) for name, figures in self.by_relation.items()}
        return {
            "id": self.audit.pk,
            "kind": self.audit.kind,
            **counts,
            "figures": plain(self.figures),
            "by_relation": by_relation,
        }


def report(drawn: Audit, *, by_relation: bool = True) -> Report:
    items, given = (
        list(drawn.items.values_list("label", "relation", "stratum", "suggestion")),
        decisions.answers(drawn),
    )
    unsure = sum(answer.kind == Verdict.Kind.UNSURE for answer in given.values())
    found = Report(drawn, len(items), len(given), unsure, {}, {})
    if found.complete and drawn.kind == Audit.Kind.LABELS:
        schema = Schema.of(drawn.project)
        judged = [
            (relation, stratum, _outcome(given[pk], suggestion if stratum == audit.ADDED else None, schema))
            for pk, relation, stratum, suggestion in items
            if given[pk].kind != Verdict.Kind.UNSURE
        ]
        found.figures = _estimate(sum(map(Counter, drawn.population.values()), Counter()), judged)
        for name, count in Counter(row[0] for row in judged).most_common() if by_relation else ():
            if count >= ENOUGH:
                found.by_relation[name] = _estimate(
                    drawn.population[name], [row for row in judged if row[0] == name]
                )
    return found


def _outcome(answer: decisions.Answer, added: int | None, schema: Schema) -> str:
    """Someone who rejects NA and names no relation does not contradict the one that was added."""
    if answer.kind == Verdict.Kind.RIGHT:
        return "right"
    if added and answer.kind != Verdict.Kind.WRONG:
        named = answer.target and schema.follow(answer.kind == Verdict.Kind.REVERSED, answer.target)
        return "wrong" if named == schema.follow(0, added) else "misnamed"
    return "wrong"


def _estimate(sizes: dict[str, int], judged: list[tuple[str, str, str]]) -> dict[str, Estimate]:
    counts, outcomes = Counter(row[1] for row in judged), Counter(row[1:] for row in judged)
    return audit.estimate(
        {
            name: audit.Stratum(size, counts[name], outcomes[name, "right"], outcomes[name, "misnamed"])
            for name, size in sizes.items()
        }
    )


def newest_complete(project: Project, kind: str) -> Report | None:
    reports = (report(drawn, by_relation=False) for drawn in project.audits.filter(kind=kind)[:10])
    return next((found for found in reports if found.complete), None)
