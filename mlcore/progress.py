class Progress:
    """Receives news of long work. This one ignores it; a subclass may raise to stop the work."""

    def step(self, stage: str, done: float = 0, total: float = 0) -> None:
        """`done` of `total` units of `stage` are finished. A total of 0 means that it is unknown."""

    def log(self, message: str) -> None:
        """A line worth keeping."""

    def epoch(self, number: int, *, loss: float, dev_auc: float | None) -> None:
        """One point of the training curve."""


SILENT = Progress()
