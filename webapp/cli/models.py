"""Commands that train and use models."""

import json
from pathlib import Path

import click

from mlcore.data import SPLITS
from webapp.cli.base import AUTHOR, SPLIT, Result, command, labels_option, run, set_option
from webapp.cli.flags import ready_for

run_option = click.option("--run", "run_id", type=int, metavar="ID", help="By default, the newest.")


@command("train")
@click.argument("project")
@click.option("--model", default="pcnn-att", show_default=True)
@labels_option
@set_option
def train(project: str, model: str, labels: str, settings: dict[str, str]) -> Result:
    """Train a model, score it, and order each bag by its attention."""
    from annotator.services import training

    return run(
        training.plan(
            ready_for(project, labels), author=AUTHOR, model=model, labels=labels, settings=settings
        )
    )


@command("evaluate")
@click.argument("project")
@run_option
@click.option("--split", type=click.Choice([*SPLITS, "verified"]), default="test", show_default=True)
def evaluate(project: str, run_id: int | None, split: str) -> Result:
    """Score a run against the reviewed labels."""
    from annotator.services import evaluation, projects, runs

    return run(evaluation.plan(runs.find(projects.named(project), run_id), author=AUTHOR, split=split))


@command("predict")
@click.argument("project")
@run_option
@click.option("--split", type=SPLIT, help="By default, all.")
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Instead of printing them."
)
def predict(project: str, run_id: int | None, split: str | None, output: Path | None) -> Result | None:
    """Give each bag its likeliest relations, as JSON Lines."""
    from annotator.services import exporting, prediction, projects, runs

    job = prediction.plan(runs.find(projects.named(project), run_id), author=AUTHOR, split=split)
    result = run(job)
    if output:
        exporting.deliver(job, output)
        return result | {"file": str(output)}
    path = job.output / result.pop("file")
    lines = path.read_bytes()
    path.unlink()
    if click.get_current_context().meta["json"]:
        return result | {"predictions": list(map(json.loads, lines.splitlines()))}
    click.echo(lines, nl=False)
    return None
