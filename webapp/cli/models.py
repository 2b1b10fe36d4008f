"""Commands that train and use models."""

import json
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
    set_option,
    wants_json,
)
from webapp.cli.flags import ready_for

run_option = click.option("--run", "run_id", type=ID, metavar="ID", help="By default, the active one.")


def anchored(settings: dict[str, str]) -> dict[str, str]:
    """Retraining may run in another folder."""
    paths = {name: Path(settings.get(name, "")) for name in ("encoder", "parser", "tagger", "vectors")}
    return settings | {
        name: str(path.absolute()) for name, path in paths.items() if path.name and path.exists()
    }


@command("train")
@click.argument("project")
@click.option("--model", default="", help="See `relsift models`. By default, the recommended one.")
@labels_option
@set_option
@click.option("--dry-run", is_flag=True, help="Only show the labels that --set filter=RANKER drops.")
def train(project: str, model: str, labels: str, settings: dict[str, str], dry_run: bool) -> Result:
    """Train a model and score it. The same command resumes a run that was interrupted.

    transformer and spert take --set preset=fast (the default) or best.
    """
    from annotator.services.modelling import dropped_labels, training

    return run(
        (dropped_labels.plan if dry_run else training.plan)(
            ready_for(project, labels),
            author=AUTHOR,
            model=model,
            labels=labels,
            settings=anchored(settings),
        )
    )


@command("models")
@click.argument("project")
def list_models(project: str) -> Result | None:
    """List the models with their estimated training time, and recommend one."""
    from annotator.services.modelling import advice
    from annotator.services.project import projects
    from annotator.templatetags.display import duration

    found = projects.named(project)
    advice.measure()
    summary = advice.summary(found)
    if wants_json():
        return summary
    print_table(
        ["Model", "Preset", f"On {summary['hardware']}", ""],
        ([one["model"], one["preset"], duration(one["seconds"]), one["title"]] for one in summary["models"]),
    )
    model, preset, reason = summary["recommended"].values()
    click.echo(f"\nRecommended: --model {model}{f' --set preset={preset}' * bool(preset)}. {reason}")
    return None


@command("tune")
@click.argument("project")
@click.option("--model", required=True)
@click.option("--grid", multiple=True, required=True, metavar="KEY=A,B", help="The values to try.")
@click.option("--folds", type=int, default=3, show_default=True)
@labels_option
@set_option
def tune(project: str, grid: tuple[str, ...], labels: str, settings: dict[str, str], **rest: Any) -> Result:
    """Score a grid of a bag model's settings on folds of the train split."""
    from annotator.services.modelling import tuning

    found, values = ready_for(project, labels), tuning.parse_grid(grid)
    return run(
        tuning.plan(found, author=AUTHOR, grid=values, labels=labels, settings=anchored(settings), **rest)
    )


@command("runs")
@click.argument("project")
def list_runs(project: str) -> Result:
    """List the runs, the newest first."""
    from annotator.services.modelling import runs
    from annotator.services.project import projects

    return {"runs": runs.listed(projects.named(project))}


@command("activate")
@click.argument("project")
@click.argument("run_id", metavar="RUN", type=ID)
def activate(project: str, run_id: int) -> Result:
    """Make a run the active model. New runs then replace it only if they retrain it."""
    from annotator.services.modelling import activation, runs
    from annotator.services.project import projects

    return run(activation.plan(runs.find(projects.named(project), run_id), author=AUTHOR))


@command("rollback")
@click.argument("project")
@run_option
def rollback(project: str, run_id: int | None) -> Result:
    """Go back from the active run to the one that was active before."""
    from annotator.services.modelling import activation, runs
    from annotator.services.project import projects

    return run(activation.plan_rollback(runs.find(projects.named(project), run_id), author=AUTHOR))


@command("download")
@click.argument("project")
@run_option
@click.option("-o", "--output", type=FILE, required=True, help="A zip, for mlcore.models.load.")
def download(project: str, run_id: int | None, output: Path) -> Result:
    """Write a run's model to a file."""
    from annotator.services.modelling import runs
    from annotator.services.project import projects

    found = runs.find(projects.named(project), run_id)
    with click.open_file(str(output), "wb", atomic=True) as stream:
        runs.write_zip(found, stream)
    return {"run": found.pk, "model": found.model, "file": str(output)}


@command("predict")
@click.argument("project")
@run_option
@click.option("--split", type=SPLIT, help="By default, all.")
@click.option("-o", "--output", type=FILE, help="Instead of printing them.")
def predict(project: str, run_id: int | None, split: str | None, output: Path | None) -> Result | None:
    """Print each bag's likeliest relations, or each document's mentions and relations, as JSON Lines."""
    from annotator.services.exports import export_files
    from annotator.services.modelling import prediction, runs
    from annotator.services.project import projects

    job = prediction.plan(runs.find(projects.named(project), run_id), author=AUTHOR, split=split)
    result = run(job)
    if output:
        export_files.deliver(job, output)
        return result | {"file": str(output)}
    path = job.output / result.pop("file")
    lines = path.read_bytes()
    path.unlink()
    if wants_json():
        return result | {"predictions": list(map(json.loads, lines.splitlines()))}
    click.echo(lines, nl=False)
    return None


@command("extract")
@click.argument("project")
@click.argument("text")
@run_option
def extract(project: str, text: str, run_id: int | None) -> Result:
    """Find mentions and relations in a text with a SpERT run."""
    from annotator.services.editor import extracting
    from annotator.services.project import projects

    return run(extracting.plan(projects.named(project), author=AUTHOR, text=text, run=run_id))


@command("crosscheck")
@click.argument("project")
@click.option("--model", default="", help="By default spert, or svm if labels often cross sentences.")
@set_option
def crosscheck(project: str, model: str, settings: dict[str, str]) -> Result:
    """Look for errors and omissions in the complete documents, with models that have not seen them.

    The flags and the editor show what it finds.
    """
    from annotator.services.flags import cross_check
    from annotator.services.project import projects

    return run(
        cross_check.plan(projects.named(project), author=AUTHOR, model=model, settings=anchored(settings))
    )
