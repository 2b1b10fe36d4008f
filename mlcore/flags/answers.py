"""An entailment model's answers, kept so that no text and claim is asked about twice."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from mlcore.flags.questions import Question

_RECORD = np.dtype([("key", "<u8"), ("odds", "<f4"), ("check", "<u4")])


def keys_of(questions: Iterable[Question]) -> np.ndarray:
    return np.fromiter((xxh3_64_intdigest("\0".join(question).encode()) for question in questions), np.uint64)


class AnswerCache:
    """One append-only file for each model."""

    def __init__(self, folder: Path, model: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        # A folder's weights may be replaced under the same name.
        weights = sorted(Path(model).glob("*.safetensors")) if Path(model).is_dir() else []
        identity = repr((model, [(path.stat().st_size, path.stat().st_mtime_ns) for path in weights]))
        self.path = folder / f"{xxh3_64_hexdigest(identity.encode())}.answers"

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Log odds, and NaN for what was never asked."""
        content = self.path.read_bytes() if self.path.exists() else b""
        records = np.frombuffer(content, _RECORD, len(content) // _RECORD.itemsize)
        records = records[records["check"] == _check(records)]
        if not len(records):
            return np.full(len(keys), np.nan, np.float32)
        order = np.argsort(records["key"], kind="stable")
        found = records[order[np.searchsorted(records["key"][order], keys).clip(max=len(order) - 1)]]
        return np.where(found["key"] == keys, found["odds"], np.nan)

    def add(self, keys: np.ndarray, odds: np.ndarray) -> None:
        records = np.empty(len(keys), _RECORD)
        records["key"], records["odds"] = keys, odds
        records["check"] = _check(records)
        with self.path.open("ab") as stream:
            # A kill or a full disk may have left half a record, which its check gives away.
            stream.write(bytes(-stream.tell() % _RECORD.itemsize) + records.tobytes())


def _check(records: np.ndarray) -> np.ndarray:
    return records["key"].astype(np.uint32) ^ records["odds"].copy().view(np.uint32) ^ np.uint32(0x9E3779B9)
