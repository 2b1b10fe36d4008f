"""Commands that bring data in and shape it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from webapp.cli.base import (
    AUTHOR,
    SOURCE,
    SPLIT,
    Result,
    command,
    run,
    set_option,
    skip_option,
)


def table_options(function: Callable[..., Result]) -> Callable[..., Result]:
    for option in (
        click.option("--relation", default="", help="For all rows, where no column is the relation."),
        click.option("--header", is_flag=True, help="A table's first row is a header."),
        click.option(
            "--columns",
            default="",
            help="What a table's columns hold: head,relation,tail in their order, or as head=Person.",
        ),
    ):
        function = option(function)
    return function


@command("import")
@click.argument("project")
@click.argument("paths", nargs=-1, required=True, type=SOURCE)
@click.option(
    "--format", help="Such as opennre, brat, table, text or lines. By default, the content decides."
)
@table_options
@click.option(
    "--offsets",
    type=click.Choice(["code-points", "utf-16"]),
    callback=lambda *given: given[2] or "",
    help="What the offsets count.",
)
@click.option("--split", type=SPLIT, help="By default, each entity pair and each text is assigned one.")
@skip_option
def import_data(project: str, paths: tuple[Path, ...], **options: Any) -> Result:
    """Import raw text, labelled sentences or annotated documents."""
    from annotator.services.imports import importing
    from annotator.services.project import projects

    with projects.named_or_new(project) as target:
        return run(importing.plan(target, paths, author=AUTHOR, **options))


@command("kb")
@click.argument("project")
@click.argument("paths", nargs=-1, required=True, type=SOURCE)
@table_options
@click.option("--language", default="", help="Of the names, such as en or zh.")
@skip_option
def kb(project: str, paths: tuple[Path, ...], **options: Any) -> Result:
    """Import triples and the names of entities."""
    from annotator.services.imports import knowledge
    from annotator.services.project import projects

    with projects.named_or_new(project) as target:
        return run(knowledge.plan(target, paths, author=AUTHOR, **options))


@command("relations")
@click.argument("project")
@click.argument("file", type=SOURCE)
@skip_option
def relations(project: str, file: Path, skip_bad_rows: bool) -> Result:
    """Import a table of relations and their wordings."""
    from annotator.services.imports import relations_table
    from annotator.services.project import projects

    with projects.named_or_new(project) as target:
        return run(relations_table.plan(target, [file], author=AUTHOR, skip_bad_rows=skip_bad_rows))


@command("relation")
@click.argument("project")
@click.argument("name")
@click.option("--rename", default="", metavar="NEW")
@click.option("--merge-into", default="", metavar="OTHER")
@click.option("--invert", is_flag=True, help="Swap its head and tail.")
def relation(project: str, name: str, rename: str, merge_into: str, invert: bool) -> Result:
    """Rename, merge or invert a relation. Verdicts follow."""
    from annotator.services.project import projects, restructuring
    from annotator.services.store import schema

    if not (rename or merge_into or invert) or (rename and merge_into):
        raise click.UsageError("Give --rename or --merge-into, --invert, or one of the two with --invert.")
    target = projects.named(project)
    known = schema.Schema.of(target)
    if not (merge_into or invert):
        return {"relation": schema.save_relation(target, known.named(name), name=rename).name}
    return run(
        restructuring.plan(
            target, known.named(name), author=AUTHOR, into=merge_into, invert=invert, name=rename
        )
    )


@command("predicates")
@click.argument("project")
@click.option("--use", multiple=True, metavar="NAME")
@click.option("--skip", multiple=True, metavar="NAME")
@click.option("--only", multiple=True, metavar="NAME", help="Use these and skip all others.")
def choose_predicates(
    project: str, use: tuple[str, ...], skip: tuple[str, ...], only: tuple[str, ...]
) -> Result:
    """List the predicates, or choose which ones alignment uses."""
    from annotator.services.imports import predicates
    from annotator.services.project import projects

    target = projects.named(project)
    others = [predicate.name for predicate in predicates.with_triples(target)] if only else []
    predicates.choose(target, use=use + only, skip=[*skip, *others])
    return {
        "predicates": {
            found.name: {"relation": found.relation.name, "triples": found.triples, "used": found.used}
            for found in predicates.with_triples(target)
        }
    }


@command("align")
@click.argument("project")
@set_option
def align(project: str, settings: dict[str, str]) -> Result:
    """Label the raw corpora by the triples.

    Settings: mentions, case_sensitive, na_rate, banned (names between |) and tagger. They are remembered.
    """
    from annotator.services.imports import alignment
    from annotator.services.project import projects

    job = alignment.plan(projects.named(project), author=AUTHOR, settings=settings)
    result = run(job)
    return result | {"file": str(job.output / result["file"])}


@command("stats")
@click.argument("project")
def stats(project: str) -> Result:
    """Count what a project holds."""
    from annotator.services.project import projects, stats

    return stats.summary(projects.named(project))
