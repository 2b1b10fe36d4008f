import json
import random
from itertools import count

import pytest
from playwright.sync_api import expect

numbers = count()
KEYS = {"a": "met", "x": "NA", "b": None, "rknows\n": "knows", "2": "likes"}


class Review:
    """Bags of the given sizes, on screen in the order of their rows."""

    def __init__(self, server, page, folder, sizes, padding=""):
        self.server, self.page, self.folder, self.name = server, page, folder, f"p{next(numbers)}"
        bags = [bag for bag, size in enumerate(sizes) for _ in range(size)]
        rows = [
            {
                "id": n,
                "text": f"H{bag:03} met T{bag:03} in row {n}.{padding}",
                "h": {"name": f"H{bag:03}", "pos": [0, 4]},
                "t": {"name": f"T{bag:03}", "pos": [9, 13]},
                "relation": "met",
            }
            for n, bag in enumerate(bags)
        ]
        (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (folder / "relations.csv").write_text("name,key\nknows,\nlikes,2\nmet_once,\n")
        server.command("import", self.name, folder / "rows.jsonl")
        server.command("relations", self.name, folder / "relations.csv")
        self.size = len(rows)
        server.sign_in(page)
        page.goto(f"{server.url}/p/{self.name}/review/?order=file")
        expect(page.locator(".row.focus")).to_contain_text("row 0.")

    def saved(self):
        """For each row, its relation in the export; None if it is left out, and "" without a verdict."""
        expect(self.page.locator("#save-state")).to_have_text("✓ Saved", timeout=30_000)
        self.server.command("export", self.name, "--format", "opennre", "-o", self.folder / "out.jsonl")
        rows = map(json.loads, (self.folder / "out.jsonl").read_text().splitlines())
        found = {row["id"]: row["relation"] if "decided_by" in row else "" for row in rows}
        return [found.get(n) for n in range(self.size)]

    def verdicts(self):
        return json.loads(self.server.command("stats", self.name, "--json"))["verdicts"]


@pytest.fixture
def review(server, page, tmp_path):
    return lambda sizes, **options: Review(server, page, tmp_path, sizes, **options)


def test_keys_typed_faster_than_bags_arrive_land_in_order(review, page):
    draw = random.Random(0)
    screen = review([draw.choice([1, 1, 1, 2, 3, 23]) for _ in range(30)])
    keys = draw.choices(list(KEYS), k=screen.size)
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send(
        "Network.emulateNetworkConditions",
        {"offline": False, "latency": 60, "downloadThroughput": -1, "uploadThroughput": -1},
    )

    page.keyboard.type("".join(keys))

    expect(page.get_by_text("That was the last bag")).to_be_visible(timeout=30_000)
    assert screen.saved() == [KEYS[key] for key in keys]


def test_a_save_whose_answer_is_lost_is_retried_without_doubling(review, page):
    def lose_answer(route):
        route.fetch()
        route.abort()

    page.route("**/decisions/", lose_answer)  # On a page that is open already, it starts with a delay.
    screen = review([3])
    page.keyboard.type("xa")
    expect(page.locator("#save-state")).to_contain_text("2 not saved")
    page.unroute_all(behavior="wait")

    assert screen.saved() == ["NA", "met", ""]
    assert screen.verdicts() == 2


def test_verdicts_outlive_a_stopped_server_and_a_closed_tab(review, page, server):
    screen = review([3])
    server.stop()
    page.keyboard.type("ax")
    expect(page.locator("#save-state")).to_contain_text("not saved")
    screen.page = page.context.new_page()
    page.close()

    server.start()
    screen.page.goto(f"{server.url}/p/{screen.name}/")

    assert screen.saved() == ["met", "NA", ""]


def test_undo_returns_to_the_sentence_across_bags(review, page):
    screen = review([1, 2, 1])

    page.keyboard.type("x")
    page.keyboard.press("Shift+A")
    page.keyboard.type("zz")
    expect(page.locator(".row.focus")).to_contain_text("row 0.")
    page.keyboard.type("ax")

    assert screen.saved() == ["met", "NA", "", ""]


def test_a_whole_bag_decision_covers_only_what_was_shown(review, page):
    screen = review([25], padding=" And so it went on." * 15)

    page.keyboard.press("Shift+X")

    saved = screen.saved()
    decided = saved.count("NA")
    assert 1 < decided < 10 and saved == ["NA"] * decided + [""] * (25 - decided)
    expect(page.locator(".row.focus")).to_contain_text(f"row {decided}.")


def test_a_held_key_decides_one_sentence(review, page):
    screen = review([4])

    for _ in range(4):
        page.keyboard.down("x")
    page.keyboard.up("x")

    assert screen.saved() == ["NA", "", "", ""]


def test_everything_works_by_mouse(review, page):
    screen = review([4, 2])

    def click(name):
        page.get_by_role("button", name=name).first.click()

    page.get_by_text("row 1.").click()
    click("context")
    expect(page.locator(".context")).to_contain_text("rows.jsonl")
    click("Wrong")
    click("Other…")
    page.get_by_role("listbox").get_by_text("knows").click()
    click("Bad mention")
    click("Undo")
    click("Unsure")
    click("Skip")
    click("All right")

    assert screen.saved() == ["", "NA", "knows", "", "met", "met"]


def test_a_double_click_decides_one_bag(review, page):
    screen = review([2, 2])

    page.get_by_role("button", name="All wrong").dblclick()

    assert screen.saved() == ["NA", "NA", "", ""]


def test_the_picker_prefers_the_exact_name_even_of_the_label_itself(review, page):
    screen = review([2])

    page.keyboard.type("rmet\n")

    assert screen.saved() == ["met", ""]


def test_a_bag_is_left_only_when_its_earlier_pages_are_done_too(review, page):
    review([12, 1])

    page.keyboard.type("]aa")

    expect(page.locator(".row.focus")).to_contain_text("row 0.")
    page.keyboard.type("a" * 9)
    expect(page.locator("article h1")).to_be_in_viewport()
    page.keyboard.type("a")
    expect(page.locator(".row.focus")).to_contain_text("row 12.")


def test_a_folder_is_uploaded_with_its_paths(review, page, server, tmp_path):
    screen, folder = review([1]), tmp_path / "texts"
    (folder / "more").mkdir(parents=True)
    for name, content in {"a.txt": "One.", "more/a.txt": "Two.", ".hidden": "\0", "empty.txt": ""}.items():
        (folder / name).write_text(content)

    page.goto(f"{server.url}/p/{screen.name}/import/")
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.get_by_role("button", name="Import").click()

    expect(page.get_by_text("Added: documents 2.")).to_be_visible(timeout=30_000)
    page.goto(f"{server.url}/p/{screen.name}/documents/")
    expect(page.get_by_role("link", name="more/a.txt")).to_be_visible()
