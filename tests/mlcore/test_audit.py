from collections import defaultdict

import numpy as np
import pytest

from mlcore.flags.audit import ADDED, STRATA, Stratum, allocate, estimate, shares

# For each stratum, its size and how many of its labels are right.
POPULATIONS = [
    [(4_000, 3_600), (9_000, 600), (4_000, 3_850), (30, 10), (100, 40)],
    [(1_300, 1_100), (3_000, 250), (0, 0), (0, 0), (0, 0)],
    [(2_000, 1_500), (400, 150), (2_500, 1_200), (100, 5), (3_000, 400)],
]


@pytest.mark.parametrize("population", POPULATIONS)
def test_intervals_cover_about_95_percent(population):
    sizes, right = (dict(zip(STRATA, column, strict=True)) for column in zip(*population, strict=True))
    misnamed = sizes[ADDED] // 5
    truth = {name: part / whole for name, (part, whole) in shares(sizes, right, misnamed).items() if whole}
    drawn, random, covered = allocate(sizes, 150), np.random.default_rng(0), defaultdict(list)
    for _ in range(500):
        sample = {
            name: Stratum(
                size, drawn[name], random.hypergeometric(right[name], size - right[name], drawn[name])
            )
            for name, size in sizes.items()
        }
        added = [right[ADDED], misnamed, sizes[ADDED] - right[ADDED] - misnamed]
        sample[ADDED] = Stratum(
            sizes[ADDED], drawn[ADDED], *random.multivariate_hypergeometric(added, drawn[ADDED])[:2]
        )
        for name, (_, low, high) in estimate(sample).items():
            covered[name].append(low <= truth[name] <= high)
    del covered["original_true_kept"]  # The original keeps everything.

    rates = [np.mean(hits) for hits in covered.values()]
    assert min(rates) >= 0.91
    assert 0.935 <= np.mean(rates) <= 0.975


def test_a_census_leaves_no_doubt():
    figures = estimate({"kept": Stratum(10, 10, 8), "rejected": Stratum(30, 30, 2)})

    assert figures["cleaned_precision"] == figures["cleaned_true_kept"] == (0.8, 0.8, 0.8)
    assert figures["cleaned_decided_rightly"].value == 36 / 40
    assert figures["original_precision"].value == 10 / 40
    assert "cleaned_na_error" not in figures


def test_an_unsampled_stratum_gives_no_figure():
    assert set(estimate({"kept": Stratum(10, 5, 4), "rejected": Stratum(30)})) == {"cleaned_precision"}
