"""Commands that make flags, measure them and draw on them."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mlcore.errors import InputError
from webapp.cli.base import AUTHOR, Result, command, print_lines, run, set_option

if TYPE_CHECKING:
    from annotator.models import Project

limit_option = click.option(
    "--limit", type=click.IntRange(0, 2**62), default=20, show_default=True, help="0 lists all."
)


def flagged(name: str) -> "Project":
    """The project, with flags that know all its labels and verdicts. No entailment model is asked."""
    from annotator.services.flags import flag_state
    from annotator.services.project import projects, stats

    project = projects.named(name)
    if not flag_state.covers_all_labels(project) and stats.totals(project).labels:
        run(flag_state.plan(project, author=AUTHOR, minutes=0))
    elif flag_state.is_behind(project):
        from annotator.services.flags import learning

        learning.refresh(project)
    return project


def ready_for(name: str, view: str) -> "Project":
    """Flags that the user has asked for once are kept up to date for the cleaned view."""
    from annotator.services.project import projects

    project = projects.named(name)
    return flagged(name) if view == "cleaned" and project.flag_sets.exists() else project


@command("flag")
@click.argument("project")
@click.option(
    "--minutes",
    type=float,
    help="Stop asking the entailment models after this long. A later call goes on.",
)
@set_option
def flag(project: str, minutes: float | None, settings: dict[str, str]) -> Result:
    """Estimate for every label whether it is wrong.

    Settings: entailment, cross_check, models (names between |) and retrain_every. They are remembered.
    """
    from annotator.services.flags import cross_check, flag_state
    from annotator.services.project import projects

    if "models" in settings:  # The server and later commands run in other folders.
        names = (name.strip() for name in settings["models"].split("|"))
        settings["models"] = "|".join(
            str(Path(name).absolute()) if name and Path(name).is_dir() else name for name in names
        )
    target = projects.named(project)
    flag_state.change_settings(target, settings, from_web=False)
    *checks, flagging = cross_check.before(flag_state.plan(target, author=AUTHOR, minutes=minutes))
    failures = []
    for check in checks:
        try:
            run(check)
        except InputError as error:  # The other evidence is still worth having.
            failures.append(f"There was no cross-check. {error}")
    result = run(flagging)
    return result | {"notes": failures + result.get("notes", [])}


@command("audit")
@click.argument("project")
@click.option("--labels", type=int, metavar="N", help="Draw a new audit of this many labels.")
@click.option("--test-bags", type=int, metavar="N", help="Draw a new verified test set of this many bags.")
@click.option("--id", "pk", type=click.IntRange(1, 2**62), help="Report on this one. By default, the newest.")
def audit(project: str, labels: int | None, test_bags: int | None, pk: int | None) -> Result:
    """Draw a random sample to judge blind, or report on one.

    `queue --audit ID` lists its labels, and `review --audit ID` takes their verdicts.
    """
    from annotator.services.project import projects
    from annotator.services.review import audits

    if sum(given is not None for given in (labels, test_bags, pk)) > 1:
        raise click.UsageError("Give one of --labels, --test-bags and --id.")
    if labels is not None:
        drawn = audits.start(flagged(project), "labels", labels)
    elif test_bags is not None:
        drawn = audits.start(projects.named(project), "test", test_bags)
    else:
        drawn = audits.find(projects.named(project), pk)
    return audits.report(drawn).as_dict()


@command("facts")
@click.argument("project")
@limit_option
@click.option("--accept", nargs=3, metavar="HEAD_ID RELATION TAIL_ID", help="Add it to the knowledge base.")
@click.option("--refuse", nargs=3, metavar="HEAD_ID RELATION TAIL_ID", help="Its sentences do not state it.")
def facts(
    project: str, limit: int, accept: tuple[str, ...] | None, refuse: tuple[str, ...] | None
) -> Result | None:
    """List the facts that the knowledge base lacks as JSON Lines, or decide one."""
    from annotator.services.review import facts, listing

    if accept and refuse:
        raise click.UsageError("Give --accept or --refuse.")
    if triple := accept or refuse:
        head, relation, tail = triple
        change = facts.decide(
            flagged(project), head=head, relation=relation, tail=tail, accept=bool(accept), author=AUTHOR
        )
        return {"accepted": bool(accept), "token": str(change.token)}
    print_lines(listing.fact_records(flagged(project), limit=limit))
    return None
