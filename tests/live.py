"""A real `relsift serve`, with its workers, and a real Chromium. The benchmarks use them too."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

RELSIFT = str(Path(sys.executable).with_name("relsift"))
USER, PASSWORD = "ada", "an-unusual-password"
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


class Server:
    def __init__(self, home):
        self.env = os.environ | {"RELSIFT_HOME": str(home)}
        self.process = None
        self.port = 0

    def command(self, *arguments):
        done = subprocess.run([RELSIFT, *map(str, arguments)], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start(self, *options):
        """It keeps its port over a restart."""
        command = [RELSIFT, "serve", "--port", str(self.port), *options]
        self.process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True)
        self.url, self.port = re.search(r"http://[\d.]+:(\d+)", self.process.stdout.readline()).group(0, 1)
        return self

    def setup_link(self):
        return next(line.strip() for line in self.process.stdout if "/setup/" in line)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=30)
        return self.process.returncode

    def sign_in(self, page):
        page.goto(f"{self.url}/login/")
        page.get_by_label("Username").fill(USER)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{self.url}/")


@contextmanager
def serving(home, *options):
    server = Server(home).start(*options)
    try:
        yield server
    finally:
        if server.process.poll() is None:
            server.stop()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)
