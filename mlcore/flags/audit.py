"""What a stratified random sample of verdicts says about all labels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

# How a label stood when it was drawn. Missed and added are rejected NA; the flags named the latter's fact.
KEPT, REJECTED, NA_KEPT, MISSED, ADDED = STRATA = ("kept", "rejected", "na", "missed", "added")
_DRAWS = 4_000


class Stratum(NamedTuple):
    size: int
    judged: int = 0
    right: int = 0
    misnamed: int = 0  # NA was wrong, but so is the relation that the flags added


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def allocate(sizes: Mapping[str, int], sample: int) -> dict[str, int]:
    """By the square root of their sizes: large strata weigh most, and small ones still get an interval."""
    drawn = dict.fromkeys(sizes, 0)
    for _ in range(min(sample, sum(sizes.values()))):
        drawn[
            min(
                (name for name in sizes if drawn[name] < sizes[name]),
                key=lambda name: drawn[name] / sizes[name] ** 0.5,
            )
        ] += 1
    return drawn


def shares(
    size: Mapping[str, int], right: Mapping[str, np.ndarray], misnamed: np.ndarray
) -> dict[str, tuple[np.ndarray, np.ndarray | int]]:
    """Each figure as a part and a whole, given how many labels of each stratum are right."""
    true, na_right = right[KEPT] + right[REJECTED], right[NA_KEPT] + right[MISSED] + right[ADDED]
    na, everything = size[NA_KEPT] + size[MISSED] + size[ADDED], sum(size.values())
    added_rightly = size[ADDED] - right[ADDED] - misnamed
    rejected_rightly = size[REJECTED] - right[REJECTED] + size[MISSED] - right[MISSED]
    return {
        "original_decided_rightly": (true + na_right, everything),
        "original_precision": (true, size[KEPT] + size[REJECTED]),
        "original_true_kept": (true, true),
        "original_na_error": (na - na_right, na),
        "cleaned_decided_rightly": (
            right[KEPT] + right[NA_KEPT] + rejected_rightly + added_rightly,
            everything,
        ),
        "cleaned_precision": (right[KEPT] + added_rightly, size[KEPT] + size[ADDED]),
        "cleaned_true_kept": (right[KEPT], true),
        "cleaned_na_error": (size[NA_KEPT] - right[NA_KEPT], size[NA_KEPT]),
    }


def estimate(strata: Mapping[str, Stratum]) -> dict[str, Estimate]:
    """Figures with 95% intervals. One that the sample cannot give is left out.

    The labels outside the sample are drawn from each stratum's Jeffreys posterior, so an interval closes
    as the sample nears the whole.
    """
    random = np.random.default_rng(0)
    sizes, expected, simulated = {}, {}, {}
    for name in STRATA:
        size, judged, right, misnamed = strata.get(name, Stratum(0))
        counts = np.array([right, misnamed, judged - right - misnamed])
        prior = np.array([0.5, 0.5 if name == ADDED else 1e-9, 0.5])
        sizes[name] = size
        expected[name] = counts * (size / judged if judged else np.nan if size else 0)
        simulated[name] = (
            counts + random.multinomial(size - judged, random.dirichlet(counts + prior, _DRAWS))
        ).T
    values, draws = (
        shares(sizes, {name: found[name][0] for name in STRATA}, found[ADDED][1])
        for found in (expected, simulated)
    )
    figures = {}
    for name, (part, whole) in values.items():
        if whole > 0 and not np.isnan(part):
            value = float(part / whole)
            low, high = np.quantile(draws[name][0] / np.maximum(draws[name][1], 1), [0.025, 0.975])
            figures[name] = Estimate(value, min(float(low), value), max(float(high), value))
    return figures
