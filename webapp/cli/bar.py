import sys
from typing import Any

from tqdm import tqdm

from mlcore.progress import Progress


class Bar(Progress):
    """A progress bar on standard error, where that is a terminal."""

    def __enter__(self) -> "Bar":
        self._bar = tqdm(
            total=100,
            miniters=0,
            leave=False,
            disable=None,
            bar_format="{desc} {percentage:3.0f}% {bar} {elapsed}",
        )
        return self

    def __exit__(self, *error: Any) -> None:
        self._bar.close()

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        self._bar.set_description_str(stage, refresh=False)
        self._bar.update((min(100 * done / total, 100) if total else 0) - self._bar.n)

    def log(self, message: str) -> None:
        tqdm.write(message, file=sys.stderr)
