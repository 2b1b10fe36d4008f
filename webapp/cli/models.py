"""Commands that train and use models."""

import json
from pathlib import Path

import click

from mlcore.data import SPLITS
from mlcore.extraction import MISTAKES
from webapp.cli.base import AUTHOR, SPLIT, Result, command, labels_option, print_lines, run, set_option
from webapp.cli.flags import limit_option, ready_for

run_option = click.option("--run", "run_id", type=int, metavar="ID", help="By default, the newest.")


def _anchored(settings: dict[str, str]) -> dict[str, str]:
    """Retraining may run in another folder."""
    encoder = Path(settings.get("encoder", ""))
    return settings | {"encoder": str(encoder.absolute())} if encoder.name and encoder.is_dir() else settings


@command("train")
@click.argument("project")
@click.option("--model", default="pcnn-att", show_default=True)
@labels_option
@set_option
def train(project: str, model: str, labels: str, settings: dict[str, str]) -> Result:
    """Train a model and score it: pcnn-att on bags, or spert on annotated documents.

    spert takes --set preset=fast (the default), best or paper.
    """
    from annotator.services import training

    return run(
        training.plan(
            ready_for(project, labels),
            author=AUTHOR,
            model=model,
            labels=labels,
            settings=_anchored(settings),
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
    """Print each bag's likeliest relations, or each document's mentions and relations, as JSON Lines."""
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


@command("extract")
@click.argument("project")
@click.argument("text")
@run_option
def extract(project: str, text: str, run_id: int | None) -> Result:
    """Find mentions and relations in a text with a SpERT run."""
    from annotator.services import extracting, projects

    return run(extracting.plan(projects.named(project), author=AUTHOR, text=text, run=run_id))


@command("crosscheck")
@click.argument("project")
@set_option
def crosscheck(project: str, settings: dict[str, str]) -> Result:
    """Look for errors and omissions in the complete documents, with models that have not seen them.

    It takes the settings of spert. The flags and the editor show what it finds.
    """
    from annotator.services import cross_check, projects

    return run(cross_check.plan(projects.named(project), author=AUTHOR, settings=_anchored(settings)))


@command("mistakes")
@click.argument("project")
@run_option
@click.option("--kind", type=click.Choice(list(MISTAKES)))
@limit_option
def mistakes(project: str, run_id: int | None, kind: str | None, limit: int) -> None:
    """List the mistakes of a SpERT run's latest evaluation as JSON Lines."""
    from annotator.services import projects, runs, span_evaluation

    scored = span_evaluation.latest(runs.newest_span_run(projects.named(project), run_id))
    print_lines(span_evaluation.mistakes(scored, kind=kind or "", limit=limit or 2**62))
