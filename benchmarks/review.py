"""Reviewing against a real server: a verdict and the next bag, a key to the screen, and each page.

python -m benchmarks.review [--copies N] [--data FOLDER]

The data is noise/nyt, N times over with other texts and entities.
The server flags it meanwhile.
"""

import argparse
import json
import re
import time
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import Page

from tests.live import PASSWORD, USER, Server, chromium, serving

SAMPLES = 300
PAGES = [
    "",
    "review/",
    "review/?search=senator",
    "patterns/",
    "audit/",
    "facts/",
    "export/preview/?format=opennre&labels=cleaned",
    "history/",
    "documents/",
    "entities/",
    "bags/",
    "relations/",
    "models/",
]

# From the key's own time stamp to the first task after the next frame was drawn.
WATCH_KEYS = """
window.delays = [];
addEventListener("keydown", (event) => {
  const before = document.querySelector("article");
  requestAnimationFrame(() => {
    const channel = new MessageChannel();
    const now = document.querySelector("article");
    const kind = [now && now !== before, !now];
    channel.port1.onmessage = () => delays.push([performance.now() - event.timeStamp, ...kind]);
    channel.port2.postMessage(0);
  });
}, true);
"""


def write_copies(source: Path, copies: int, path: Path) -> None:
    with path.open("w") as stream:
        for copy in range(copies):
            for row in map(json.loads, source.read_bytes().splitlines()):
                row["id"], row["text"] = f"{row['id']}-{copy}", f"{row['text']} [{copy}]"
                for end in "ht":
                    row[end]["id"] += f"-{copy}"
                print(json.dumps(row), file=stream)


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def report(name: str, times: list[float]) -> None:
    p95 = quantiles(times, n=20)[-1]
    print(f"{name:44} median {median(times):6.1f} ms, p95 {p95:6.1f} ms  (n = {len(times)})")


def on_the_server(server: Server, page: Page) -> None:
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    headers = {
        "Cookie": "; ".join(map("=".join, cookies.items())),
        "X-CSRFToken": cookies["relsift_csrf"],
        "Content-Type": "application/json",
    }
    connection = HTTPConnection("127.0.0.1", int(server.port))

    def call(path: str, body: object = None) -> str:
        connection.request("POST" if body else "GET", path, body and json.dumps(body).encode(), headers)
        response = connection.getresponse()
        assert response.status < 300, path
        return response.read().decode()

    print(f"first bag after a start: {milliseconds(partial(call, '/p/nyt/review/cards/')):.0f} ms")
    card = call("/p/nyt/review/cards/")

    def verdict_and_next_bag() -> None:
        nonlocal card
        label, cursor = (re.findall(rf'data-{name}="(.*?)"', card)[0] for name in ("label", "cursor"))
        call("/api/projects/nyt/decisions/", {"verdicts": [{"id": f"label-{label}", "verdict": "wrong"}]})
        card = call(f"/p/nyt/review/cards/?cursor={cursor}")

    report(
        "a verdict and the next bag, over HTTP", [milliseconds(verdict_and_next_bag) for _ in range(SAMPLES)]
    )
    for path in PAGES:
        first, *later = (milliseconds(partial(call, f"/p/nyt/{path}")) for _ in range(6))
        print(f"  /{path:26} first {first:6.0f} ms, then {median(later):6.0f} ms")
    print(f"web process: {psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB")


def in_the_browser(server: Server, page: Page) -> None:
    page.goto(f"{server.url}/p/nyt/review/")
    page.evaluate(WATCH_KEYS)
    for _ in range(SAMPLES):
        page.keyboard.press("a" if page.locator("article[data-pages='1']").count() else "n")
        page.wait_for_timeout(100)
    delays = page.evaluate("delays")
    report(
        "key to screen, next sentence", [delay for delay, new, waiting in delays if not new and not waiting]
    )
    report("key to screen, next bag", [delay for delay, new, _ in delays if new])
    print(f"keys that had to wait for a bag: {sum(waiting for *_, waiting in delays)}")
    loaded = page.evaluate("performance.getEntriesByType('resource').map(r => [r.name, r.decodedBodySize])")
    print(f"JavaScript on the page: {sum(size for name, size in loaded if '.js' in name) / 1000:.0f} kB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--copies", type=int, default=1)
    options = parser.parse_args()
    with TemporaryDirectory() as temporary, serving(Path(temporary) / "home") as running:
        rows = Path(temporary) / "rows.jsonl"
        write_copies(options.data / "noise/nyt/distant.jsonl", options.copies, rows)
        running.command("account", USER, "--password", PASSWORD)
        for command in (
            ["import", "nyt", rows],
            ["relations", "nyt", options.data / "noise/nyt/relations.csv"],
            ["train", "nyt", "--set", "epochs=1"],
            ["stats", "nyt"],
            ["export", "nyt", "--format", "opennre", "-o", rows],
        ):
            print(f"{command[0]}: {milliseconds(partial(running.command, *command)) / 1000:.1f} s")
        with chromium() as browser:
            tab = browser.new_page(viewport={"width": 1440, "height": 800})
            running.sign_in(tab)
            on_the_server(running, tab)
            in_the_browser(running, tab)
