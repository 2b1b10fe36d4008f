"""Files of arrays that follow from a project's state. Whoever first needs one makes it, for all processes."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from annotator.models import Project
from mlcore.arrays import Arrays

Kind = TypeVar("Kind", bound=Arrays)
VERSIONS_KEPT = 3


def path_of(project: Project, family: str, version: object) -> Path:
    return project.folder / "derived" / family / f"{version}.safetensors"


def arrays(path: Path, kind: Any, make: Callable[[], Kind]) -> Kind:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.parent.with_suffix(".lock")):
            if not path.exists():
                make().save(path)
                _prune(path.parent)
    return _mapped(path, kind)


@lru_cache(maxsize=4)
def _mapped(path: Path, kind: Any) -> Any:
    return kind.mapped(path)


def _prune(folder: Path) -> None:
    kept = {path.stem for path in sorted(folder.glob("*.safetensors"), key=os.path.getmtime)[-VERSIONS_KEPT:]}
    for path in folder.iterdir():
        if path.stem not in kept:
            with suppress(OSError):  # Windows keeps a file that is mapped.
                path.unlink()
