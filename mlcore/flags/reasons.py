"""Which evidence made each flag what it is."""

from enum import IntEnum

import numpy as np


class Reason(IntEnum):
    NONE = 0
    ENTAILMENT = 1
    SIMILAR = 2
    OUT_OF_FOLD = 3
    DISTANCE = 4
    RIVAL = 5
    TYPES = 6
    DIRECTION = 7
    CROSS_CHECK = 8
    PATTERN_VERDICTS = 9
    OTHER_VERDICTS = 10


# Log odds under which a second reason is not worth a reviewer's reading.
_SLIGHT = 0.4


def explain(
    parts: dict[str, np.ndarray], odds: np.ndarray, learnt: np.ndarray, right: np.ndarray, wrong: np.ndarray
) -> np.ndarray:
    """The two parts of the log odds that push hardest in the direction in which they came out."""
    side = np.where(odds >= 0, 1, -1).astype(np.float32)
    by_pattern = side * (right - wrong) > 0
    taught = side * learnt.astype(np.float32)
    push = np.column_stack(
        [
            np.full(len(odds), 1e-6, np.float32),
            *(side * parts[reason.name.lower()] for reason in Reason if reason.name.lower() in parts),
            np.where(by_pattern, np.maximum(taught, 2 * _SLIGHT), 0),
            np.where(by_pattern, 0, taught),
        ]
    )
    labels, first = np.arange(len(odds)), push.argmax(axis=1)
    push[labels, first] = 0
    push[:, Reason.NONE] = _SLIGHT
    return np.column_stack([first, push.argmax(axis=1)]).astype(np.uint8)
