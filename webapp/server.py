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
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.urls import reverse
from filelock import FileLock, Timeout
from waitress.server import create_server

from annotator.services import accounts, advice, demo, jobs, uploads
from annotator.services.upkeep import Upkeep
from mlcore.errors import InputError
from webapp.celery import app
from webapp.wsgi import application

logger = logging.getLogger(__name__)
SUPERVISE_SECONDS = 0.5
EVERY_INTERFACE = ("0.0.0.0", "::")


def serve(host: str, port: int, *, with_demo: bool, open_browser: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _allow_many_open_files()
    name = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append("*" if host in EVERY_INTERFACE else name)
    with suppress(KeyboardInterrupt), _only_server():
        server = _listen(host, port)
        with _workers():
            start = reverse("overview", args=[demo.ensure().name]) if with_demo else "/"
            port = getattr(server, "effective_port", port)
            site = f"http://{'localhost' if host in EVERY_INTERFACE else name}:{port}"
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
    try:
        return create_server(
            application,
            host=host,
            port=port,
            threads=8,
            max_request_body_size=settings.MAX_UPLOAD_BYTES,
            asyncore_use_poll=True,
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
def _workers() -> Iterator[None]:
    # The job rows are the truth, so the broker starts empty. Its tables are made before workers race to.
    (settings.RELSIFT_HOME / "broker.sqlite3").unlink(missing_ok=True)
    with app.connection_for_write() as broker:
        for queue in jobs.QUEUES:
            broker.default_channel.queue_declare(queue)
    jobs.reconcile(resend_after=timedelta(0))
    jobs.send(advice.MEASURE_TASK, queue="models")
    workers = {queue: _start_worker(queue) for queue in jobs.QUEUES}
    stopping, upkeep = threading.Event(), Upkeep()

    def supervise() -> None:
        while not stopping.wait(SUPERVISE_SECONDS):
            try:
                workers.update(
                    {
                        queue: _start_worker(queue)
                        for queue, worker in workers.items()
                        if worker.poll() is not None
                    }
                )
                jobs.reconcile()
                uploads.delete_old()
                upkeep.tick()
            except Exception:
                logger.exception("Checking on the jobs failed")

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()
        for worker in workers.values():
            worker.communicate()  # It closes the pipe, on which the worker and its job end.


def _start_worker(queue: str) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", "-m", "webapp.worker", queue]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
