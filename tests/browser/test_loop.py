import json
import re
from collections import Counter

from playwright.sync_api import expect

from annotator.services.project.demo import FILES
from tests.live import PASSWORD, USER, serving

JOB_MS = 180_000


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).last.click(timeout=JOB_MS)


def go(page, tab):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=tab).click()


def upload(page, button, paths, previewed):
    go(page, "Data")
    page.get_by_label(button).set_input_files(paths)
    expect(page.locator("#preview")).to_contain_text(previewed)
    page.get_by_role("button", name="Import").click()


def download(page):
    with page.expect_download(timeout=JOB_MS) as started:
        page.get_by_role("link", name="Download").click(timeout=JOB_MS)
    return [json.loads(line) for line in started.value.path().read_bytes().splitlines()]


def judge(page, search, relation, keys):
    """Find one label, and type on it."""
    go(page, "Review")
    with page.expect_navigation():
        page.get_by_label("Relation", exact=True).first.select_option(label=relation)
    with page.expect_navigation():
        page.keyboard.type(f"/{search}\n")
    expect(page.locator(".row.focus")).to_contain_text(search)
    page.keyboard.type(keys)
    expect(page.locator("#save-state")).to_have_text("✓ Saved")
    return search


def test_from_upload_to_export(page, tmp_path):
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_bytes((FILES / "corpus.jsonl").read_bytes() + b"{broken\n")
    with serving(tmp_path / "home") as server:
        page.goto(server.setup_link())
        page.get_by_label("Username").fill(USER)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        press(page, "Create account")
        page.get_by_label("Name").fill("people")
        press(page, "Create")

        upload(page, "Choose files", corpus, "corpus.jsonl:127:")
        press(page, "Import the other 126 rows")
        press(page, "Continue")
        upload(page, "Choose triples", [FILES / "names.csv", FILES / "triples.csv"], "Marie Curie")
        press(page, "Continue")
        upload(page, "Choose relations", FILES / "relations.csv", "was born in")
        press(page, "Continue")
        press(page, "Align")
        press(page, "Align")
        press(page, "Continue")
        expect(page.locator("h1")).to_have_text("Review the labels")
        press(page, "Train a model")
        expect(page.locator("#advice")).to_contain_text("transformer")
        with page.expect_navigation():
            page.get_by_label("Model", exact=True).select_option("pcnn-att")
        press(page, "Train")
        expect(page.locator("#scores")).to_contain_text("Run 1", timeout=JOB_MS)

        moved = judge(page, "moved to Vienna to study", "place_of_death", "rlived\n")
        tenant = judge(page, "dozens of addresses", "place_of_death", "x")
        born = judge(page, "the youngest of five children", "place_of_birth", "f")
        press(page, "Retrain now")
        expect(page.locator("#scores thead")).to_have_text(re.compile("Run 2.*Run 1"), timeout=JOB_MS)
        expect(page.locator(".chart").first.locator("polyline")).to_have_count(2)
        given = dict(row.split("\t") for row in page.locator("#training-rows tr").all_inner_texts())
        press(page, "Export its training data")
        training = download(page)

        go(page, "Export")
        press(page, "Export labels")
        exported = download(page)

    assert {name: int(count) for name, count in given.items()} == Counter(row["relation"] for row in training)
    for rows in (exported, training):

        def claims(words, rows=rows):
            return {
                (r["h"]["name"], r["relation"]) for r in rows if words in r["text"] and r["relation"] != "NA"
            }

        assert claims(moved) == claims(tenant) == {("Beethoven", "place_lived")}
        assert claims(born) == {("Warsaw", "place_of_birth")}
