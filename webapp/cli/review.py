"""Commands for reviewing without the browser."""

from pathlib import Path
from typing import Any
from uuid import UUID

import click

from webapp.cli.base import AUTHOR, SOURCE, SPLIT, Result, command, print_lines, skip_option
from webapp.cli.flags import flagged, limit_option

reviewer_option = click.option("--reviewer", default=AUTHOR, help="Whose verdicts they are.")


def filter_options(function: Any) -> Any:
    for option in (
        click.option("--like", default="", metavar="ID", help="Only labels with the pattern of this one."),
        click.option("--search", default="", help="Only sentences or entities with these words."),
        click.option("--split", type=SPLIT, help="Only this split."),
        click.option("--relation", default="", help="Only this relation."),
    ):
        function = option(function)
    return function


@command("queue")
@click.argument("project")
@click.option(
    "--order", type=click.Choice(["teach", "suspect", "random", "file"]), default="teach", show_default=True
)
@limit_option
@filter_options
@click.option(
    "--audit",
    type=click.IntRange(1, 2**62),
    metavar="ID",
    help="The open labels of this audit, without flags.",
)
def queue(project: str, **options: Any) -> None:
    """List unreviewed labels as JSON Lines."""
    from annotator.services.review import listing

    print_lines(listing.queue(flagged(project), **options))


@command("review")
@click.argument("project")
@click.argument("file", type=SOURCE)
@reviewer_option
@click.option(
    "--audit",
    type=click.IntRange(1, 2**62),
    metavar="ID",
    help="They answer this audit, and teach the flags nothing.",
)
@click.option(
    "--adjudicate", is_flag=True, help="Overrule other reviewers, instead of disagreeing with them."
)
@skip_option
def review(project: str, file: Path, reviewer: str, **options: Any) -> Result:
    """Record the verdicts in a table, and update the flags.

    Columns: id, verdict (right, wrong, other, reversed, bad_mention or unsure) and, for other, relation.
    """
    from annotator.services.project import projects
    from annotator.services.review import review_file

    result = review_file.review(projects.named(project), file, author=reviewer, **options)
    flagged(project)
    return result


@command("patterns")
@click.argument("project")
@click.option("--order", type=click.Choice(["size", "suspect"]), default="size", show_default=True)
@click.option("--relation", default="", help="Only this relation.")
@limit_option
def patterns(project: str, **options: Any) -> None:
    """List labels grouped by relation and wording, as JSON Lines."""
    from annotator.services.review import listing

    print_lines(listing.pattern_records(flagged(project), **options))


@command("decide")
@click.argument("project")
@click.argument("verdict", type=click.Choice(["right", "wrong", "other", "reversed", "bad_mention"]))
@filter_options
@click.option("--to", default="", metavar="RELATION", help="The relation that holds, for other.")
@click.option("--yes", is_flag=True, help="Record it. Otherwise you get a preview.")
@reviewer_option
def decide(project: str, verdict: str, to: str, yes: bool, reviewer: str, **filters: Any) -> Result:
    """Give one verdict to every unreviewed label of a pattern or a search."""
    from annotator.services.review import bulk, listing

    target = flagged(project)
    found = listing.bulk_preview(target, **filters)
    if not yes:
        sample = [{key: line[key] for key in ("id", "p_wrong", "text")} for line in found["sample"]]
        return {"labels": found["labels"], "likely_wrong": found["likely_wrong"], "sample": sample}
    chosen = listing.filters_of(target, **filters)
    change = bulk.decide(
        target, chosen, digest=found["digest"], verdict=verdict, relation=to, author=reviewer
    )
    flagged(project)
    return {"verdicts": found["labels"], "token": str(change.token)}


@command("undo")
@click.argument("project")
@click.argument("token", type=click.UUID)
@reviewer_option
def undo(project: str, token: UUID, reviewer: str) -> Result:
    """Take back the verdicts that `review` or `decide` recorded under a token."""
    from annotator.services.project import projects
    from annotator.services.review import verdicts

    undone = verdicts.undo(projects.named(project), token, author=reviewer)
    flagged(project)
    return {"undone": undone.verdicts.count()}
