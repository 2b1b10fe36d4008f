"""Named arrays in a safetensors file."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, Self
from uuid import uuid4

import msgspec
import numpy as np
from safetensors.numpy import load_file, save_file


def save(arrays: Mapping[str, np.ndarray], path: Path) -> None:
    """A reader finds the old file or the new one, never half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"partial-{uuid4().hex}")
    try:
        save_file({name: np.asarray(array, order="C") for name, array in arrays.items()}, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(path: Path) -> dict[str, np.ndarray]:
    return load_file(path)


def mapped(path: Path) -> dict[str, np.ndarray]:
    """Read-only, and in memory only as far as they are used."""
    content = np.memmap(path, np.uint8, "r").view(np.ndarray)
    start = 8 + int(content[:8].view("<u8")[0])
    return {
        name: content[start:][slice(*one["data_offsets"])].view(_dtype(one["dtype"])).reshape(one["shape"])
        for name, one in from_json(content[8:start], dict).items()
    }


def _dtype(name: str) -> str:
    return "?" if name == "BOOL" else f"<{name[0].lower()}{int(name[1:]) // 8}"


def as_json(value: object) -> np.ndarray:
    return np.frombuffer(msgspec.json.encode(value), np.uint8)


def from_json(array: np.ndarray, kind: Any) -> Any:
    return msgspec.json.decode(array.tobytes(), type=kind)


class Arrays:
    """A dataclass of arrays, kept as one file."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def save(self, path: Path) -> None:
        save({field.name: getattr(self, field.name) for field in fields(self)}, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load(path))

    @classmethod
    def mapped(cls, path: Path) -> Self:
        return cls(**mapped(path))
