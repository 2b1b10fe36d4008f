"""Commands that take data out, and compare its versions."""

from pathlib import Path
from typing import Any

import click

from webapp.cli.base import (
    AUTHOR,
    FILE,
    ID,
    SPLIT,
    Result,
    command,
    labels_option,
    print_table,
    run,
    wants_json,
)
from webapp.cli.flags import ready_for


@command("export")
@click.argument("project")
@click.option(
    "--format",
    required=True,
    help="opennre, tacred, csv, parquet, spert, docred, brat, doccano, labelstudio, spacy, "
    "triples, ntriples, facts or relsift.",
)
@labels_option
@click.option("-o", "--output", metavar="PATH", help="A file. A folder or a .zip gets a file per split.")
@click.option("--split", type=SPLIT, help="Only this split.")
@click.option("--relation", "relations", multiple=True, metavar="NAME", help="Only these. NA is one too.")
@click.option(
    "--unlabelled-as-na", is_flag=True, help="Add NA rows for the unrelated mentions of complete documents."
)
@click.option("--drop-rejected", is_flag=True, help="Leave out rejected rows instead of making them NA.")
@click.option(
    "--verified-only",
    is_flag=True,
    help="Only labels that a person decided; of documents, the complete ones.",
)
@click.option(
    "--precision",
    type=float,
    help="Leave out the least sure cleaned labels until this is expected, such as 0.95.",
)
@click.option("--bag-cap", type=int, help="At most this many rows of a bag and relation, the surest first.")
@click.option("--na-ratio", type=float, help="At most this many NA rows for each other row.")
@click.option("--snapshot", type=int, help="An earlier snapshot, such as the one a run was trained on.")
@click.option("--dry-run", is_flag=True, help="Say what would change or be lost, and write nothing.")
def export(project: str, output: str | None, format: str, **options: Any) -> Result:
    """Write the labels, the whole project or the accepted facts to a file."""
    from annotator.services.exports import export_files, exporting

    target = ready_for(project, options["labels"])
    if options["dry_run"]:
        return run(exporting.plan(target, author=AUTHOR, format=format, **options))
    if not output:
        raise click.UsageError("Say where to write it with -o PATH.")
    path = Path(output)
    by_split = path.is_dir() or output.endswith(("/", ".zip"))
    if by_split and format in exporting.TITLES:
        raise click.UsageError(f"The {format} format is one file: name a file, not a folder or a zip.")
    export_files.check_destination(path, format)
    job = exporting.plan(target, author=AUTHOR, format=format, by_split=by_split, **options)
    result = run(job)
    beside = list(map(str, export_files.deliver(job, path)))
    notes = export_files.strangers(path, format, result["splits"]) if by_split else []
    return result | {"file": str(path), "beside": beside, "notes": notes}


@command("snapshots")
@click.argument("project")
@click.option("--take", is_flag=True, help="Take one of the project as it is.")
def list_snapshots(project: str, take: bool) -> Result | None:
    """List the snapshots. Each export and each run takes one."""
    from annotator.services.project import projects
    from annotator.services.store import snapshots

    target = projects.named(project)
    if take:
        snapshots.take(target)
    listed = snapshots.listed(target)
    if wants_json():
        return {"snapshots": listed}
    print_table(["id", "taken", "labels", "changes"], (list(one.values()) for one in listed))
    return None


@command("diff")
@click.argument("project")
@click.argument("before", type=ID)
@click.argument("after", type=ID, required=False)
@click.option("-o", "--output", type=FILE, help="A CSV file for every difference.")
def diff(project: str, output: Path | None, **snapshots: Any) -> Result:
    """Compare the labels of two snapshots, or of one and the project as it is."""
    from annotator.services.exports import export_files, snapshot_changes
    from annotator.services.project import projects

    job = snapshot_changes.plan(projects.named(project), author=AUTHOR, **snapshots)
    result = run(job)
    if output:
        export_files.deliver(job, output)
    return result | {"file": str(output or job.output / result["file"])}
