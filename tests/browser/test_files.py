import csv

from playwright.sync_api import expect

from tests.browser.test_loop import JOB_MS, go, press


def test_the_preview_asks_what_the_columns_hold(server, page, tmp_path):
    (tmp_path / "seed.csv").write_text("sentence,head,tail,relation\nBo met Al.,Bo,Al,met\n")
    (tmp_path / "rows.csv").write_text(
        "Satz;Ort;Wer;Art;Quelle\nAda verließ London.;London;Ada;verließ;Zeitung\n"
    )
    server.command("import", "columns", tmp_path / "seed.csv")
    server.sign_in(page)
    page.goto(f"{server.url}/p/columns/")
    go(page, "Data")
    page.get_by_label("Choose files").set_input_files(tmp_path / "rows.csv")
    expect(page.get_by_role("alert")).to_contain_text("What does each column hold?")
    expect(page.get_by_role("button", name="Import")).to_be_disabled()

    for number, meaning in enumerate(["sentence", "tail", "head", "relation"], 1):
        with page.expect_navigation():
            page.get_by_label(f"Column {number} holds").select_option(meaning)
    expect(page.locator("#preview mark.head")).to_have_text("Ada")
    page.get_by_role("button", name="Import").click()
    press(page, "Continue")

    go(page, "Export")
    page.get_by_label("Format").select_option("brat")
    expect(page.locator("#changes")).to_contain_text("Labels with further fields, which are left out: 1")
    page.get_by_label("Format").select_option("csv")
    press(page, "Export labels")
    with page.expect_download(timeout=JOB_MS) as started:
        page.get_by_role("link", name="Download").click(timeout=JOB_MS)
    _, row = csv.DictReader(started.value.path().read_text("utf-8-sig").splitlines())
    assert (row["head"], row["relation"], row["tail"], row["Quelle"]) == (
        "Ada",
        "verließ",
        "London",
        "Zeitung",
    )
