"""Processes that end when their parent does."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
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


class Pool:
    """A process for each argument."""

    def __init__(self, function: str, arguments: Sequence[Any]) -> None:
        self.function, self.arguments = function, arguments
        self.processes = [start(function, argument) for argument in arguments]

    def revive(self) -> None:
        self.processes = [
            process if process.is_alive() else start(self.function, argument)
            for process, argument in zip(self.processes, self.arguments, strict=True)
        ]

    def kill(self) -> None:
        for process in self.processes:
            process.kill()


def exit_after(wait: Callable[[], object]) -> None:
    def watch() -> None:
        wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def yield_to_reviewers() -> None:
    if sys.platform == "linux":  # A merely nice process still finishes its time slice first.
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    elif sys.platform != "win32":
        os.nice(19)


def _run(function: str, *arguments: Any) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    exit_after(parent.join)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    django.setup()
    import_string(function)(*arguments)
