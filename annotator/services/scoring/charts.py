"""Line charts, as the coordinates that parts/plot.svg draws, and the curves as files."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

from django.template.loader import render_to_string

from annotator.models import Evaluation
from mlcore.metrics import Scored

LEFT, RIGHT, TOP, BOTTOM = 44, 408, 10, 200
TICKS = 4
# Told apart with any colour vision, on light and on dark. Past the last, they come again with dashes.
COLOURS = ("#3b7ddd", "#e07b00", "#009e73", "#cc5fa0", "#8a8f98", "#56b4e9", "#b09c00", "#8a63d2")
DASHES = ("none", "6 3", "1 4", "8 3 1 3")
Points = Sequence[Sequence[float]]


class Line(NamedTuple):
    name: str
    points: str
    colour: str
    dashes: str
    legend: tuple[int, int]  # its place there


class Chart(NamedTuple):
    title: str
    x_name: str
    lines: list[Line]
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]
    has_legend: bool

    @property
    def height(self) -> int:
        return self.lines[-1].legend[1] + 8 if self.has_legend else 238


def chart(
    title: str,
    x_name: str,
    lines: dict[str, Points],
    *,
    x_max: float = 1,
    y_max: float = 1,
    legend: bool = False,
) -> Chart:
    def x(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * value / x_max

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * value / y_max

    shares = [tick / TICKS for tick in range(TICKS + 1)]
    return Chart(
        title,
        x_name,
        [
            Line(
                name,
                " ".join(f"{x(a):.1f},{y(b):.1f}" for a, b in points),
                COLOURS[at % len(COLOURS)],
                DASHES[at // len(COLOURS) % len(DASHES)],
                (LEFT + 185 * (at % 2), 250 + 14 * (at // 2)),
            )
            for at, (name, points) in enumerate(lines.items())
        ],
        [(round(x(share * x_max)), f"{share * x_max:g}") for share in shares],
        [(round(y(share * y_max)), f"{share * y_max:.3g}") for share in shares],
        legend,
    )


def training_curves(epochs: list[dict[str, Any]]) -> list[Chart]:
    if not epochs:
        return []
    last = TICKS * ceil(epochs[-1]["epoch"] / TICKS) or TICKS
    loss = [(point["epoch"], point["loss"]) for point in epochs]
    dev = [(point["epoch"], point["dev_score"]) for point in epochs if point["dev_score"] is not None]
    highest = ceil(max(value for _, value in loss) / 0.4) * 0.4 or 1
    charts = [chart("Training loss", "Epoch", {"Loss": loss}, x_max=last, y_max=highest)]
    return (
        [*charts, chart("Score on the dev split: AUC, or relation F1", "Epoch", {"Score": dev}, x_max=last)]
        if dev
        else charts
    )


def precision_recall(evaluations: Sequence[Evaluation]) -> Chart:
    lines = {f"Run {one.run_id}, {one.run.model}": one.metrics["curve"] for one in evaluations}
    return chart("Precision by recall", "Recall", lines, legend=True)


def as_svg(evaluations: Sequence[Evaluation]) -> str:
    return render_to_string("parts/plot.svg", {"chart": precision_recall(evaluations)})


def as_csv(evaluations: Sequence[Evaluation]) -> str:
    """Every point of the curves: one for each fact."""
    return "run,model,score,recall,precision\n" + "".join(
        f"{one.run_id},{one.run.model},{score:.6g},{recall:.6g},{precision:.6g}\n"
        for one in evaluations
        for score, recall, precision in Scored.load(one.file).points().tolist()
    )


FILES = {"svg": (as_svg, "image/svg+xml"), "csv": (as_csv, "text/csv")}
