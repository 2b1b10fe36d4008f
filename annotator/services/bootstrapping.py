"""Starting a bootstrap, deciding what it proposes, and asking for more rounds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Count, Q, QuerySet

from annotator.models import Bootstrap, Entity, Job, Project, Proposal, Relation
from annotator.models.jobs import ACTIVE
from annotator.services import alignment, flag_state, jobs, options, runs, schema, seeds
from annotator.services.schema import Schema
from mlcore.bootstrap.settings import BootstrapSettings
from mlcore.errors import InputError

KIND = "bootstrap"
MOST_ROUNDS = 50
ENOUGH_NAMES = 50
Decision = Proposal.Decision


def usual_mentions(project: Project) -> str:
    """Names can only find what the knowledge base already has."""
    if (source := alignment.current_settings(project).mentions) != "names":
        return source
    if Entity.objects.of(project).filter(in_kb=True)[ENOUGH_NAMES:].exists():
        return "names"
    return "spert" if project.runs.active("span") else "tagger"


@transaction.atomic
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
    exists = relation.casefold() in map(str.casefold, known.by_name)
    found = known.named(relation) if exists or method else schema.save_relation(project, None, name=relation)
    if found.is_na:
        raise InputError("NA has no pairs to find. Choose a relation.")
    if wording:
        schema.save_relation(project, found, wording=wording)
    start = {
        "relation": found.pk,
        "settings": msgspec.to_builtins(chosen),
        "typed": typed,
        "ranker": method,
        "k": k,
    }
    return jobs.plan(project, KIND, f"Bootstrap {found}", author=author, start=start, rounds=rounds)


def plan_rounds(bootstrap: Bootstrap, *, author: str, rounds: int = 1) -> Job:
    """The accepted pairs join the project first. No rounds does only that."""
    _check_rounds(rounds, fewest=0)
    title = f"Bootstrap {relation_of(bootstrap)}" if rounds else "Add the accepted pairs"
    return jobs.plan(bootstrap.project, KIND, title, author=author, bootstrap=bootstrap.pk, rounds=rounds)


def _check_rounds(rounds: int, *, fewest: int) -> None:
    if not fewest <= rounds <= MOST_ROUNDS:
        raise InputError(f"Ask for {fewest} to {MOST_ROUNDS} rounds at a time.")


def find(project: Project, pk: int) -> Bootstrap:
    if found := project.bootstraps.filter(pk=pk).first():
        return found
    raise InputError(f"There is no bootstrap {pk} in {project}.")


def relation_of(bootstrap: Bootstrap) -> Relation:
    known = Schema.of(bootstrap.project)
    inverted, pk = known.follow(0, bootstrap.relation_id)
    if inverted:
        raise InputError("Its relation has been inverted since. Start a new bootstrap.")
    return known.relations[pk]


def running(bootstrap: Bootstrap) -> Job | None:
    return bootstrap.project.jobs.filter(
        kind=KIND, state__in=ACTIVE, arguments__bootstrap=bootstrap.pk
    ).first()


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
