"""The folder of a trained model: a description in JSON, and weights in safetensors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from safetensors import SafetensorError

from mlcore.errors import InputError

WEIGHTS = "weights.safetensors"
_VERSION = 1
_DESCRIPTION = "model.json"


class Description(msgspec.Struct):
    model: str
    settings: Any
    schema: Any  # what the model can predict
    threshold: float | None = None  # a bag model's, if it had dev facts to choose one by
    version: int = _VERSION

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _DESCRIPTION).write_bytes(msgspec.json.format(msgspec.json.encode(self, order="sorted")))


@contextmanager
def opened(folder: Path) -> Iterator[Description]:
    """Whatever cannot be read inside the block gives one clear error."""
    try:
        description = msgspec.json.decode((folder / _DESCRIPTION).read_bytes(), type=Description)
        if description.version != _VERSION:
            raise InputError(
                f"{folder} holds a model of version {description.version}, and this relsift reads "
                f"version {_VERSION}. Train it again."
            )
        yield description
    except (OSError, KeyError, RuntimeError, msgspec.MsgspecError, SafetensorError) as error:
        raise InputError(f"{folder} does not hold a readable model: {error}") from error
