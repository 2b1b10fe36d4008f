"""Loading models by a hub name or from a folder. It loads torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers import logging

from mlcore.errors import InputError

SAFELY: dict[str, Any] = {"trust_remote_code": False, "use_safetensors": True}


@contextmanager
def loading(kind: str, name: str, advice: str = "") -> Iterator[None]:
    """Turns whatever goes wrong into one line that names the model."""
    logging.set_verbosity_error()  # Its table of unused weights would alarm users for nothing.
    logging.disable_progress_bar()
    try:
        if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
            raise ValueError("there is no such folder")
        yield
    except Exception as error:  # The hub, the file readers and the model classes each have their own.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"The {kind} “{name}” cannot be loaded: {cause}. {advice}".strip()) from error
