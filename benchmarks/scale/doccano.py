"""The same steps in a doccano that is running already, through the requests that its own pages make."""

import json
import os
import time
from functools import partial
from pathlib import Path
from statistics import median

import requests

from benchmarks.scale.pages import REPEATS, WORDS, milliseconds


def time_beside(url: str, rows: Path) -> None:
    session = requests.Session()

    def call(method: str, path: str, **options: object) -> requests.Response:
        response = session.request(method, f"{url}/v1/{path}", **options)
        response.raise_for_status()
        return response

    def finished(started: requests.Response) -> str:
        task = started.json()["task_id"]
        while not (status := call("GET", f"tasks/status/{task}").json())["ready"]:
            time.sleep(0.1)
        assert not status["error"], status
        return task

    account = {"username": os.environ["DOCCANO_USER"], "password": os.environ["DOCCANO_PASSWORD"]}
    call("POST", "auth/login/", json=account)
    session.headers["X-CSRFToken"] = session.cookies["csrftoken"]
    kind = {
        "project_type": "SequenceLabeling",
        "resourcetype": "SequenceLabelingProject",
        "use_relation": True,
    }
    created = call(
        "POST", "projects", json={"name": "p", "description": "p", "allow_overlapping": True, **kind}
    )
    project, content = (
        f"projects/{created.json()['id']}",
        "\n".join(map(_converted, rows.read_bytes().splitlines())),
    )

    def import_all() -> None:
        upload = call("POST", "fp/process/", files={"filepond": ("rows.jsonl", content)}).text
        asked = {"format": "JSONL", "task": "RelationExtraction", "uploadIds": [upload], "encoding": "utf_8"}
        finished(call("POST", f"{project}/upload", json=asked))

    def export_all() -> None:
        task = finished(
            call("POST", f"{project}/download", json={"format": "JSONL", "exportApproved": False})
        )
        call("GET", f"{project}/download", params={"taskId": task})

    def decide_and_next(offset: int) -> None:
        [example] = call("GET", f"{project}/examples", params={"limit": 1, "offset": offset}).json()[
            "results"
        ]
        for part in ("spans", "relations"):
            call("GET", f"{project}/examples/{example['id']}/{part}")
        call("POST", f"{project}/examples/{example['id']}/states", json={})

    importing, exporting = milliseconds(import_all), milliseconds(export_all)
    searches = [
        partial(call, "GET", f"{project}/examples", params={"limit": 10, "q": words}) for words in WORDS
    ]
    stored = call("GET", f"{project}/examples", params={"limit": 1}).json()["count"]
    print(f"doccano, {stored:,} sentences: import {importing / 1000:.1f} s, export {exporting / 1000:.1f} s")
    print(f"  search {median(map(milliseconds, searches * REPEATS)):.0f} ms")
    deciding = median(milliseconds(partial(decide_and_next, n)) for n in range(50))
    print(f"  a decision and the next {deciding:.0f} ms")


def _converted(line: bytes) -> str:
    row = json.loads(line)
    spans = [
        {"id": at, "label": end, "start_offset": row[end]["pos"][0], "end_offset": row[end]["pos"][1]}
        for at, end in enumerate("ht")
    ]
    relation = {"from_id": 0, "to_id": 1, "type": row["relation"]}
    return json.dumps({"text": row["text"], "entities": spans, "relations": [relation]})
