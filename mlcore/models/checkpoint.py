"""Where a training run stands, kept in a file for the next attempt at the same run."""

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from zlib import crc32

import msgspec
import numpy as np
from safetensors import SafetensorError

from mlcore import arrays

State = dict[str, np.ndarray]

SECONDS_APART = 30.0
_WORK_PER_WRITE = 50  # so that writing a large model takes a fiftieth of the time at most


class Position(msgspec.Struct):
    curve: list[tuple[float, float | None]] = []  # each finished epoch's loss and dev score
    losses: list[float] = []  # of the steps since
    kept_epoch: int = 0


class Checkpoint:
    """Its file is named after all that decides the run, so no other run finds it. No folder, no file."""

    def __init__(self, folder: Path | None = None, run: Iterable[object] = ()) -> None:
        self._folder, self._run = folder, run
        self._path: Path | None = None
        self._due = time.monotonic() + SECONDS_APART

    def read(self, *, start: State) -> tuple[Position, dict[str, State]] | None:
        """The weights at the `start` stand for what was read from files: word vectors, or an encoder."""
        if self._folder is None:
            return None
        name = blake2b(digest_size=16)
        for part in (*self._run, [crc32(np.ascontiguousarray(array).data) for array in start.values()]):
            name.update(msgspec.json.encode(part))
        self._path = self._folder / f"{name.hexdigest()}.safetensors"
        # One that a power cut has damaged is as good as none.
        with suppress(FileNotFoundError, SafetensorError, msgspec.DecodeError):
            stored = arrays.load(self._path)
            position = arrays.from_json(stored.pop("position"), Position)
            states: dict[str, State] = defaultdict(dict)
            for key, array in stored.items():
                group, _, own = key.partition("/")
                states[group][own] = array
            return position, states
        return None

    def is_due(self) -> bool:
        return self._path is not None and time.monotonic() >= self._due

    def write(self, position: Position, **states: State) -> None:
        assert self._path
        started = time.monotonic()
        flat = {f"{group}/{own}": array for group, state in states.items() for own, array in state.items()}
        arrays.save(flat | {"position": arrays.as_json(position)}, self._path)
        now = time.monotonic()
        self._due = now + max(SECONDS_APART, _WORK_PER_WRITE * (now - started))
