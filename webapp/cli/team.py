"""Commands for a project's team."""

import click

from webapp.cli.base import AUTHOR, Result, command, print_lines, run, set_option


@command("team")
@click.argument("project")
@click.option(
    "--member",
    nargs=2,
    metavar="NAME ROLE",
    type=(str, click.Choice(["viewer", "reviewer", "owner", "none"])),
    help="Give an account a role: viewer, reviewer, owner or none.",
)
@set_option
def show_team(project: str, member: tuple[str, str] | None, settings: dict[str, str]) -> Result:
    """List the members and how much each reviewer has done. Settings: shared_bags and opinions."""
    from annotator.services.people import accounts, agreement, team
    from annotator.services.project import projects

    target = projects.named(project)
    if member:
        team.set_role(target, accounts.named(member[0]), member[1].removeprefix("none"))
    team.change_sharing(target, settings)
    return {
        "members": team.members(target),
        **team.sharing(target),
        "throughput": agreement.throughput(target),
    }


@command("agreement")
@click.argument("project")
def measure_agreement(project: str) -> Result:
    """Measure how far the reviewers agree."""
    from annotator.services.people import agreement
    from annotator.services.project import projects

    return run(agreement.plan(projects.named(project), author=AUTHOR))


@command("disputes")
@click.argument("project")
def list_disputes(project: str) -> None:
    """List the labels on which reviewers differ, as JSON Lines. `review --adjudicate` settles them."""
    from annotator.services.people import disputes
    from annotator.services.project import projects
    from annotator.services.store import tables

    target = projects.named(project)
    for labels in tables.batches(disputes.disputed(target), 200):
        print_lines(disputes.records(target, labels))


@command("revert")
@click.argument("project")
@click.argument("reviewer")
@click.confirmation_option(prompt="Undo all of this person's decisions? An undo cannot be taken back.")
def revert(project: str, reviewer: str) -> Result:
    """Undo all of one person's decisions."""
    from annotator.services.project import projects
    from annotator.services.review import verdicts

    return dict(verdicts.revert(projects.named(project), reviewer, author=AUTHOR))
