"""Commands for whoever runs an installation."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from mlcore.errors import InputError
from webapp.cli.base import FILE, Result, command


@command("serve")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--demo", is_flag=True, help="Create the demo project.")
@click.option("--open", "open_browser", is_flag=True, help="Open it in the browser.")
@click.option("--no-workers", is_flag=True, help="Leave the jobs to `relsift worker`.")
@click.option(
    "--processes", type=click.IntRange(1, 64), help="For pages. With PostgreSQL, by default up to 4."
)
def serve(
    host: str, port: int, demo: bool, open_browser: bool, no_workers: bool, processes: int | None
) -> None:
    """Start the web server and its workers."""
    from django.conf import settings

    if no_workers:
        _need_redis()
    can_fork = sys.platform == "linux"
    processes = (processes or min(os.cpu_count() or 1, 4 if settings.DATABASE_URL else 1)) if can_fork else 1
    with TemporaryDirectory() as counters:
        if processes > 1:  # The metrics' library reads it as it is imported.
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = counters
        from webapp import server

        server.serve(
            host,
            port,
            processes=processes,
            with_demo=demo,
            open_browser=open_browser,
            with_workers=not no_workers,
        )


@command("worker")
@click.option("--gpu", type=click.IntRange(0), help="Take the model jobs on this GPU, one at a time.")
def worker(gpu: int | None) -> None:
    """Take jobs, on this host or another."""
    from annotator.services.running import jobs
    from webapp.worker import work

    _need_redis()
    os.environ["CUDA_VISIBLE_DEVICES"] = "" if gpu is None else str(gpu)
    work(jobs.QUEUES if gpu is None else [jobs.GPU])


def _need_redis() -> None:
    from django.conf import settings

    if not settings.REDIS_URL:
        raise InputError("Separate workers need Redis. Set REDIS_URL.")


@command("health")
@click.option("--worker", "of_worker", is_flag=True, help="Fail too if no worker runs on this host.")
def check_health(of_worker: bool) -> Result:
    """Check the database, the broker and the data folder, and count the workers."""
    import webapp.celery  # noqa: F401
    from annotator.services.running import health

    found = health.checks()
    if failing := [part for part, works in found.items() if not works]:
        raise InputError(f"Not working: {', '.join(failing)}.")
    if of_worker and not any(health.workers(here=True).values()):
        raise InputError("No worker runs on this host.")
    return {**found, "workers": health.workers()}


@command("backup")
@click.argument("file", type=FILE)
@click.option("--project", "names", multiple=True, metavar="NAME", help="Only these, with their members.")
def back_up(file: Path, names: tuple[str, ...]) -> Result:
    """Write the accounts and the projects, with their runs and files, to one zip."""
    from annotator.services.project import projects
    from annotator.services.running import backups
    from webapp.cli.bar import Bar

    with Bar() as bar:
        return backups.write(file, [projects.named(name) for name in names], bar)


@command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> Result:
    """Add the contents of a backup, from SQLite or PostgreSQL to either."""
    from annotator.services.running import backups
    from webapp.cli.bar import Bar

    with Bar() as bar:
        return backups.restore(file, bar)
