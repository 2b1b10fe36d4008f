"""`relsift serve`: the web server and its workers, started and stopped as one."""

import ctypes
import gc
import logging
import os
import platform
import signal
import socket
import subprocess
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote

import waitress
from django.conf import settings
from django.db import connection
from django.urls import reverse
from filelock import FileLock, Timeout

from annotator.jobs import children
from annotator.services.people import accounts
from annotator.services.project import demo
from annotator.services.running import jobs
from annotator.services.running.upkeep import Upkeep
from mlcore.errors import InputError
from webapp.celery import app
from webapp.wsgi import application

logger = logging.getLogger(__name__)
SUPERVISE_SECONDS = 0.5
RETRY_SECONDS = 2
EVERY_INTERFACE = ("0.0.0.0", "::")
_M_ARENA_MAX = -8


def serve(
    host: str, port: int, *, processes: int, with_demo: bool, open_browser: bool, with_workers: bool
) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # A shell starts background jobs with SIGINT ignored.
        signal.signal(stop, signal.default_int_handler)
    _allow_many_open_files()
    if platform.libc_ver()[0] == "glibc":  # Or each thread keeps the most memory that it ever needed.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    name = f"[{host}]" if ":" in host else host
    if not settings.RELSIFT_URL:
        settings.ALLOWED_HOSTS.append("*" if host in EVERY_INTERFACE else name)
    with suppress(KeyboardInterrupt), _only_server(), _listen(host, port) as listener:
        _prepare_broker()
        workers, servers = _start_workers() if with_workers else None, None
        try:
            start = reverse("overview", args=[demo.ensure().name]) if with_demo else "/"
            site = f"http://{'localhost' if host in EVERY_INTERFACE else name}:{listener.getsockname()[1]}"
            gc.freeze()
            servers = children.Pool("webapp.server.answer", [listener] * processes * (processes > 1))
            if processes == 1:
                threading.Thread(target=answer, args=[listener], daemon=True).start()
            _announce(settings.RELSIFT_URL or site, start, open_browser)
            upkeep = Upkeep()
            while True:
                servers.revive()
                if workers and workers.poll() is not None:
                    workers = _start_workers()
                time.sleep(SUPERVISE_SECONDS)
                _keep_up(upkeep)
        finally:
            if servers:
                servers.kill()
            if workers:
                workers.communicate()  # It closes the pipe, on which the workers and their jobs end.


def answer(listener: socket.socket) -> None:
    gc.set_threshold(10_000)  # Requests do make cycles.
    sys.setswitchinterval(0.0005)  # A request that holds the database must not wait for one that renders.
    proxy: dict[str, Any] = {
        "trusted_proxy": "*",
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }
    waitress.serve(
        application,
        sockets=[listener],
        threads=8,
        connection_limit=2_000,
        max_request_body_size=settings.MAX_UPLOAD_BYTES,
        asyncore_use_poll=True,
        _quiet=True,
        **proxy if settings.BEHIND_PROXY else {},
    )


def _announce(site: str, start: str, open_browser: bool) -> None:
    lines = [f"relsift is running at {site}{start}", f"Data is in {settings.RELSIFT_HOME}. Ctrl-C stops it."]
    if token := accounts.setup_token():
        start = f"{reverse('setup', args=[token])}?next={quote(start)}"
        lines += ["", "Create the owner's account with this one-time link:", site + start, ""]
    print(*lines, sep="\n", flush=True)
    if open_browser and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()):
        threading.Thread(target=webbrowser.open, args=[site + start], daemon=True).start()


def _keep_up(upkeep: Upkeep) -> None:
    try:
        upkeep.tick()
    except Exception:
        logger.exception("Checking on the jobs failed")
        connection.close()
        time.sleep(RETRY_SECONDS)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --port or --host."
        ) from error


def _allow_many_open_files() -> None:
    """Each file of an uploaded folder is open until its request ends."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (max(soft, 2 * settings.DATA_UPLOAD_MAX_NUMBER_FILES), hard)
            )


@contextmanager
def _only_server() -> Iterator[None]:
    try:
        with FileLock(settings.RELSIFT_HOME / "serve.lock", timeout=0):
            yield
    except Timeout as error:
        raise InputError(f"relsift is already serving {settings.RELSIFT_HOME}.") from error


def _prepare_broker() -> None:
    if not settings.REDIS_URL:
        # The job rows are the truth, so the broker starts empty. Its tables are made before workers race to.
        (settings.RELSIFT_HOME / "broker.sqlite3").unlink(missing_ok=True)
        with app.connection_for_write() as broker:
            for queue in jobs.QUEUES:
                broker.default_channel.queue_declare(queue)
    jobs.resend_all()


def _start_workers() -> "subprocess.Popen[bytes]":
    """A group of its own keeps Ctrl-C from them. A session of its own would void their lower priority."""
    command = [sys.executable, "-P", "-m", "webapp.worker", *jobs.QUEUES]
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
