"""What all commands share: start-up, errors, progress and output."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any

import click
import msgspec

from mlcore.data import SPLITS
from mlcore.errors import InputError

AUTHOR = "the command line"
SOURCE = click.Path(exists=True, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
ID = click.IntRange(1, 2**62)
SPLIT = click.Choice(SPLITS)
LISTED = 20
Result = dict[str, Any]

skip_option = click.option(
    "--skip-bad-rows", is_flag=True, help="Take the good rows of a file that has bad ones."
)
labels_option = click.option(
    "--labels", type=click.Choice(["reviewed", "original", "cleaned"]), default="reviewed", show_default=True
)


def _pairs(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if wrong := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"“{wrong[0]}” is not KEY=VALUE.")
    return dict(value.split("=", 1) for value in values)


set_option = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", callback=_pairs, help="Change a setting."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="relsift")
def main() -> None:
    """Turn noisy relation-extraction data into data worth training on.

    Data is kept in the folder that RELSIFT_HOME names.
    """


def command(name: str) -> Callable[[Callable[..., Result | None]], click.Command]:
    def register(function: Callable[..., Result | None]) -> click.Command:
        @main.command(name)
        @click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
        @wraps(function)
        def start(as_json: bool, **arguments: Any) -> None:
            from django.db import OperationalError

            from webapp.home import start_django

            click.get_current_context().meta["json"] = as_json
            try:
                start_django()
                result = function(**arguments)
            except BrokenPipeError:
                raise
            except (InputError, OSError) as error:
                raise click.ClickException(_explain(error)) from error
            except OperationalError as error:
                raise click.ClickException(f"The database failed: {error}") from error
            if result is not None:
                click.echo(json.dumps(result) if as_json else "\n".join(_lines(result)))

        return start

    return register


def run(job: Any) -> Result:
    from annotator.services.running import jobs
    from webapp.cli.bar import Bar

    with Bar() as bar:
        return jobs.run_here(job, bar).result


def wants_json() -> bool:
    return click.get_current_context().meta["json"]


def print_table(header: list[str], rows: Iterable[list[Any]]) -> None:
    cells = [header, *([_plain(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_lines(records: Iterable[Result]) -> None:
    sys.stdout.buffer.writelines(msgspec.json.encode(record) + b"\n" for record in records)


def _explain(error: Exception) -> str:
    report = getattr(error, "report", {})
    shown = report.get("bad_rows", [])
    lines = [str(error), *shown]
    if more := report.get("bad_row_count", 0) - len(shown):
        lines.append(
            f"… and {more:,} more" + (f", listed in {report['listing']}" if "listing" in report else "")
        )
    if shown and report.get("rows"):
        lines.append("Mend them, or pass --skip-bad-rows to take the others.")
    return "\n".join(lines)


def _lines(result: Result, indent: str = "") -> Iterator[str]:
    width = max(map(len, result), default=0)
    for key, value in result.items():
        name = key if indent else key.replace("_", " ")
        if isinstance(value, dict) and value and not (indent and _is_flat(value)):
            yield f"{indent}{name}"
            yield from _lines(value, indent + "  ")
        elif isinstance(value, list) and value:
            yield f"{indent}{name}"
            yield from (f"{indent}  {_plain(item)}" for item in value[:LISTED])
            if len(value) > LISTED:
                yield f"{indent}  … and {len(value) - LISTED:,} more (see --json)"
        elif value not in ([], None):
            yield f"{indent}{name:{width}}  {_plain(value)}"


def _is_flat(values: Result) -> bool:
    return not any(isinstance(value, dict | list) for value in values.values())


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_plain(item)}" for key, item in value.items()) or "nothing"
    if isinstance(value, list):
        return "  ".join(map(_plain, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
