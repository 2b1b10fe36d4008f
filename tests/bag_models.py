"""What the tests of bag models share."""

from mlcore.bags.settings import WordSettings
from tests.made_up import made_up_rows

TRAIN, TEST = made_up_rows(300), made_up_rows(200, seed=1)
SMALL = WordSettings(epochs=2, filters=16)
# Between them, these have every way of learning.
LEARNERS = [
    "pcnn-att",
    "pcnn",
    "emsa-pcnn",
    "transformer",
    "transformer attention",
    "mintz",
    "multir",
    "miml",
]


def by_pair(prediction):
    return dict(zip(prediction.pairs, prediction.scores.tolist(), strict=True))
