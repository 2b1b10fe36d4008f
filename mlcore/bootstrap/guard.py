"""A guard against drift: a pair passes if an entailment model finds the relation in one of its sentences."""

from collections.abc import Callable, Sequence

import numpy as np

from mlcore.bootstrap.espresso import Guard
from mlcore.data import Row
from mlcore.flags.entailment import UNDECIDED, load_model
from mlcore.flags.questions import models_for, question


def entailment_guard(wording: str, sentences_of: Callable[[int], list[Row]], models: Sequence[str]) -> Guard:
    """It asks the last of `models`, which is the best, or else the best for the language."""

    def passes(pairs: list[int]) -> list[bool]:
        rows = [sentences_of(pair) for pair in pairs]
        every = [row for own in rows for row in own]
        model = load_model((models or models_for([row.text for row in every]))[-1])
        odds = model.ask([question(row, wording) for row in every])
        return [bool((own > UNDECIDED).any()) for own in np.split(odds, np.cumsum(list(map(len, rows)))[:-1])]

    return passes
