"""Commands that bring data in, shape it and take it out."""

from pathlib import Path
from typing import Any

import click

from webapp.cli.base import (
    AUTHOR,
    SOURCE,
    SPLIT,
    Result,
    command,
    labels_option,
    run,
    set_option,
    skip_option,
)
from webapp.cli.flags import ready_for


@command("import")
@click.argument("project")
@click.argument("paths", nargs=-1, required=True, type=SOURCE)
@click.option(
    "--format", help="opennre, spert, nre, jsonl, text, lines or relsift. By default, the content decides."
)
@click.option("--split", type=SPLIT, help="By default, each entity pair and each text is assigned one.")
@skip_option
def import_data(project: str, paths: tuple[Path, ...], **options: Any) -> Result:
    """Import raw text, labelled sentences or annotated documents."""
    from annotator.services import importing, projects

    with projects.named_or_new(project) as target:
        return run(importing.plan(target, paths, author=AUTHOR, **options))


@command("kb")
@click.argument("project")
@click.argument("paths", nargs=-1, required=True, type=SOURCE)
@click.option("--columns", default="", help="For a table without a header, such as head,relation,tail.")
@skip_option
def kb(project: str, paths: tuple[Path, ...], **options: Any) -> Result:
    """Import triples and the names of entities."""
    from annotator.services import knowledge, projects

    with projects.named_or_new(project) as target:
        return run(knowledge.plan(target, paths, author=AUTHOR, **options))


@command("relations")
@click.argument("project")
@click.argument("file", type=SOURCE)
@skip_option
def relations(project: str, file: Path, skip_bad_rows: bool) -> Result:
    """Import a table of relations and their wordings."""
    from annotator.services import projects, relations_table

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
    from annotator.services import projects, restructuring, schema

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
    from annotator.services import predicates, projects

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
    from annotator.services import alignment, projects

    job = alignment.plan(projects.named(project), author=AUTHOR, settings=settings)
    result = run(job)
    return result | {"file": str(job.output / result["file"])}


@command("export")
@click.argument("project")
@click.option("--format", required=True, help="opennre, spert, relsift or facts.")
@labels_option
@click.option("-o", "--output", metavar="PATH", help="A file. A folder or a .zip gets a file per split.")
@click.option("--split", type=SPLIT, help="Only this split.")
@click.option("--drop-rejected", is_flag=True, help="Leave out rejected rows instead of making them NA.")
@click.option(
    "--verified-only", is_flag=True, help="Only labels that a person decided; for spert, complete documents."
)
@click.option(
    "--precision",
    type=float,
    help="Leave out the least sure cleaned labels until this is expected, such as 0.95.",
)
@click.option("--bag-cap", type=int, help="At most this many rows of a bag and relation, the surest first.")
@click.option("--na-ratio", type=float, help="At most this many NA rows for each other row.")
@click.option("--snapshot", type=int, help="An earlier snapshot, such as the one a run was trained on.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
def export(project: str, output: str | None, format: str, **options: Any) -> Result:
    """Write the labels, the whole project or the accepted facts to a file."""
    from annotator.services import exporting

    target = ready_for(project, options["labels"])
    if options["dry_run"]:
        return run(exporting.plan(target, author=AUTHOR, format=format, **options))
    if not output:
        raise click.UsageError("Say where to write it with -o PATH.")
    path = Path(output)
    by_split = path.is_dir() or output.endswith(("/", ".zip"))
    if by_split and format in exporting.TITLES:
        raise click.UsageError(f"The {format} format is one file: name a file, not a folder or a zip.")
    job = exporting.plan(target, author=AUTHOR, format=format, by_split=by_split, **options)
    result = run(job)
    exporting.deliver(job, path)
    return result | {"file": str(path)}


@command("stats")
@click.argument("project")
def stats(project: str) -> Result:
    """Count what a project holds."""
    from annotator.services import projects, stats

    return stats.summary(projects.named(project))
