"""Line charts, as the coordinates that parts/chart.html draws."""

from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

from annotator.models import Evaluation

LEFT, RIGHT, TOP, BOTTOM = 44, 408, 10, 200
TICKS = 4
Points = Sequence[Sequence[float]]


class Chart(NamedTuple):
    title: str
    x_name: str
    lines: list[tuple[str, str]]
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]


def chart(title: str, x_name: str, lines: dict[str, Points], *, x_max: float = 1, y_max: float = 1) -> Chart:
    def x(value: float) -> float:
        return LEFT + (RIGHT - LEFT) * value / x_max

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * value / y_max

    shares = [tick / TICKS for tick in range(TICKS + 1)]
    return Chart(
        title,
        x_name,
        [(name, " ".join(f"{x(a):.1f},{y(b):.1f}" for a, b in points)) for name, points in lines.items()],
        [(round(x(share * x_max)), f"{share * x_max:g}") for share in shares],
        [(round(y(share * y_max)), f"{share * y_max:.3g}") for share in shares],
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
    return chart(
        "Precision by recall", "Recall", {f"Run {e.run_id}": e.metrics["curve"] for e in evaluations}
    )
