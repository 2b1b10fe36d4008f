"""Commands for relations across sentences."""

from contextlib import nullcontext

import click

from webapp.cli.base import AUTHOR, Result, command, run, set_option
from webapp.cli.models import anchored


@command("sentences")
@click.argument("project")
@set_option
def sentences(project: str, settings: dict[str, str]) -> Result:
    """Count the labels by the distance of their mentions, and show or change two settings.

    They are sentence_range (a number, or auto) and parser (a spaCy pipeline).
    """
    from annotator.services.imports import parses
    from annotator.services.project import projects
    from annotator.services.store import sentence_range

    with projects.named_or_new(project) if settings else nullcontext(projects.named(project)) as found:
        sentence_range.change(found, anchored(settings), author=AUTHOR, from_web=False)
        return parses.overview(found)


@command("parse")
@click.argument("project")
def parse(project: str) -> Result:
    """Parse the documents that have no parse yet. Training does that too, if it needs them."""
    from annotator.services.imports import parses
    from annotator.services.project import projects

    return run(parses.plan(projects.named(project), author=AUTHOR))


@command("path")
@click.argument("project")
@click.argument("id")
def path(project: str, id: str) -> Result:
    """Show the dependency path between the mentions of a label."""
    from annotator.services.project import projects
    from annotator.services.review import paths

    return run(paths.plan_by_id(projects.named(project), id, author=AUTHOR))
