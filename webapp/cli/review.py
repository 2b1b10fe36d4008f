"""Commands for reviewing without the browser."""

import sys
from pathlib import Path

import click

from webapp.cli.base import AUTHOR, SOURCE, SPLIT, Result, command, run, skip_option


@command("flag")
@click.argument("project")
def flag(project: str) -> Result:
    """Estimate for every label whether it is wrong."""
    from annotator.services import jobs, projects

    return run(jobs.plan_flagging(projects.named(project), author=AUTHOR))


@command("queue")
@click.argument("project")
@click.option("--order", type=click.Choice(["teach", "suspect", "file"]), default="teach", show_default=True)
@click.option("--limit", type=click.IntRange(0), default=20, show_default=True, help="0 lists all.")
@click.option("--relation", help="Only this relation.")
@click.option("--split", type=SPLIT, help="Only this split.")
@click.option("--search", default="", help="Only sentences or entities with these words.")
def queue(project: str, order: str, limit: int, relation: str | None, split: str | None, search: str) -> None:
    """List unreviewed labels as JSON Lines."""
    import msgspec

    from annotator.services import flagging, jobs, listing, projects, stats

    target = projects.named(project)
    if not flagging.covers_all_labels(target) and stats.totals(target).labels:
        run(jobs.plan_flagging(target, author=AUTHOR))
    lines = listing.queue(
        target, limit=limit, order=order, relation=relation or "", split=split or "", search=search
    )
    sys.stdout.buffer.writelines(msgspec.json.encode(line) + b"\n" for line in lines)


@command("review")
@click.argument("project")
@click.argument("file", type=SOURCE)
@click.option("--reviewer", default=AUTHOR, help="Whose verdicts they are.")
@skip_option
def review(project: str, file: Path, reviewer: str, skip_bad_rows: bool) -> Result:
    """Record the verdicts in a table, and update the flags.

    Columns: id, verdict (right, wrong, other, reversed, bad_mention or unsure) and, for other, relation.
    """
    from annotator.services import jobs, projects, review_file

    target = projects.named(project)
    result = review_file.review(target, file, author=reviewer, skip_bad_rows=skip_bad_rows)
    if result["verdicts"]:
        run(jobs.plan_flagging(target, author=AUTHOR))
    return result
