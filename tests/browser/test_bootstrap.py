from playwright.sync_api import expect

from annotator.services.project.demo import FILES

JOB_MS = 120_000


def test_from_three_typed_pairs_to_triples_and_bags(page, server):
    server.command("import", "seeds", FILES / "corpus.jsonl")
    server.command("kb", "seeds", FILES / "names.csv")
    server.sign_in(page)
    page.goto(f"{server.url}/p/seeds/")
    page.get_by_role("link", name="Start from a few pairs").click()
    page.get_by_label("Relation").fill("born in")
    page.get_by_label("Wording").fill("{head} was born in {tail}.")
    page.get_by_label("Pairs that you know").fill(
        "Marie Curie, Warsaw\nbeethoven\tBonn\n\nAlbert Einstein -> Ulm"
    )
    page.get_by_role("button", name="Start").click()
    expect(page.locator("h1")).to_have_text("born in: round 1", timeout=JOB_MS)
    expect(page.locator("#patterns")).to_contain_text("born")
    first = [one.locator("b mark").all_inner_texts() for one in page.locator("#pairs .proposal").all()]

    page.keyboard.type("axazaan")
    expect(page.locator("h1")).to_have_text("born in: round 2", timeout=JOB_MS)

    expect(page.locator("#added")).to_have_text("6")
    second = [one.locator("b mark").all_inner_texts() for one in page.locator("#pairs .proposal").all()]
    assert second and not any(pair in first for pair in second)
    page.get_by_role("link", name="Review their bags").click()
    expect(page.locator("article h1")).to_contain_text("was born in")
    page.goto(f"{server.url}/p/seeds/triples/")
    rows = page.locator("tbody tr").filter(has_text="bootstrapped")
    listed = sorted(row.locator("a").all_inner_texts()[:2] for row in rows.all())
    assert listed == sorted([first[0], first[2], first[3]])
    rows.first.locator("a").last.click()
    expect(page.locator(".row.focus")).to_be_visible()
