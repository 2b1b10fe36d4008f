"""Commands that pick seeds and find more pairs."""

from pathlib import Path
from typing import Any

import click

from mlcore.errors import InputError
from mlcore.ranking import RANKERS
from webapp.cli.base import (
    AUTHOR,
    ID,
    SOURCE,
    Result,
    command,
    print_lines,
    print_table,
    run,
    set_option,
    wants_json,
)
from webapp.cli.models import anchored

k_option = click.option("-k", type=int, default=10, show_default=True, help="How many seeds to pick.")


@command("seeds")
@click.argument("project")
@click.option("--relation", required=True)
@click.option("--method", type=click.Choice(RANKERS), default="hits-kmeans", show_default=True)
@k_option
@click.option("--vectors", type=SOURCE, help="A word2vec or GloVe file. By default they are trained.")
def list_seeds(project: str, vectors: Path | None, **asked: Any) -> Result | None:
    """List the pairs of a relation's labels that a ranker picks as seeds, as JSON Lines."""
    from annotator.services.bootstrap import seeds
    from annotator.services.project import projects

    result = run(seeds.plan(projects.named(project), author=AUTHOR, vectors=str(vectors or ""), **asked))
    if wants_json():
        return result
    print_lines(result["seeds"])
    return None


@command("bootstrap")
@click.argument("project")
@click.option("--relation", default="", help="Start anew, for this relation.")
@click.option("--pair", "pairs", multiple=True, metavar="'HEAD, TAIL'", help="A seed.")
@click.option("--method", type=click.Choice(RANKERS), help="A ranker that picks seeds from the labels.")
@k_option
@click.option("--wording", default="", help="The relation's, such as '{head} was born in {tail}.'")
@set_option
@click.option("--id", "pk", type=ID, help="Go on with this bootstrap.")
@click.option("--accept", type=ID, multiple=True, metavar="PROPOSAL")
@click.option("--ban", type=ID, multiple=True, metavar="PROPOSAL")
@click.option("--rounds", type=int, default=1, show_default=True, help="0 only adds the accepted pairs.")
def bootstrap(
    project: str,
    pk: int | None,
    accept: tuple[int, ...],
    ban: tuple[int, ...],
    rounds: int,
    k: int,
    **start: Any,
) -> Result:
    """Find more pairs of a relation in the corpus, a round at a time. Accepted pairs become triples."""
    from annotator.services.bootstrap import bootstrapping
    from annotator.services.project import projects

    found, before = projects.named(project), 0
    if any(start.values()) if pk else accept or ban or not start["relation"]:
        raise InputError("Either start with --relation and seeds, or go on with --id, --accept and --ban.")
    if pk:
        own = bootstrapping.find(found, pk)
        job, before = bootstrapping.plan_rounds(own, author=AUTHOR, rounds=rounds), len(own.rounds)
        bootstrapping.decide(own, author=AUTHOR, accept=accept, ban=ban)
    else:
        start |= {"settings": anchored(start["settings"]), "method": start["method"] or ""}
        job = bootstrapping.plan(found, author=AUTHOR, rounds=rounds, k=k, **start)
    result = run(job)
    new = bootstrapping.find(found, result["bootstrap"]).proposals.filter(round__gt=before)
    if wants_json():
        return result | {"proposals": list(map(bootstrapping.record, new))}
    if new:
        rows = (
            [one.pk, one.round, f"{one.score:.2f}", str(one), one.examples[0]["text"][:80]] for one in new
        )
        print_table(["Proposal", "Round", "Reliability", "Pattern or pair", "Example"], rows)
        click.echo()
    return result
