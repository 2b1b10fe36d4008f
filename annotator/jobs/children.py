"""Processes that end when their parent does."""

import multiprocessing
import os
import sys
import threading
from multiprocessing.process import BaseProcess
from typing import Any

import django
from django.db import connections
from django.utils.module_loading import import_string

# A fork has Django loaded already, and shares that memory. It is safe only on Linux.
_CONTEXT: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


def start(function: str, *arguments: Any) -> BaseProcess:
    connections.close_all()  # Two processes cannot share one.
    process = _CONTEXT.Process(target=_run, args=(function, *arguments))
    process.start()
    return process


def exit_after(wait: Any) -> None:
    def watch() -> None:
        wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def yield_to_reviewers() -> None:
    if sys.platform != "win32":
        os.nice(19)


def _run(function: str, *arguments: Any) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    exit_after(parent.join)
    django.setup()
    import_string(function)(*arguments)
