"""`relsift serve`: the web server and its workers, started and stopped as one."""

import logging
import os
import signal
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.db import connection
from django.urls import reverse
from filelock import FileLock, Timeout
from waitress.server import create_server

from annotator.services import accounts, demo, jobs
from annotator.services.upkeep import Upkeep
from mlcore.errors import InputError
from webapp.celery import app
from webapp.wsgi import application

logger = logging.getLogger(__name__)
SUPERVISE_SECONDS = 0.5
RETRY_SECONDS = 2
EVERY_INTERFACE = ("0.0.0.0", "::")


def serve(host: str, port: int, *, with_demo: bool, open_browser: bool, with_workers: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _allow_many_open_files()
    name = f"[{host}]" if ":" in host else host
    if not settings.RELSIFT_URL:
        settings.ALLOWED_HOSTS.append("*" if host in EVERY_INTERFACE else name)
    with suppress(KeyboardInterrupt), _only_server():
        server = _listen(host, port)
        with _supervision(with_workers):
            start = reverse("overview", args=[demo.ensure().name]) if with_demo else "/"
            port = getattr(server, "effective_port", port)
            site = settings.RELSIFT_URL or f"http://{'localhost' if host in EVERY_INTERFACE else name}:{port}"
            print(
                f"relsift is running at {site}{start}\nData is in {settings.RELSIFT_HOME}. Ctrl-C stops it."
            )
            if token := accounts.setup_token():
                start = f"{reverse('setup', args=[token])}?next={quote(start)}"
                print(f"\nCreate the owner's account with this one-time link:\n{site}{start}\n")
            sys.stdout.flush()
            if open_browser and (
                sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
            ):
                threading.Thread(target=webbrowser.open, args=[site + start], daemon=True).start()
            server.run()


def _listen(host: str, port: int) -> Any:
    proxy: dict[str, Any] = {
        "trusted_proxy": "*",
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }
    try:
        return create_server(
            application,
            host=host,
            port=port,
            threads=8,
            connection_limit=2_000,
            max_request_body_size=settings.MAX_UPLOAD_BYTES,
            asyncore_use_poll=True,
            **proxy if settings.BEHIND_PROXY else {},
        )
    except (OSError, ValueError) as error:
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


@contextmanager
def _supervision(with_workers: bool) -> Iterator[None]:
    if not settings.REDIS_URL:
        # The job rows are the truth, so the broker starts empty. Its tables are made before workers race to.
        (settings.RELSIFT_HOME / "broker.sqlite3").unlink(missing_ok=True)
        with app.connection_for_write() as broker:
            for queue in jobs.QUEUES:
                broker.default_channel.queue_declare(queue)
    jobs.resend_all()
    workers = _start_workers() if with_workers else None
    stopping, upkeep = threading.Event(), Upkeep()

    def supervise() -> None:
        nonlocal workers
        while not stopping.wait(SUPERVISE_SECONDS):
            try:
                if workers and workers.poll() is not None:
                    workers = _start_workers()
                upkeep.tick()
            except Exception:
                logger.exception("Checking on the jobs failed")
                connection.close()
                stopping.wait(RETRY_SECONDS)

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()
        if workers:
            workers.communicate()  # It closes the pipe, on which the workers and their jobs end.


def _start_workers() -> "subprocess.Popen[bytes]":
    """A group of its own keeps Ctrl-C from them. A session of its own would void their lower priority."""
    command = [sys.executable, "-P", "-m", "webapp.worker", *jobs.QUEUES]
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
