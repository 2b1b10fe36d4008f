from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, Self
from uuid import uuid4

import numpy as np
from safetensors.numpy import load_file, save_file


class Arrays:
    """A dataclass of arrays, kept as one safetensors file."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def save(self, path: Path) -> None:
        """A reader finds the old file or the new one, never half of it."""
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{uuid4().hex}")
        save_file(
            {field.name: np.ascontiguousarray(getattr(self, field.name)) for field in fields(self)}, partial
        )
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))
