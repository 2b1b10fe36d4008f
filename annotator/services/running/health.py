"""Whether the parts of an installation work, and how busy they are."""

import os
import socket
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import timedelta
from tempfile import TemporaryFile

from django.conf import settings
from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from annotator.models import Job, Project, Worker
from annotator.services.running import jobs

REQUESTS = Histogram(
    "relsift_request_seconds", "Time to answer a request.", ["route", "status"], registry=None
)


def checks() -> dict[str, bool]:
    return {"database": _works(Project.objects.exists), "broker": _works(_connect), "storage": _works(_write)}


def workers(*, here: bool = False) -> dict[str, int]:
    """How many take each queue."""
    alive = Worker.objects.alive()
    alive = alive.filter(host=socket.gethostname()) if here else alive
    return dict.fromkeys((*jobs.QUEUES, jobs.GPU), 0) | dict(alive.values_list("queue").annotate(Count("pk")))


def report_workers(pid: int, queues: Collection[str]) -> None:
    """That a process on this host takes these queues. None says that it has stopped."""
    host, now = socket.gethostname(), timezone.now()
    own = Worker.objects.filter(host=host, pid=pid)
    if own.update(seen_at=now) != len(queues):
        (own | Worker.objects.filter(seen_at__lt=now - timedelta(hours=1))).delete()
        Worker.objects.bulk_create(Worker(host=host, pid=pid, queue=queue, seen_at=now) for queue in queues)


def metrics() -> bytes:
    """As Prometheus reads them."""
    registry = CollectorRegistry()
    registry.register(MultiProcessCollector(None) if "PROMETHEUS_MULTIPROC_DIR" in os.environ else REQUESTS)
    registry.register(_Gauges())
    return generate_latest(registry)


def _works(check: Callable[[], object]) -> bool:
    try:
        check()
    except Exception:
        return False
    return True


def _connect() -> None:
    from celery import current_app

    with current_app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)


def _write() -> None:
    with TemporaryFile(dir=settings.RELSIFT_HOME, buffering=0) as stream:
        stream.write(b"?")


class _Gauges:
    def collect(self) -> Iterator[GaugeMetricFamily]:
        states = dict.fromkeys(Job.State.values, 0) | dict(
            Job.objects.values_list("state").annotate(Count("pk"))
        )
        yield _gauge("relsift_up", "Whether a part works.", "part", checks())
        yield _gauge("relsift_workers", "Workers that take a queue.", "queue", workers())
        yield _gauge("relsift_jobs", "Jobs by their state.", "state", states)
        oldest = Job.objects.filter(state=Job.State.QUEUED).aggregate(at=Min("created_at"))["at"]
        wait = (timezone.now() - oldest).total_seconds() if oldest else 0
        yield GaugeMetricFamily("relsift_longest_wait_seconds", "Of a job that has not started.", wait)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
