"""The `relsift` command. Each command imports its services when it runs, so that `--help` is instant."""

from webapp.cli import (
    accounts,
    bootstrap,
    data,
    deleting,
    exports,
    flags,
    models,
    operations,
    review,
    scores,
    sentences,
    team,
)
from webapp.cli.base import main

__all__ = [
    "accounts",
    "bootstrap",
    "data",
    "deleting",
    "exports",
    "flags",
    "main",
    "models",
    "operations",
    "review",
    "scores",
    "sentences",
    "team",
]
