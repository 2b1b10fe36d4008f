from playwright.sync_api import expect

from annotator.services.project.demo import FILES

JOB_MS = 120_000


def test_comparing_choosing_and_seeing_what_a_model_relies_on(page, server):
    server.command("import", "models", FILES / "corpus.jsonl")
    server.command("kb", "models", FILES / "names.csv", FILES / "triples.csv")
    server.command("align", "models")
    run = server.report("train", "models", "--model", "emsa-pcnn", "--set", "epochs=3", "--set", "heads=2")[
        "run"
    ]
    server.sign_in(page)

    page.goto(f"{server.url}/p/models/models/?model=bgwa")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_label("Epochs").fill("1000")
    page.keyboard.press("Tab")
    expect(page.locator("#estimate")).not_to_contain_text("under a minute")
    page.goto(f"{server.url}/p/models/models/?model=mintz")
    page.get_by_text("Search for better settings").click()
    page.get_by_label("Values to try").fill("penalty = 0.1, 100")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("button", name="Train with these").first.click(timeout=JOB_MS)
    page.get_by_role("button", name=f"Roll back to run {run}").click(timeout=JOB_MS)
    expect(page.locator("h1")).to_have_text(f"Run {run} active", timeout=JOB_MS)

    page.goto(f"{server.url}/p/models/models/")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#comparison tbody tr")).to_have_count(2, timeout=JOB_MS)
    with page.expect_download() as started:
        page.get_by_role("link", name="SVG").click()
    assert f"Run {run + 1}, mintz" in started.value.path().read_text()
    page.get_by_role("link", name=f"Run {run + 1}").click()
    page.locator("#confusion a").first.click()
    page.locator("#bags a").first.click()

    sentence = page.locator(".focus .sentence").inner_text()
    page.keyboard.press("w")
    expect(page.locator(".focus .words p:visible")).to_have_text(sentence, timeout=JOB_MS)
    page.keyboard.press("Shift+W")
    expect(page.get_by_role("button", name="Head 1")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".focus .words p:visible")).to_have_count(1)
    page.keyboard.press("w")
    expect(page.locator(".focus .words")).to_be_hidden()
