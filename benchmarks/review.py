"""From a key to the screen, in Chromium against a real server with noise/nyt: python -m benchmarks.review"""

import argparse
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from playwright.sync_api import Page

from tests.live import PASSWORD, USER, Server, chromium, serving

SAMPLES = 300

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


def report(name: str, times: list[float]) -> None:
    p95 = quantiles(times, n=20)[-1]
    print(f"{name:44} median {median(times):6.1f} ms, p95 {p95:6.1f} ms  (n = {len(times)})")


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
    options = parser.parse_args()
    with TemporaryDirectory() as temporary, serving(Path(temporary) / "home") as running:
        running.command("account", USER, "--password", PASSWORD)
        running.command("import", "nyt", options.data / "noise/nyt/distant.jsonl")
        running.command("relations", "nyt", options.data / "noise/nyt/relations.csv")
        running.command("train", "nyt", "--model", "pcnn-att", "--set", "epochs=1")
        with chromium() as browser:
            tab = browser.new_page(viewport={"width": 1440, "height": 800})
            running.sign_in(tab)
            in_the_browser(running, tab)
