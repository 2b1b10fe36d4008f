"""A real `relsift serve`, with its workers, and a real Chromium. The benchmarks use them too."""

import atexit
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg
import yaml
from urllib3 import encode_multipart_formdata

ROOT = Path(__file__).resolve().parents[1]
RELSIFT = str(Path(sys.executable).with_name("relsift"))
USER, PASSWORD = "ada", "an-unusual-password"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
POSTGRES, REDIS = os.environ.get("TEST_DATABASE_URL"), os.environ.get("TEST_REDIS_URL")
TEAM = os.environ.get("TEST_SETUP") == "team"
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def new_database():
    def run(statement):
        with psycopg.connect(POSTGRES, autocommit=True) as connection:
            connection.execute(statement)

    name = f"relsift_{uuid4().hex}"
    run(f"CREATE DATABASE {name}")
    atexit.register(run, f"DROP DATABASE {name} WITH (FORCE)")
    return urlsplit(POSTGRES)._replace(path=name).geturl()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.03)
    return found


class Server:
    """The team set-up runs the compose file's commands, with two workers."""

    def __init__(self, home, team=TEAM, log=None, **env):
        self.home, self.team, self.log = home, team, log
        services = {"DATABASE_URL": team and new_database(), "REDIS_URL": team and REDIS}
        self.env = os.environ | {"RELSIFT_HOME": str(home)} | {k: v or "" for k, v in services.items()} | env
        self.process, self.workers, self.port = None, [], 0
        home.mkdir(exist_ok=True)
        (home / "hardware.json").write_text("{}")  # Measuring it would take seconds.

    def command(self, *arguments):
        done = subprocess.run([RELSIFT, *map(str, arguments)], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def report(self, *arguments):
        return json.loads(self.command(*arguments, "--json"))

    def start(self, *options):
        """It keeps its port over a restart."""
        serve = COMPOSE["web"]["command"][1:] if self.team else ["serve"]
        command = [RELSIFT, *serve, "--host", "127.0.0.1", "--port", str(self.port), *options]
        self.process = self._spawn(command, stdout=subprocess.PIPE, text=True)
        self.port = re.search(r"://[\w.]+:(\d+)", self.process.stdout.readline())[1]
        self.url = f"http://127.0.0.1:{self.port}"
        while self.team and len(self.workers) < 2:
            self.start_worker()
        return self

    def start_worker(self, service="worker"):
        command = [RELSIFT, *COMPOSE[service]["command"][1:]]
        self.workers.append(self._spawn(command))

    def _spawn(self, command, **options):
        """Linux weighs priorities within a session. Jobs should yield to their server, not to other tests."""
        apart = "PYTEST_XDIST_WORKER" in os.environ
        return subprocess.Popen(command, env=self.env, stderr=self.log, start_new_session=apart, **options)

    def new_owner(self):
        self.command("account", USER, "--password", PASSWORD)
        return self.report("token", USER)["token"]

    def setup_link(self):
        return next(line.strip() for line in self.process.stdout if "/setup/" in line)

    def stop(self):
        for process in (self.process, *self.workers):
            process.send_signal(signal.SIGINT)
        for process in (self.process, *self.workers):
            process.communicate(timeout=30)
        self.workers = []
        return self.process.returncode

    def sign_in(self, page):
        page.goto(f"{self.url}/login/")
        page.get_by_label("Username").fill(USER)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{self.url}/")


class Http:
    """One kept connection to a server's API."""

    def __init__(self, server, token="", project="p", **headers):
        self.connection, self.prefix = (
            HTTPConnection("127.0.0.1", int(server.port)),
            f"/api/projects/{project}/",
        )
        self.headers = headers | ({"Authorization": f"Bearer {token}"} if token else {})

    def send(self, path, body=None, content_type="application/json"):
        """The status and the content. With a body, it is a POST."""
        content = json.dumps(body).encode() if isinstance(body, dict) else body
        path, headers = self.prefix * (not path.startswith("/")) + path, {"Content-Type": content_type}
        try:
            self.connection.request("GET" if body is None else "POST", path, content, self.headers | headers)
            self.response = self.connection.getresponse()
            return self.response.status, self.response.read()
        except Exception:
            self.connection.close()
            raise

    def __call__(self, path, *body):
        status, content = self.send(path, *body)
        assert status < 300, (path, status, content)
        return json.loads(content)

    def upload(self, path, **fields):
        parts = {"files": (path.name, path.read_bytes()), **fields}
        return self("imports/", *encode_multipart_formdata(parts))

    def ended(self, job, seconds=120):
        return wait_until(lambda: (now := self(f"jobs/{job['id']}/"))["finished_at"] and now, seconds)


@contextmanager
def serving(home, *options, **setup):
    server = Server(home, **setup).start(*options)
    try:
        yield server
    finally:
        server.stop()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)
