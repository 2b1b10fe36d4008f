"""A bootstrap's job: accepted pairs become triples and labels, and then come new rounds."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, count
from typing import Any

import msgspec

from annotator.models import Bootstrap, Predicate, Project, Proposal, Relation, Triple
from annotator.services.bootstrap import bootstrapping, seeds
from annotator.services.bootstrap.bootstrap_search import Search
from annotator.services.bootstrap.bootstrapping import Stored, both_ways
from annotator.services.bootstrap.corpus_index import CorpusIndex
from annotator.services.imports import alignment
from annotator.services.imports.coverage import Fact
from annotator.services.imports.knowledge import Names
from annotator.services.running import options
from annotator.services.running.work import Work
from annotator.services.store import tables
from annotator.services.store.drafts import Draft, open_draft
from annotator.services.store.schema import Schema, save_relation
from mlcore import formats
from mlcore.alignment import AlignSettings
from mlcore.bootstrap.settings import BootstrapSettings

Decision = Proposal.Decision


def advance(work: Work, *, rounds: int, bootstrap: int = 0, start: dict[str, Any] | None = None) -> None:
    project = work.project
    with open_draft(work) as draft:
        work.step("Reading the knowledge base")
        entities, facts = alignment.knowledge(project, Schema.of(project))
        if start:
            own = Bootstrap(project=project, author=work.job.author, settings=start["settings"])
            proposals = _seeds(work, own, start, entities.values())
        else:
            own = project.bootstraps.get(pk=bootstrap)
            proposals = list(own.proposals.all())
        settings = options.parse(BootstrapSettings, own.settings)
        trusted = (one for one in proposals if one.decision == Decision.ACCEPTED or not one.round)
        entities = {end.id: end for one in trusted for end in _entities(one)} | entities
        search = Search(work, own, CorpusIndex(work, settings, entities.values()), proposals)
        unfound = search.describe_seeds() if start else []
        if start:  # Only now, so that a start with bad seeds leaves no relation behind.
            own.relation = _relation(project, start["relation"], start["wording"])

        relation, stored = own.relation, bootstrapping.triples_of(own.relation)
        new, withdrawn = _changes(own, proposals, stored)
        names = _write_triples(draft, relation, new, [stored[one.ids].pk for one in withdrawn])
        gone = {
            (head, relation.name, tail) for one in withdrawn for head, tail in both_ways(one.ids, relation)
        }
        facts = [fact for fact in facts if fact not in gone]
        facts += ((one.ids[0], relation.name, one.ids[1]) for one in new)
        # A project that was never aligned goes on with these mentions.
        chosen = alignment.current_settings(
            project, {} if project.alignment else {"mentions": settings.mentions}
        )
        labels = _relabel(draft, search, entities.values(), facts, chosen, new + withdrawn)
        search.run(rounds, stored.keys())

        # A change of the data would start the flags anew.
        with draft.publishing() if new or withdrawn else draft.batch():
            names.publish()
            project.alignment = msgspec.to_builtins(chosen)
            project.save(update_fields=["alignment"])
            own.save()
            Proposal.objects.bulk_create(one for one in search.proposals if not one.pk)
            work.finish(
                bootstrap=own.pk,
                rounds=len(own.rounds),
                triples_added=len(new),
                triples_removed=len(withdrawn),
                labels_added=labels["added"],
                labels_removed=labels["removed"],
                notes=[
                    *(f"The corpus never has “{seed}” together, so it was not added." for seed in unfound),
                    *filter(None, [rounds and own.rounds[-1]["drift"]]),
                ],
            )


def _relation(project: Project, name: str, wording: str) -> Relation:
    found = Schema.of(project).by_name.get(name)
    return save_relation(project, found, name=name, wording=wording or (found.wording if found else ""))


def _changes(
    own: Bootstrap, proposals: list[Proposal], stored: dict[tuple[str, str], Stored]
) -> tuple[list[Proposal], list[Proposal]]:
    """The accepted pairs that have no triple, and those whose triple no bootstrap stands by any more."""
    others = Proposal.objects.filter(bootstrap__relation=own.relation, pattern="", decision=Decision.ACCEPTED)
    accepted = [one for one in proposals if one.pair and one.decision == Decision.ACCEPTED]
    wanted = {ids for one in (*others, *accepted) for ids in both_ways(one.ids, own.relation)}
    new = {min(both_ways(one.ids, own.relation)): one for one in accepted[::-1] if one.ids not in stored}
    withdrawn = [
        one
        for one in proposals
        if one.pair and one.ids in stored and stored[one.ids].bootstrapped and one.ids not in wanted
    ]
    return list(new.values())[::-1], withdrawn


def _entities(proposal: Proposal) -> list[formats.Entity]:
    return [formats.Entity(key, name, (), kind) for key, name, kind in proposal.pair or ()]


def _seeds(
    work: Work, own: Bootstrap, start: dict[str, Any], known: Iterable[formats.Entity]
) -> list[Proposal]:
    pairs = seeds.resolve(work.project, start["typed"], known)
    if start["ranker"]:
        picked = seeds.picked(work, start["relation"], start["ranker"], start["k"], own.settings["vectors"])
        pairs += (pair for pair, _ in picked)
    common = {
        "bootstrap": own,
        "round": 0,
        "score": 1,
        "decision": Decision.ACCEPTED,
        "decided_by": work.job.author,
    }
    distinct = {
        (head.id, tail.id): [(end.id, end.name, end.type) for end in (head, tail)] for head, tail in pairs
    }
    return [Proposal(pair=pair, size=0, examples=[], **common) for pair in distinct.values()]


def _write_triples(draft: Draft, relation: Relation, new: list[Proposal], gone: list[int]) -> Names:
    names = Names(draft)
    with draft.batch():
        draft.remove(Triple, gone)
        if new:
            predicate = _predicate(draft, relation)
            ids = names.add(end for one in new for end in _entities(one))
            origins = Triple.Origin.SEED.value, Triple.Origin.BOOTSTRAPPED.value
            rows = [(ids[one.ids[0]], predicate.pk, ids[one.ids[1]], origins[one.round > 0]) for one in new]
            draft.insert(Triple, ("head_id", "predicate_id", "tail_id", "origin"), rows)
    return names


def _predicate(draft: Draft, relation: Relation) -> Predicate:
    """One that alignment uses, so that the new triples give labels."""
    every = Predicate.objects.of(draft.project)
    taken = set(every.values_list("name", flat=True))
    names = chain([relation.name], (f"{relation.name} ({number})" for number in count(2)))
    return every.filter(relation=relation, used=True, inverted=False).first() or draft.create(
        Predicate, name=next(name for name in names if name not in taken), relation=relation
    )


def _relabel(
    draft: Draft,
    search: Search,
    entities: Iterable[formats.Entity],
    facts: list[Fact],
    settings: AlignSettings,
    changed: list[Proposal],
) -> Counter[str]:
    """Align the documents of these pairs as the project aligns all."""
    if not changed:
        return Counter()
    labelling = alignment.Labelling(draft, entities, facts, settings)
    for some in tables.batches(search.index.documents_of(search.index.pairs(one.ids for one in changed))):
        labelling.label(search.corpus.documents.filter(pk__in=some))
    return labelling.changed + Counter(added=labelling.writer.added["labels"])
