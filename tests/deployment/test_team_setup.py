"""The compose file's commands as plain processes, on PostgreSQL and Redis, as behind an HTTPS proxy."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from tests.live import COMPOSE, PASSWORD, ROOT, USER, Http, Server, wait_until
from tests.needs import require

PROXY = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.9", "Host": "relsift.example"}
DEMO = ROOT / "annotator/demo"


@pytest.fixture(scope="module")
def server(services, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {
        "RELSIFT_URL": f"https://relsift.example:{port}",
        "RELSIFT_LOG": "json",
        "RELSIFT_VISIBILITY_TIMEOUT": "1",
    }
    with (folder / "log").open("a") as log:
        server = Server(folder / "home", True, log, **env)
        server.port, server.token = port, server.new_owner()
        server.logged = lambda message: [
            line
            for line in map(json.loads, (folder / "log").read_text().splitlines())
            if line["message"] == message
        ]
        yield server.start()
        server.stop()


@pytest.fixture(scope="module")
def api(server):
    api = Http(server, server.token, **PROXY)
    api("/api/projects/", {"name": "p"})
    for kind, name in (("kb", "names.csv"), ("kb", "triples.csv"), ("import", "corpus.jsonl")):
        api.ended(api.upload(DEMO / name, kind=kind))
    assert api.ended(api("align/", {}))["state"] == "done"
    return api


def test_the_compose_file_is_valid_and_has_no_default_secret(tmp_path):
    require(shutil.which("docker-compose"), "there is no docker-compose on the PATH")
    (empty := tmp_path / "env").touch()

    def config(**env):
        command = ["docker-compose", "--env-file", empty, "--profile", "gpu", "config"]
        return subprocess.run(command, cwd=ROOT, env={"PATH": os.environ["PATH"], **env}, capture_output=True)

    assert config(POSTGRES_PASSWORD="a", REDIS_PASSWORD="b").returncode == 0
    assert config(POSTGRES_PASSWORD="a").returncode and config(REDIS_PASSWORD="b").returncode
    assert [name for name, service in COMPOSE.items() if "ports" in service] == ["web"]
    assert all("healthcheck" in service for service in COMPOSE.values())


def test_djangos_deployment_check_is_clean(server):
    command = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    assert subprocess.run(command, env=server.env).returncode == 0


def test_signing_in_behind_a_proxy(server):
    assert Http(server).send("/login/")[0] == 301
    browser = Http(server, **PROXY, Origin=server.env["RELSIFT_URL"])
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.send("/login/")[1].decode())[1]
    browser.headers["Cookie"] = browser.response.getheader("Set-Cookie").partition(";")[0]

    form = urlencode({"username": USER, "password": PASSWORD, "csrfmiddlewaretoken": token})
    status, _ = browser.send("/login/", form, "application/x-www-form-urlencoded")

    cookies = browser.response.headers.get_all("Set-Cookie")
    assert status == 302 and len(cookies) == 2 and all("Secure" in cookie for cookie in cookies)
    assert server.logged("Request")[-1].items() >= {"route": "login", "address": "203.0.113.9"}.items()


def test_health_and_metrics(server, api):
    assert Http(server)("/health/") == {"database": True, "broker": True, "storage": True}
    wait_until(lambda: 'relsift_workers{queue="models"} 2.0' in api.send("/api/metrics/")[1].decode())
    assert server.report(*COMPOSE["worker"]["healthcheck"]["test"][2:])["workers"]["data"] == 2
    assert (
        'relsift_request_seconds_count{route="api:loop-align",status="202"} 1.0'
        in api.send("/api/metrics/")[1].decode()
    )
    assert Http(server, **PROXY).send("/api/metrics/")[0] == 401


def test_the_same_decision_sent_at_once_is_recorded_once(server, api):
    labels = [line["id"] for line in api("queue/?limit=10")]

    def send(n):
        decision = {"token": f"{n // 4:032}", "verdicts": [{"id": labels[n // 4], "verdict": "right"}]}
        return Http(server, server.token, **PROXY).send("decisions/", decision)[0]

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(send, range(40))) == {201}
    assert api("stats/")["verdicts"] == 10


def test_a_gpu_worker_takes_one_job_at_a_time_and_each_runs_once_however_long(server, api):
    server.start_worker("gpu-worker")  # Without a GPU it computes on the processor.
    wait_until(lambda: 'relsift_workers{queue="gpu"} 1.0' in api.send("/api/metrics/")[1].decode())
    endless = api("train/", {"model": "pcnn-att", "settings": {"epochs": 1000, "patience": 1000}})
    waiting = api("train/", {"model": "mintz"})
    wait_until(lambda: api(f"jobs/{endless['id']}/")["epochs"][20:])

    assert api.ended(api("exports/", {"format": "opennre"}))["state"] == "done"
    assert [api(f"jobs/{job['id']}/")["state"] for job in (endless, waiting)] == ["running", "queued"]
    api(f"jobs/{endless['id']}/cancel/", {})
    assert api.ended(waiting)["state"] == "done"
    [seconds] = [line["seconds"] for line in server.logged("Job ended") if line["job"] == endless["id"]]
    assert seconds > int(server.env["RELSIFT_VISIBILITY_TIMEOUT"])
    assert [line["job"] for line in server.logged("Job started")].count(endless["id"]) == 1


def test_a_backup_moves_a_project_to_sqlite_and_back(server, api, tmp_path):
    def contents(home):
        home.command("export", "p", "--format", "opennre", "-o", tmp_path / "rows.jsonl")
        return (tmp_path / "rows.jsonl").read_text(), home.command("queue", "p")

    if not api("runs/")["count"]:
        api.ended(api("train/", {"model": "mintz"}))
    api.ended(api("flag/", {}))
    server.command("backup", tmp_path / "first.zip")
    embedded, team = Server(tmp_path / "embedded", False), Server(tmp_path / "team", True)

    embedded.command("restore", tmp_path / "first.zip")
    embedded.command("backup", tmp_path / "second.zip")
    team.command("restore", tmp_path / "second.zip")

    assert contents(embedded) == contents(team) == contents(server)
    assert team.report("predict", "p")["bags"] > 100


def test_the_log_holds_no_secret_link(server):
    assert Http(server, **PROXY).send("/join/a-secret/", b"")[0] == 403
    log = (server.home.parent / "log").read_text()
    assert "/join/" in log and "a-secret" not in log
