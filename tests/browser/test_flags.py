import json

import pytest
from playwright.sync_api import expect

PATIENT = {"timeout": 60_000}


@pytest.fixture
def project(server, page, tmp_path, request):
    """Nothing asks for its flags: the server makes them by itself."""
    rows = [
        {
            "text": f"H{n:03} {words} T{n:03}.",
            "h": {"name": f"H{n:03}", "pos": [0, 4]},
            "t": {"name": f"T{n:03}", "pos": [len(words) + 6, len(words) + 10]},
            "relation": relation,
        }
        for n, (words, relation) in enumerate(
            [("was born in", "born_in"), ("once visited", "born_in"), ("never heard of", "NA")] * 30
        )
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    name = request.node.originalname
    server.command("import", name, tmp_path / "rows.jsonl", "--split", "train")
    server.sign_in(page)
    page.goto(f"{server.url}/p/{name}/review/")
    expect(page.locator("aside")).to_contain_text("labels look wrong", **PATIENT)
    return f"{server.url}/p/{name}/"


def test_flags_follow_verdicts_and_a_pattern_goes_at_once(project, page):
    page.goto(f"{project}review/?search=born")
    expect(page.locator(".row.focus")).to_be_visible()
    page.keyboard.type("aaaa")
    expect(page.locator("aside")).to_contain_text("and 4 verdicts", **PATIENT)
    page.goto(f"{project}review/?search=visited")
    expect(page.locator(".row.focus")).to_contain_text("Likely right")
    page.keyboard.type("xxxxxx")
    expect(page.locator("aside")).to_contain_text("and 10 verdicts", **PATIENT)
    page.reload()
    expect(page.locator(".row.focus")).to_contain_text("Reviewers rejected 6 of 6 with the same wording")

    page.keyboard.type("xp")
    expect(page.locator("main")).to_contain_text("23 unreviewed labels")
    page.get_by_role("button", name="All wrong").click()
    expect(page.locator("h1")).to_have_text("23 labels decided")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("main")).to_contain_text("23 unreviewed labels")

    page.goto(f"{project}export/")
    page.get_by_label("Labels", exact=True).select_option("cleaned")
    expect(page.locator("#changes tr", has_text="Rows that the flags made NA")).to_contain_text("23")


def test_an_audit_from_start_to_figures(project, page):
    page.goto(f"{project}audit/")
    page.get_by_label("Labels", exact=True).fill("12")
    page.get_by_role("button", name="Start an audit").click()
    expect(page.locator(".row.focus")).to_be_visible()
    expect(page.locator(".flag, .reason")).to_have_count(0)

    page.keyboard.type("nan" + "a" * 11)
    page.get_by_role("link", name="See the result").click()

    expect(page.locator("tr", has_text="Precision of the kept labels")).to_contain_text("100%")
