"""What the editor and the extraction endpoint make a person wait, on a real server and in Chromium.

python -m benchmarks.editor [--data FOLDER]
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from mlcore import formats
from mlcore.data import Document, Label, Mention
from mlcore.formats import spert
from mlcore.formats.writing import Contents
from tests.browser.editor import Editor
from tests.live import PASSWORD, USER, chromium, serving

WORDS = 5_000
# From a key's event to the first task after the next frame.
WATCH = """() => {
  window.waits = [];
  const note = ({ timeStamp }) => setTimeout(() => waits.push(performance.now() - timeStamp));
  addEventListener("keydown", (event) => requestAnimationFrame(() => note(event)), true);
}"""
SCROLL = """async () => {
  const frames = [];
  for (let step = 0; step < 120; step++) {
    frames.push(await new Promise(requestAnimationFrame));
    scrollBy(0, 80);
  }
  return frames.slice(1).map((time, at) => time - frames[at]);
}"""


def long_document(sentences: list[Document]) -> Document:
    whole = Document("", "long")
    for one in sentences:
        if len(whole.text.split()) >= WORDS:
            break
        shift, count = len(whole.text), len(whole.mentions)
        whole.text += one.text + " "
        whole.mentions += tuple(Mention(m.start + shift, m.end + shift, type=m.type) for m in one.mentions)
        whole.labels += tuple(Label(x.head + count, x.tail + count, x.relation) for x in one.labels)
    return whole


def row(name: str, milliseconds: list[float]) -> None:
    print(
        f"| {name} | {median(milliseconds):.0f} | {np.quantile(milliseconds, 0.95):.0f} |",
        flush=True,
    )


def timed(work, items) -> list[float]:
    waits = []
    for item in items:
        start = time.perf_counter()
        work(item)
        waits.append(1000 * (time.perf_counter() - start))
    return waits


def time_editor(page, url: str, document: Document) -> None:
    editor = Editor(page)

    def load(_: int) -> None:
        page.goto(url)
        page.wait_for_selector("#labels button")

    row("Opening it", timed(load, range(5)))
    row("A frame while scrolling", page.evaluate(SCROLL))
    page.evaluate(WATCH)
    for number in range(15):
        editor.mark("which", "1", skip=number % document.text.count("which"))
        editor.saved()
        editor.press("z")
        editor.saved()
    row("A key that marks a mention or undoes that, until it is drawn", page.evaluate("waits"))


def time_extraction(server, page, sentences: list[Document]) -> None:
    token = json.loads(server.command("token", USER, "--json"))["token"]

    def call(method: str, path: str, **body: object) -> dict:
        url, headers = f"{server.url}/api/projects/p/{path}", {"Authorization": f"Bearer {token}"}
        response = page.request.fetch(url, method=method, headers=headers, data=body or None, timeout=0)
        assert response.ok, response.text()
        return response.json()

    def extract(sentence: Document) -> None:
        call("POST", "extract/", text=sentence.text)

    extract(sentences[0])
    row("Extracting from a sentence", timed(extract, sentences[:40]))
    job = call("POST", "train/", model="spert")["id"]
    while call("GET", f"jobs/{job}/")["stage"] != "Training":
        time.sleep(0.5)
    row("The same while a model trains", timed(extract, sentences[40:80]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/joint/conll04"))
    parser.add_argument("--preset", default="fast", help="of the model that extracts")
    arguments = parser.parse_args()
    os.environ["RELSIFT_ENTAILMENT_MODELS"] = ""  # The flags would otherwise start beside all this.
    path = arguments.data / "conll04_dev.json"
    sentences = list(formats.read(path))
    document = long_document(sentences)
    print(f"{WORDS:,} words, {len(document.mentions)} mentions, {len(document.labels)} relations")
    print("| Milliseconds | Median | 95th percentile |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as home, serving(home) as server, chromium() as browser:
        with Path(home, "long.json").open("wb") as file:
            spert.write([document], file, Contents())
        server.command("account", USER, "--password", PASSWORD)
        for project, source in (("long", Path(home, "long.json")), ("p", path)):
            server.command("import", project, source)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        server.sign_in(page)
        time_editor(page, f"{server.url}/p/long/annotate/", document)
        server.command(
            "train", "p", "--model", "spert", "--set", f"preset={arguments.preset}", "--set", "epochs=2"
        )
        time_extraction(server, page, sentences)


if __name__ == "__main__":
    main()
