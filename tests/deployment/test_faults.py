"""Killing the processes of a real installation while it works. KILLS=100 is the long form."""

import json
import os
import random
import shutil
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.client import HTTPException
from itertools import count, cycle, islice
from uuid import uuid4

import psutil
import pytest

from tests.live import Http, Server, wait_until
from tests.needs import require

KILLS = int(os.environ.get("KILLS", 5))  # over both set-ups
ROWS = 3_000
# About how long each runs, and so within which time a kill meets it.
SECONDS = {"import": 0.5, "align": 0.5, "train": 5, "flag": 2, "export": 0.3}


def write_rows(path, numbers):
    with path.open("w") as stream:
        for n in numbers:
            head, tail, relation = f"H{n:07}", f"T{n:07}", ("met", "saw")[n % 2]
            ends = {"h": {"name": head, "pos": [0, 8]}, "t": {"name": tail, "pos": [13, 21]}}
            print(
                json.dumps({"id": n, "text": f"{head} {relation} {tail}.", "relation": relation, **ends}),
                file=stream,
            )
    return path


class Broker:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)


class Reviewer(threading.Thread):
    """Gives verdicts throughout, and notes which were acknowledged and how many labels it was shown."""

    def __init__(self, server, token):
        super().__init__(daemon=True)
        self.api, self.acknowledged, self.totals = Http(server, token), set(), set()
        self.over = threading.Event()
        self.start()

    def run(self):
        while not self.over.wait(0.2):
            verdict = {"id": str(len(self.acknowledged) % 200), "verdict": "right"}
            with suppress(OSError, HTTPException, AssertionError):
                self.acknowledged.add(
                    self.api("decisions/", {"token": str(uuid4()), "verdicts": [verdict]})["token"]
                )
                self.totals.add(self.api("stats/")["labels"])

    def check(self, api):
        self.over.set()
        self.join()
        pages = (
            api(f"decisions/?limit=1000&offset={at}") for at in range(0, api("decisions/")["count"], 1000)
        )
        assert self.acknowledged and self.acknowledged <= {
            one["token"] for page in pages for one in page["results"]
        }


class Installation:
    def __init__(self, folder, server, broker=None):
        self.folder, self.server, self.broker = folder, server, broker
        self.token, self.rounds = server.new_owner(), count(1)
        self.api = Http(server.start(), self.token)
        self.api("/api/projects/", {"name": "p"})
        (folder / "kb.csv").write_text("head,relation,tail\nAnn,met,Bob\n")
        (folder / "raw.jsonl").write_text(
            "".join(f'{{"text": "Ann met Bob on day {n}."}}\n' for n in range(ROWS))
        )
        self.api.upload(folder / "kb.csv", kind="kb")
        self.api.upload(folder / "raw.jsonl")
        self.api.ended(self.api.upload(write_rows(folder / "rows.jsonl", range(200))))
        self.api.ended(self.api("flag/", {}))
        self.reviewer, self.aligned = Reviewer(server, self.token), False

    def begin(self, kind):
        """The job, and how many labels it adds."""
        number = next(self.rounds)
        if kind == "import":
            return self.api.upload(
                write_rows(self.folder / "rows.jsonl", range(number * ROWS, (number + 1) * ROWS))
            ), ROWS
        if kind == "align":
            self.aligned = not self.aligned
            return self.api(
                "align/", {"settings": {"banned": [] if self.aligned else ["Ann"]}}
            ), ROWS if self.aligned else -ROWS
        asked = {
            "train": ("train/", {"model": "pcnn-att", "settings": {"epochs": 1, "seed": number}}),
            "flag": ("flag/", {}),
            "export": ("exports/", {"format": "opennre"}),
        }
        return self.api(*asked[kind]), 0

    def kill(self, victim, draw):
        server = self.server
        if victim == "web":
            server.process.kill()
            server.process.communicate()
            self.api = Http(server.start(), self.token)
        elif victim == "broker":
            self.broker.process.kill()
            self.broker.process.wait()
            self.broker.start()
        else:
            # Whatever runs a job now, or one of the processes above it.
            pools = [psutil.Process(one.pid) for one in server.workers] or psutil.Process(
                server.process.pid
            ).children()
            with suppress(psutil.NoSuchProcess):
                busy = [
                    [pool, one, job] for pool in pools for one in pool.children() for job in one.children()
                ]
                draw.choice(draw.choice(busy or [pools])).kill()
            time.sleep(0.1)
            for dead in [one for one in server.workers if one.poll() is not None]:
                server.workers.remove(dead)
                server.start_worker()

    def survive(self, kind, victim, draw):
        """Return the state in which the kill left the job."""
        before = self.api("stats/")
        self.reviewer.totals = set()
        job, added = self.begin(kind)
        if victim != "broker":  # The broker matters while a job waits.
            wait_until(lambda: self.api(f"jobs/{job['id']}/")["state"] != "queued")
            time.sleep(draw.uniform(0, SECONDS[kind]))
        self.kill(victim, draw)
        state = (job := self.api.ended(job))["state"]
        if state != "done":
            now = self.api("stats/")
            assert (state, job["error"]) == ("failed", "It was interrupted, and nothing was changed.")
            assert (now["labels"], now["runs"]) == (before["labels"], before["runs"])
            assert self.api.send(f"jobs/{job['id']}/file/")[0] == 404
            job = self.api.ended(self.api(f"jobs/{job['id']}/retry/", {}))
        after = self.api("stats/")
        assert job["state"] == "done", job
        assert (after["labels"], after["runs"]) == (
            before["labels"] + added,
            before["runs"] + (kind == "train"),
        )
        assert self.reviewer.totals <= {before["labels"], after["labels"]}
        if kind == "export":
            assert len(self.api.send(f"jobs/{job['id']}/file/")[1].splitlines()) == after["labels"]
        return state


@contextmanager
def installation(folder, home, *, team):
    broker = Broker() if team else None
    env = {"REDIS_URL": f"redis://127.0.0.1:{broker.port}"} if team else {}
    with (folder / "log").open("a") as log:
        server = Server(home, team, log, RELSIFT_LOG="json", **env)
        try:
            yield (running := Installation(folder, server, broker))
            running.reviewer.check(running.api)
        finally:
            if server.process:
                server.stop()
            if broker:
                broker.process.kill()
    lines = [
        json.loads(line) for line in (folder / "log").read_text().splitlines() if '"Job started"' in line
    ]
    assert set(Counter(line["job"] for line in lines).values()) == {1}


@pytest.mark.parametrize("team", [False, True], ids=["embedded", "team"])
def test_kills_lose_nothing(request, tmp_path, team):
    if team:
        request.getfixturevalue("services")
    draw = random.Random(team)
    kinds = islice(cycle(SECONDS), 0 if team else 3, None)
    victims = cycle(["worker", "web", "broker"] if team else ["worker", "web", "web", "worker"])
    with installation(tmp_path, tmp_path / "home", team=team) as running:
        states = Counter(
            running.survive(next(kinds), next(victims), draw) for _ in range((KILLS + team) // 2)
        )
    print(states)


def test_a_full_disk_loses_nothing(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]
    require(
        shutil.which("mount") and subprocess.run(mount).returncode == 0,
        "it needs the right to mount a small disk",
    )
    try:
        with installation(tmp_path, disk / "home", team=False) as running:
            api, rows = running.api, write_rows(tmp_path / "more.jsonl", range(1_000, 16_000))
            (disk / "ballast").write_bytes(
                bytes(shutil.disk_usage(disk).free - rows.stat().st_size - 500_000)
            )
            job = api.upload(rows)
            wait_until(
                lambda: shutil.disk_usage(disk).free < 4096 or api(f"jobs/{job['id']}/")["finished_at"]
            )
            time.sleep(1)
            (disk / "ballast").unlink()

            assert (api.ended(job)["state"], api("stats/")["labels"]) == ("failed", 200)
            assert api.ended(api(f"jobs/{job['id']}/retry/", {}))["result"]["added"]["labels"] == 15_000
            assert running.reviewer.totals <= {200, 15_200}
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
