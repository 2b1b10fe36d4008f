class Progress:
    """Receives news of long work. This one ignores it; a subclass may raise to stop the work."""

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        """`done` of `total` units of `stage` are finished. A total of 0 means that it is unknown."""

    def log(self, message: str) -> None:
        """A line worth keeping."""

    def epoch(self, number: int, *, loss: float, dev_score: float | None) -> None:
        """One point of the training curve."""


class Part(Progress):
    """Shows whatever reports to it as the `size` units after `done` of a longer stage."""

    def __init__(self, whole: Progress, stage: str, done: float, size: float, total: float) -> None:
        self._report = lambda share: whole.step(stage, done + share * size, total)

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        self._report(done / total if total else 0)


SILENT = Progress()
