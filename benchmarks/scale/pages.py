"""Every route that answers a GET, searches and filters, and a verdict with the next bag, over HTTP."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import quote
from uuid import uuid4

from tests.live import Http, Server

REPEATS = 5
SLOWEST_SHOWN = 12
WORDS = ["the", "senator", "kerensky soho", "no such words", "导演", "没有这个词"]
FILTERS = ["status=rejected", "status=flagged", "order=suspect&split=test", "order=random", "relation=2"]


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def time_all(server: Server, rows: Path, *, as_job: bool) -> None:
    found = json.loads(subprocess.check_output([sys.executable, "-m", __name__], env=server.env))
    http = Http(server.start("--processes", "1"), **found["headers"])
    try:
        time.sleep(3)  # The workers are starting.
        searches = [f"/p/p/review/?search={quote(words)}" for words in WORDS]
        searches += (f"/api/projects/p/queue/?limit=10&search={quote(words)}" for words in WORDS)
        searches += (
            f"/p/p/{name}/?search={quote(w)}" for name in ("documents", "entities", "bags") for w in WORDS
        )
        _report("Pages and routes", http, found["routes"])
        _report("Searches and filters", http, searches + [f"/p/p/review/?{query}" for query in FILTERS])
        if as_job:  # Before the verdicts, since an import slows down for reviewers.
            _jobs(http, rows)
        print(f"A verdict and the next bag: {median(_review(http)):.1f} ms")
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        peak, mapped = (
            int(re.findall(rf"{name}:\s*(\d+)", status)[0]) / 1000 for name in ("VmHWM", "RssFile")
        )
        print(f"Web process: {peak:.0f} MB at its peak; {mapped:.0f} MB are mapped files now", flush=True)
    finally:
        server.stop()


def _report(title: str, http: Http, paths: list[str]) -> None:
    timed = []
    for path in paths:
        first, status = milliseconds(partial(http.send, path)), http.response.status
        assert status < 500, path
        if status < 400:
            timed.append(
                (median(milliseconds(partial(http.send, path)) for _ in range(REPEATS)), first, path)
            )
    print(f"{title}: {len(timed)}, with a median of {median(row[0] for row in timed):.0f} ms. The slowest:")
    for later, first, path in sorted(timed, reverse=True)[:SLOWEST_SHOWN]:
        print(f"{later:8.0f} ms, at first {first:6.0f}  {path}")


def _review(http: Http) -> list[float]:
    card = http.send("/p/p/review/cards/")[1].decode()

    def verdict_and_next_bag() -> None:
        nonlocal card
        label, cursor = (re.findall(rf'data-{name}="(.*?)"', card)[0] for name in ("label", "cursor"))
        http("decisions/", {"verdicts": [{"id": f"label-{label}", "verdict": "wrong"}]})
        card = http.send(f"/p/p/review/cards/?cursor={cursor}")[1].decode()

    return [milliseconds(verdict_and_next_bag) for _ in range(100)]


def _jobs(http: Http, rows: Path) -> None:
    """As doccano is timed: from the request to the end of the job, and for an export to the last byte."""
    exporting = milliseconds(
        lambda: http.send(f"jobs/{http.ended(http('exports/', {'format': 'opennre'}))['id']}/file/")
    )
    name = http("/api/projects/", {"name": uuid4().hex})["name"]
    usual, http.prefix = http.prefix, f"/api/projects/{name}/"
    importing = milliseconds(lambda: http.ended(http.upload(rows)))
    http("delete/", {"name": name})
    http.prefix = usual
    print(f"Through the API: import {importing / 1000:.2f} s, export {exporting / 1000:.2f} s")


def _routes() -> list[str]:
    """With the first object of each kind."""
    from django.urls import NoReverseMatch, get_resolver, reverse

    from annotator.models import Label

    label = Label.objects.filter(project__name="p").earliest("pk")
    values = {
        "project": "p",
        "head": label.head_entity_id,
        "tail": label.tail_entity_id,
        "relation": label.relation_id,
    }
    top, found = get_resolver(), []
    for prefix, resolver in (("", top), ("api:", top.namespace_dict["api"][1])):
        for name in filter(lambda key: isinstance(key, str), resolver.reverse_dict):
            names = resolver.reverse_dict[name][0][0][1]
            with suppress(NoReverseMatch):
                found.append(reverse(prefix + name, kwargs={key: values.get(key, 1) for key in names}))
    queries = [
        "export/preview/?format=opennre&labels=cleaned",
        f"patterns/decide/?like={label.pk}",
        "patterns/decide/?search=senator",
    ]
    return [*found, *(f"/p/p/{query}" for query in queries)]


if __name__ == "__main__":
    from benchmarks.team import session_of
    from webapp.home import start_django

    start_django()
    print(json.dumps({"headers": session_of(uuid4().hex, "owner"), "routes": _routes()}))
