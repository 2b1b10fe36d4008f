"""Commands that score and compare runs."""

from pathlib import Path
from typing import Any

import click

from mlcore.data import SPLITS
from mlcore.errors import InputError
from mlcore.extraction import MISTAKES
from webapp.cli.base import AUTHOR, FILE, ID, Result, command, print_lines, print_table, run, wants_json
from webapp.cli.flags import limit_option

EVERYTHING = 2**62


def _curve_file(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".svg", ".csv"):
        raise click.BadParameter("Its name must end in .svg or .csv.")
    return path


run_option = click.option("--run", "run_id", type=ID, metavar="ID", help="By default, the newest.")
split_option = click.option(
    "--split", type=click.Choice([*SPLITS, "verified"]), default="test", show_default=True
)
curves_option = click.option(
    "--curves", type=FILE, callback=_curve_file, help="Write precision by recall to an .svg or .csv file."
)


def _write_curves(path: Path | None, evaluations: list[int]) -> None:
    from annotator.models import Evaluation
    from annotator.services.scoring import charts

    if path:
        write, _ = charts.FILES[path.suffix.lower()[1:]]
        path.write_text(write([Evaluation.objects.get(pk=pk) for pk in evaluations]), encoding="utf-8")


@command("evaluate")
@click.argument("project")
@run_option
@split_option
@curves_option
def evaluate(project: str, run_id: int | None, split: str, curves: Path | None) -> Result:
    """Score a run against the reviewed labels."""
    from annotator.services.modelling import runs
    from annotator.services.project import projects
    from annotator.services.scoring import evaluation

    found = runs.find(projects.named(project), run_id, newest=True)
    if curves and found.kind != "bag":
        raise InputError("Only a bag model has a curve of precision by recall.")
    result = run(evaluation.plan(found, author=AUTHOR, split=split))
    _write_curves(curves, [result["evaluation"]])
    return result


@command("compare")
@click.argument("project")
@click.argument("chosen", metavar="[RUN]...", type=ID, nargs=-1)
@split_option
@curves_option
def compare(project: str, chosen: tuple[int, ...], split: str, curves: Path | None) -> Result:
    """Score bag models on the same labels, each against the first. By default, all against the active one."""
    from annotator.services.project import projects
    from annotator.services.scoring import comparison

    result = run(comparison.plan(projects.named(project), chosen, author=AUTHOR, split=split))
    _write_curves(curves, [one["evaluation"] for one in result["runs"]])
    if not wants_json():
        header = ["Run", "Model", "AUC", "Difference (95%)", "F1", "Difference (95%)", "Disagreements"]
        print_table(header, map(_compared, result.pop("runs")))
        click.echo()
    return result


def _compared(one: Result) -> list[Any]:
    cells = [one["run"], one["model"]]
    for name in ("auc", "f1"):
        gap = one["difference"] and "{value:+.3f} ({low:+.3f} to {high:+.3f})".format(
            **one["difference"][name]
        )
        cells += [f"{one[name]:.3f}", gap or ""]
    return [*cells, one["disagreements"] if one["difference"] else ""]


@command("disagreements")
@click.argument("project")
@click.argument("both", metavar="RUN RUN", type=ID, nargs=2)
@limit_option
def disagreements(project: str, both: tuple[int, int], limit: int) -> None:
    """List the bags to which two compared runs give different relations, as JSON Lines."""
    from annotator.services.modelling import runs
    from annotator.services.project import projects
    from annotator.services.scoring import scored_bags

    first, second = (runs.find(projects.named(project), pk) for pk in both)
    print_lines(
        scored_bags.disagreements(*scored_bags.on_same_rows(first, second), limit=limit or EVERYTHING)
    )


@command("mistakes")
@click.argument("project")
@run_option
@click.option("--kind", type=click.Choice(list(MISTAKES)), help="Of a SpERT run or a pair model.")
@click.option("--true", default="", metavar="RELATION", help="A row of a bag model's confusion table.")
@click.option("--predicted", default="", metavar="RELATION", help="A column of that table.")
@limit_option
def mistakes(
    project: str, run_id: int | None, kind: str | None, true: str, predicted: str, limit: int
) -> None:
    """List the mistakes of a run's latest evaluation as JSON Lines."""
    from annotator.services.modelling import runs
    from annotator.services.project import projects
    from annotator.services.scoring import scored_bags, span_evaluation

    found, limit = runs.find(projects.named(project), run_id, newest=True), limit or EVERYTHING
    if kind if found.kind == "bag" else true or predicted:
        raise InputError("--true and --predicted are for a bag model, and --kind is for the others.")
    scored = runs.latest_evaluation(found)
    print_lines(
        scored_bags.in_cell(scored, true=true, predicted=predicted, limit=limit)
        if found.kind == "bag"
        else span_evaluation.mistakes(scored, kind=kind or "", limit=limit)
    )
