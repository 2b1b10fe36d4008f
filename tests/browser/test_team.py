from playwright.sync_api import expect

from tests.browser.test_loop import go, press
from tests.live import PASSWORD


def test_an_invited_reviewer_disagrees_and_the_owner_adjudicates(server, page, chromium, tmp_path):
    (tmp_path / "rows.csv").write_text("id,sentence,head,tail,relation\na,Bo met Al.,Bo,Al,met\n")
    (tmp_path / "verdicts.csv").write_text("id,verdict\na,right\n")
    server.command("import", "team", tmp_path / "rows.csv")
    server.sign_in(page)
    page.goto(f"{server.url}/p/team/team/")
    press(page, "Make a link")

    guest = chromium.new_page()
    guest.goto(page.locator("#link").inner_text())
    guest.get_by_label("Username").fill("bo")
    guest.get_by_label("Password", exact=True).fill(PASSWORD)
    guest.get_by_label("Password confirmation").fill(PASSWORD)
    press(guest, "Create account and join")
    go(guest, "Review")
    expect(guest.locator(".row.focus")).to_contain_text("Bo met Al.")
    server.command("review", "team", tmp_path / "verdicts.csv", "--reviewer", "li")
    guest.keyboard.type("x")
    expect(guest.locator("#save-state")).to_have_text("✓ Saved")
    guest.keyboard.press("ArrowLeft")
    expect(guest.locator(".row.focus .verdict")).to_have_text("Disputed")
    guest.keyboard.type("m")
    guest.get_by_label("Comment").fill("They only spoke.")
    press(guest, "Comment")
    expect(guest.locator(".comment")).to_have_text("They only spoke.")
    guest.close()

    go(page, "Team")
    press(page, "See them")
    expect(page.locator(".comment")).to_have_text("They only spoke.")
    press(page, "Side with bo")
    expect(page.get_by_role("heading", level=1)).to_have_text("0 disputed labels")
    page.goto(f"{server.url}/p/team/review/?status=rejected")
    expect(page.locator(".row.focus .verdict")).to_contain_text("Wrong")
    page.keyboard.type("a")
    expect(page.locator("#save-state")).to_have_text("✓ Saved")
    page.goto(f"{server.url}/p/team/review/?status=right")
    expect(page.locator(".row.focus .verdict")).to_contain_text("Right")
