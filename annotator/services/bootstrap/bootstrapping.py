"""Starting a bootstrap, deciding what it proposes, and asking for more rounds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from django.db import transaction
from django.db.models import Count, Q, QuerySet

from annotator.models import Bootstrap, Entity, Job, Project, Proposal, Relation, Triple
from annotator.models.jobs import ACTIVE
from annotator.services.bootstrap import seeds
from annotator.services.flags import flag_state
from annotator.services.imports import alignment
from annotator.services.modelling import runs
from annotator.services.running import jobs, options
from annotator.services.store import schema
from annotator.services.store.schema import Schema
from mlcore.bootstrap.settings import MOST_ROUNDS, BootstrapSettings
from mlcore.errors import InputError

KIND = "bootstrap"
ENOUGH_NAMES = 50
Decision = Proposal.Decision


def usual_mentions(project: Project) -> str:
    """Names can only find what the knowledge base already has."""
    if (source := alignment.current_settings(project).mentions) != "names":
        return source
    if Entity.objects.of(project).filter(in_kb=True)[ENOUGH_NAMES:].exists():
        return "names"
    return "spert" if project.runs.active("span") else "tagger"


def plan(
    project: Project,
    *,
    author: str,
    relation: str,
    pairs: Iterable[str] = (),
    method: str = "",
    k: int = 10,
    wording: str = "",
    settings: Mapping[str, Any] | None = None,
    rounds: int = 1,
) -> Job:
    """From typed `pairs`, from `k` that a ranker picks, or from both. Typed pairs may name a new relation."""
    chosen = options.parse(BootstrapSettings, {"mentions": usual_mentions(project), **(settings or {})})
    typed, known = seeds.parse(pairs), Schema.of(project)
    if not (typed or method):
        raise InputError("Type a few pairs, or let a ranker pick some from the relation's labels.")
    if method:
        seeds.check(method, k)
    _check_rounds(rounds, fewest=1)
    alignment.raw_documents(project)
    if chosen.mentions == "spert":
        runs.span_run(project)
    if chosen.guard and flag_state.chosen_models(project) == ():
        raise InputError("The guard needs an entailment model, and those are turned off for the flags.")
    if chosen.mentions == "linked" and project.alignment.get("mentions", "linked") not in ("linked", "spert"):
        raise InputError("The project's labels come from other mentions. Align with mentions=linked first.")
    exists = relation.casefold() in map(str.casefold, known.by_name)
    found = known.named(relation) if exists or method else Relation(name=relation)
    seeds.check_relation(found)
    schema.check(Relation(name=found.name, wording=wording), ())
    start = {"relation": found.name, "wording": wording, "typed": typed, "ranker": method, "k": k}
    start["settings"] = msgspec.to_builtins(chosen)
    return jobs.plan(project, KIND, f"Bootstrap {found}", author=author, start=start, rounds=rounds)


def plan_rounds(bootstrap: Bootstrap, *, author: str, rounds: int = 1) -> Job:
    """The accepted pairs join the project first. No rounds does only that."""
    _check_rounds(rounds, fewest=0)
    title = f"Bootstrap {bootstrap.relation}" if rounds else "Add the accepted pairs"
    return jobs.plan(bootstrap.project, KIND, title, author=author, bootstrap=bootstrap.pk, rounds=rounds)


def _check_rounds(rounds: int, *, fewest: int) -> None:
    if not fewest <= rounds <= MOST_ROUNDS:
        raise InputError(f"Ask for {fewest} to {MOST_ROUNDS} rounds at a time.")


def find(project: Project, pk: int) -> Bootstrap:
    if found := project.bootstraps.filter(pk=pk).first():
        return found
    raise InputError(f"There is no bootstrap {pk} in {project}.")


def both_ways(pair: tuple[str, str], relation: Relation) -> list[tuple[str, str]]:
    """The ways to write one fact."""
    return [pair, (pair[1], pair[0])][: 1 + relation.symmetric]


class Stored(NamedTuple):
    pk: int
    bootstrapped: bool


def triples_of(relation: Relation) -> dict[tuple[str, str], Stored]:
    """By the ids of head and tail, whether or not alignment uses their predicates."""
    rows = Triple.objects.of(relation.project).filter(predicate__relation=relation)
    fields = ("pk", "head__key", "tail__key", "predicate__inverted", "origin")
    return {
        pair: Stored(pk, origin in (Triple.Origin.SEED, Triple.Origin.BOOTSTRAPPED))
        for pk, head, tail, inverted, origin in rows.values_list(*fields)
        for pair in both_ways((tail, head) if inverted else (head, tail), relation)
    }


def pairs_added(bootstrap: Bootstrap) -> int:
    stored = triples_of(bootstrap.relation)
    own = {stored.get(one.ids) for one in bootstrap.proposals.filter(pattern="")}
    return sum(one.bootstrapped for one in own if one)


def follow(old: Relation, new: Relation, *, inverted: bool) -> None:
    """Take a relation's bootstraps through a merge or an inversion."""
    for one in Proposal.objects.filter(bootstrap__relation=old) if inverted else ():
        one.pair = one.pair and one.pair[::-1]
        one.pattern = one.pattern and one.pattern[-6:] + one.pattern[6:-6] + one.pattern[:6]
        one.examples = [found | {"head": found["tail"], "tail": found["head"]} for found in one.examples]
        one.save()
    for own in Bootstrap.objects.filter(relation=old):
        own.relation = new
        for done in own.rounds if inverted else ():
            done["doubted"] = [pair[::-1] for pair in done["doubted"]]
        own.save()


def running(bootstrap: Bootstrap) -> Job | None:
    active = bootstrap.project.jobs.filter(kind=KIND, state__in=ACTIVE)
    return next((job for job in active if job.arguments.get("bootstrap") == bootstrap.pk), None)


@transaction.atomic
def decide(
    bootstrap: Bootstrap,
    *,
    author: str,
    accept: Sequence[int] = (),
    ban: Sequence[int] = (),
    reopen: Sequence[int] = (),
) -> None:
    asked = [*accept, *ban, *reopen]
    if unknown := set(asked) - set(bootstrap.proposals.values_list("pk", flat=True)):
        raise InputError(f"There is no proposal {min(unknown)} in {bootstrap}.")
    if len(asked) > len({*asked}):
        raise InputError("A proposal is named twice.")
    for decision, chosen in ((Decision.ACCEPTED, accept), (Decision.BANNED, ban), (Decision.OPEN, reopen)):
        bootstrap.proposals.filter(pk__in=chosen).update(decision=decision, decided_by=author)
    # A pair is banned for the relation, whichever bootstrap has added it.
    banned = bootstrap.proposals.filter(pk__in=ban, pattern="")
    pairs = {pair for one in banned for pair in both_ways(one.ids, bootstrap.relation)}
    others = Proposal.objects.filter(bootstrap__relation=bootstrap.relation, pattern="") if pairs else ()
    same = [one.pk for one in others if one.ids in pairs]
    Proposal.objects.filter(pk__in=same).update(decision=Decision.BANNED, decided_by=author)


def warning(bootstrap: Bootstrap, number: int) -> str:
    """Why a round seems to have drifted, by people's decisions or else by the round's own signs."""
    decisions = list(bootstrap.proposals.filter(round=number, pattern="").values_list("decision", flat=True))
    if 2 * (banned := decisions.count(Decision.BANNED)) > len(decisions) and number:
        return f"{banned} of this round's {len(decisions)} pairs were banned."
    return bootstrap.rounds[number - 1]["drift"] if number else ""


def listed(project: Project) -> QuerySet[Any]:
    accepted = Q(proposals__decision=Decision.ACCEPTED, proposals__pattern="", proposals__round__gt=0)
    return (
        project.bootstraps.select_related("relation")
        .annotate(accepted=Count("proposals", accepted))
        .order_by("-pk")
    )


def record(proposal: Proposal) -> dict[str, Any]:
    what: dict[str, Any] = {"pattern": proposal.pattern, "pairs": proposal.size}
    if proposal.pair:
        (head_id, head, _), (tail_id, tail, _) = proposal.pair
        what = {
            "head": head,
            "tail": tail,
            "head_id": head_id,
            "tail_id": tail_id,
            "sentences": proposal.size,
        }
    return {
        "id": proposal.pk,
        "round": proposal.round,
        **what,
        "score": round(proposal.score, 4),
        "decision": proposal.decision,
        "examples": proposal.examples,
    }
