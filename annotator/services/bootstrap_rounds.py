"""A bootstrap's job: accepted pairs become triples and labels, and then come new rounds."""

from collections.abc import Iterable
from typing import Any

from annotator.models import Bootstrap, Predicate, Proposal, Relation, Triple
from annotator.services import alignment, bootstrapping, options, seeds, tables
from annotator.services.bootstrap_search import Search
from annotator.services.corpus_index import CorpusIndex
from annotator.services.coverage import Fact
from annotator.services.drafts import Draft, open_draft
from annotator.services.knowledge import Names
from annotator.services.predicates import Predicates
from annotator.services.schema import Schema
from annotator.services.work import Work
from mlcore import formats
from mlcore.bootstrap.settings import BootstrapSettings

Decision = Proposal.Decision


def advance(work: Work, *, rounds: int, bootstrap: int = 0, start: dict[str, Any] | None = None) -> None:
    project = work.project
    with open_draft(work) as draft:
        if start:
            own = Bootstrap(
                project=project,
                relation_id=start["relation"],
                author=work.job.author,
                settings=start["settings"],
            )
        else:
            own = project.bootstraps.get(pk=bootstrap)
        relation, settings = bootstrapping.relation_of(own), options.parse(BootstrapSettings, own.settings)
        proposals = [] if start else list(own.proposals.all())
        withdrawn = [one for one in proposals if one.triple_id and one.decision != Decision.ACCEPTED]
        work.step("Reading the knowledge base")
        entities, facts = alignment.knowledge(
            project, Schema.of(project), [one.triple_id or 0 for one in withdrawn]
        )
        if start:
            proposals = _seeds(work, own, relation, start, entities.values())
        accepted = [one for one in proposals if one.pair and one.decision == Decision.ACCEPTED]
        entities = {end.id: end for one in accepted for end in _entities(one)} | entities

        search = Search(work, own, relation, CorpusIndex(work, settings, entities.values()), proposals)
        if start:
            search.describe_seeds()
        known = {(head, tail) for head, name, tail in facts if name == relation.name}
        new = [one for one in accepted if one.ids not in known]
        names = _add_triples(draft, relation, new, withdrawn)
        facts += [(one.ids[0], relation.name, one.ids[1]) for one in new]
        labels = _relabel(draft, search, entities.values(), facts, new + withdrawn)
        search.run(rounds, known)

        with draft.publishing():
            names.publish()
            own.save()
            # Only the triple: a decision may have come in meanwhile.
            Proposal.objects.bulk_update([one for one in new + withdrawn if one.pk], ["triple"])
            Proposal.objects.bulk_create(one for one in search.proposals if not one.pk)
            work.finish(
                bootstrap=own.pk,
                rounds=len(own.rounds),
                triples_added=len(new),
                triples_removed=len(withdrawn),
                labels_added=labels,
                drift=own.rounds[-1]["drift"] if rounds else "",
            )


def _entities(proposal: Proposal) -> list[formats.Entity]:
    return [formats.Entity(key, name, (), kind) for key, name, kind in proposal.pair or ()]


def _seeds(
    work: Work, own: Bootstrap, relation: Relation, start: dict[str, Any], known: Iterable[formats.Entity]
) -> list[Proposal]:
    pairs = seeds.resolve(start["typed"], known)
    if start["ranker"]:
        pairs += (
            pair
            for pair, _ in seeds.picked(
                work, relation.name, start["ranker"], start["k"], own.settings["vectors"]
            )
        )
    common = {
        "bootstrap": own,
        "round": 0,
        "score": 1,
        "decision": Decision.ACCEPTED,
        "decided_by": own.author,
    }
    distinct = {
        (head.id, tail.id): [(end.id, end.name, end.type) for end in (head, tail)] for head, tail in pairs
    }
    return [Proposal(pair=pair, size=0, examples=[], **common) for pair in distinct.values()]


def _add_triples(draft: Draft, relation: Relation, new: list[Proposal], withdrawn: list[Proposal]) -> Names:
    names, predicates = Names(draft), Predicates(draft)
    with draft.batch():
        draft.remove(Triple, [one.triple_id or 0 for one in withdrawn])
        for one in withdrawn:
            one.triple_id = None
        if not new:
            return names
        usable = (
            one
            for one in predicates.values()
            if one.relation_id == relation.pk and one.used and not one.inverted
        )
        name = f"{relation.name} (bootstrapped)" if relation.name in predicates else relation.name
        predicate = next(usable, None) or draft.create(Predicate, name=name, relation=relation)
        ids = names.add(end for one in new for end in _entities(one))
        rows = [
            (
                ids[one.ids[0]],
                predicate.pk,
                ids[one.ids[1]],
                (Triple.Origin.BOOTSTRAPPED if one.round else Triple.Origin.SEED).value,
            )
            for one in new
        ]
        for one, pk in zip(
            new, draft.insert(Triple, ("head_id", "predicate_id", "tail_id", "origin"), rows), strict=True
        ):
            one.triple_id = pk
    return names


def _relabel(
    draft: Draft,
    search: Search,
    entities: Iterable[formats.Entity],
    facts: list[Fact],
    changed: list[Proposal],
) -> int:
    """Align the documents of these pairs as the project aligns all. Return the number of new labels."""
    if not changed:
        return 0
    labelling = alignment.Labelling(draft, entities, facts, alignment.current_settings(draft.project))
    for some in tables.batches(search.index.documents_of(search.index.pairs(one.ids for one in changed))):
        labelling.label(search.corpus.documents.filter(pk__in=some))
    return labelling.writer.added["labels"]
