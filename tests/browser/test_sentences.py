import json

from playwright.sync_api import expect

JOB_MS = 60_000
STORY = "Ada Lovelace wrote notes. Nobody read them. Her birthplace was London. It lies far from Oslo."


def test_reviewing_and_exporting_a_relation_two_sentences_apart(page, server, pipeline, tmp_path):
    (tmp_path / "story.txt").write_text(STORY)
    (tmp_path / "kb.csv").write_text(
        "head,relation,tail\nAda Lovelace,born_in,London\nAda Lovelace,born_in,Oslo\n"
    )
    server.command("import", "story", tmp_path / "story.txt")
    server.command("kb", "story", tmp_path / "kb.csv")
    server.sign_in(page)
    page.goto(f"{server.url}/p/story/sentences/")
    page.get_by_label("Sentence range").fill("2")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="align again").click()
    page.get_by_label("NA rate").fill("0")
    page.get_by_role("button", name="Align").click()
    expect(page.get_by_text("1 document gave 1 label")).to_be_visible(timeout=JOB_MS)

    page.goto(f"{server.url}/p/story/review/")
    passage = STORY[: STORY.index(" It lies")]
    expect(page.locator(".focus .sentence")).to_have_text(passage)
    expect(page.locator(".focus .apart")).to_have_text("2 sentences apart")
    page.keyboard.press("d")
    expect(page.locator(".focus .path .label text").filter(has_text="NEXTS")).to_have_count(2, timeout=JOB_MS)
    assert "".join(page.locator(".focus .drawing .line > span").all_text_contents()) == passage
    editor = page.locator(".focus a.edit").get_attribute("href")
    with page.expect_response("**/decisions/"):
        page.keyboard.press("a")

    page.goto(f"{server.url}/p/story/export/")
    page.get_by_role("button", name="Export labels").click()
    with page.expect_download(timeout=JOB_MS) as started:
        page.get_by_role("link", name="Download").click(timeout=JOB_MS)
    [row] = map(json.loads, started.value.path().read_text().splitlines())
    assert (row["text"], row["sentences_apart"], row["decided_by"]) == (passage, 2, "person")
    assert [passage[slice(*row[end]["pos"])] for end in "ht"] == ["Ada Lovelace", "London"]

    page.goto(server.url + editor)
    expect(page.locator("#prompt")).to_contain_text("2 sentences apart")
