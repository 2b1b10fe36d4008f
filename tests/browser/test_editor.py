import json

import pytest
from playwright.sync_api import expect

from mlcore import formats
from mlcore.formats import spert
from mlcore.formats.writing import Contents
from tests.browser.editor import Editor
from tests.made_up import TINY_SETTINGS, made_up_documents

FAMILY = "👨‍👩‍👧"
TYPES = {"entities": {"Person": {}, "Place": {}, "Firm": {}}, "relations": {"born_in": {}, "works_for": {}}}


class Project:
    def __init__(self, server, page, folder, name):
        self.server, self.page, self.folder, self.name = server, page, folder, name
        self.url = f"{server.url}/p/{name}/"

    def load(self, file, content, command="import"):
        (self.folder / file).write_text(content)
        self.server.command(command, self.name, self.folder / file)

    def open(self, *texts, types=True):
        if types:
            self.load("types.json", json.dumps(TYPES))
        self.load("raw.jsonl", "\n".join(json.dumps({"text": text}) for text in texts))
        self.page.goto(f"{self.url}annotate/")
        return Editor(self.page)

    def exported(self, text):
        """Its mentions as (start, end, type), and its labels as (head, relation, tail) by their words."""
        Editor(self.page).saved()
        self.server.command("export", self.name, "--format", "spert", "-o", self.folder / "out.json")
        [found] = [document for document in formats.read(self.folder / "out.json") if document.text == text]
        names = [mention.name for mention in found.mentions]
        labels = {(names[label.head], label.relation, names[label.tail]) for label in found.labels}
        return {(*mention.span, mention.type) for mention in found.mentions}, labels


@pytest.fixture
def project(server, page, tmp_path):
    server.sign_in(page)
    return Project(server, page, tmp_path, tmp_path.name)


def at(text, words, kind):
    return text.index(words), text.index(words) + len(words), kind


@pytest.mark.parametrize(
    ("text", "head", "tail"),
    [
        ("Ada Lovelace was born in London.", "Ada Lovelace", "London"),
        ("据说𠮷田鲁迅绍兴人。", "𠮷田鲁迅", "绍兴"),
        (
            f"😀🇳🇴 Hi!\r\n\r\n{FAMILY} Zoe\u0308 came.\r\nShe is from 🗽 <b>NY</b>",
            f"{FAMILY} Zoe\u0308",
            "🗽",
        ),
        ("ولد نجيب محفوظ في القاهرة عام 1911.", "نجيب محفوظ", "القاهرة"),
    ],
    ids=["English", "Chinese", "emoji", "Arabic"],
)
def test_two_mentions_and_a_relation_in_seven_actions(project, text, head, tail):
    editor = project.open(text)

    editor.mark(head, "1")
    editor.mark(tail, "2")
    editor.relate(head, tail, "1")

    assert editor.actions == 7
    assert project.exported(text) == (
        {at(text, head, "Person"), at(text, tail, "Place")},
        {(head, "born_in", tail)},
    )


def test_correcting_in_place(project, page):
    text = "Grace Hopper joined the Bank of New York in 1949."
    project.load("kb.csv", "head,relation,tail\nGrace Brewster Hopper,works_for,Yale\n", "kb")
    editor = project.open(text)
    editor.mark("opp", "2")
    editor.mark("York", "2")
    editor.mark("Bank of New York", "3")
    editor.click("Bank")
    editor.click("Hopper")
    editor.press("2")

    editor.click("Hopper")
    editor.press("1")
    editor.click("Hopper")
    editor.press("[")
    editor.name("l", "brewster")
    editor.click("York")
    editor.mark("New York", "e")
    page.locator("#text .label.name").click()
    editor.press("f")
    page.locator("#labels button").click()
    editor.press("1")
    editor.mark("1949", "2")
    editor.click("1949")
    editor.press("x", "z", "z", "Shift+Z", "Shift+Z")

    mentions = {
        at(text, "Grace Hopper", "Person"),
        at(text, "New York", "Place"),
        at(text, "Bank of New York", "Firm"),
    }
    assert project.exported(text) == (mentions, {("Grace Hopper", "works_for", "Bank of New York")})
    page.reload()
    editor.click("Grace")
    expect(page.locator("#prompt")).to_contain_text("is linked to Grace Brewster Hopper")


def test_a_schema_is_made_on_the_way_and_its_rules_are_kept(project, page):
    text = "Ada left Oslo."
    editor = project.open(text, "Next one.", types=False)
    for words, kind in (("Ada", "Person"), ("Oslo", "<i>Place</i>")):
        editor.select(words)
        editor.name("r", kind)
    editor.click("Ada")
    editor.click("Oslo")
    editor.name("r", "left")
    editor.saved()
    project.load("rules.csv", "name,head_types\nleft,Person\n", "relations")
    page.reload()

    editor.relate("Oslo", "Ada", "1")

    expect(page.get_by_role("alert")).to_have_text(
        "left needs Person as its head, not <i>Place</i>. It fits the other way round."
    )
    editor.press("Enter")
    expect(page.locator("#text")).to_have_text("Next one.")
    expect(page.locator("aside")).to_contain_text("1 of 2 documents complete")
    assert project.exported(text)[1] == {("Ada", "left", "Oslo")}


COLLISIONS = """() => {
  const rects = (css) => [...document.querySelectorAll(css)].map((one) => one.getBoundingClientRect());
  const before = (a, b) => a.left < b.right - 1 && a.top < b.bottom - 1;
  const meet = (a, b) => a !== b && before(a, b) && before(b, a);
  const [words, names, arcs, [paper]] = [".line span", ".name rect", ".arc", ".paper"].map(rects);
  const count = (these, those) => these.filter((one) => those.some((other) => meet(one, other))).length;
  const spilt = words.filter((one) => one.right > paper.right);
  return [count(names, words), count(arcs, words), count(names, names), spilt.length];
}"""
POST = """async (edits) => {
  const { outbox } = await import("/static/annotator/outbox.js");
  outbox.post(`${editor.dataset.url}edits/`, { edits });
}"""


def test_arcs_cover_no_text_at_any_width_and_dim_around_the_focus(project, page):
    names = [f"Name{number}" for number in range(14)]
    text = " met the well-known ".join(names)
    editor = project.open(text)
    spans = [at(text, name, "")[:2] for name in names]
    edits = [{"do": "mark", "span": span, "type": "Person"} for span in [*spans, (0, spans[3][1])]]
    edits += [
        {"do": "judge", "head": spans[a], "tail": spans[b], "relation": "works_for"}
        for a, b in [(0, 1), (0, 2), (2, 1), (1, 3), (0, 13), (12, 4), (5, 9)]
    ]
    page.evaluate(POST, edits)
    expect(page.locator("#labels button")).to_have_count(7)

    for width in (1440, 1000, 500):
        lines = page.locator(".line").count()
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(
            "([lines, same]) => same || document.querySelectorAll('.line').length > lines",
            arg=[lines, width == 1440],
        )
        assert page.evaluate(COLLISIONS) == [0, 0, 0, 0]

    editor.click("Name9")
    opacities = page.locator(".arc").evaluate_all(
        "(arcs) => arcs.map((arc) => getComputedStyle(arc).opacity)"
    )
    assert opacities.count("1") == 2 < len(opacities)


def test_suggestions_are_accepted_by_one_key_and_a_model_can_be_tried(project, page, tiny_encoder):
    with (project.folder / "train.json").open("wb") as file:
        spert.write(made_up_documents(120), file, Contents())
    project.server.command("import", project.name, project.folder / "train.json")
    parts = (
        "😀 the Ada was born in Oslo later.",
        "中文。",
        "a Kurt works for Hooli once.",
        "the Rosa sued Acme once",
    )
    text = "\r\n\r\n".join(parts)
    editor = project.open(text)
    settings = [f"--set={key}={value}" for key, value in {"encoder": tiny_encoder, **TINY_SETTINGS}.items()]
    run = json.loads(project.server.command("train", project.name, "--model", "spert", "--json", *settings))[
        "run"
    ]

    page.reload()
    expect(page.locator("#labels .suggested")).to_have_count(2)
    editor.click("Ada")
    editor.press("a")
    assert project.exported(text) == ({at(text, "Ada", "Person")}, set())
    editor.click("Rosa")
    editor.press("x", "Shift+A")

    mentions, labels = project.exported(text)
    wanted = {at(text, *one) for one in [("Oslo", "Place"), ("Kurt", "Person"), ("Hooli", "Firm")]}
    assert mentions > wanted
    assert at(text, "Rosa", "Person") not in mentions
    assert labels == {("Ada", "born_in", "Oslo"), ("Kurt", "works_for", "Hooli")}

    page.goto(f"{project.url}models/{run}/try/")
    page.get_by_label("Text").fill("the Alan was born in Lima once")
    expect(page.locator("#labels")).to_contain_text("Alan born_in Lima", timeout=60_000)


def test_a_mention_is_mended_from_the_review_screen(project, page):
    text = "Ada Lovelace was born in London."
    project.load("kb.csv", "head,relation,tail\nAda,born_in,London\n", "kb")
    editor = project.open(text)
    project.server.command("align", project.name)
    page.goto(f"{project.url}review/")
    expect(page.locator(".row.focus")).to_be_visible()

    editor.press("e")
    expect(page.locator("#prompt")).to_have_text("Ada born_in London")
    editor.press("a")
    editor.click("Ada")
    editor.press("Shift+ArrowRight")

    assert project.exported(text)[1] == {("Ada Lovelace", "born_in", "London")}
    page.goto(f"{project.url}review/?status=right")
    expect(page.locator(".sentence mark.head")).to_have_text("Ada Lovelace")


def test_annotating_by_keys_alone(project):
    text = "Ada Lovelace was born in London."
    editor = project.open(text)

    editor.press("ArrowRight", "Shift+ArrowRight", "1", *["ArrowRight"] * 4, "2")
    editor.press(*["ArrowLeft"] * 4, "Space", *["ArrowRight"] * 4, "Space", "1")

    mentions = {at(text, "Ada Lovelace", "Person"), at(text, "London", "Place")}
    assert project.exported(text) == (mentions, {("Ada Lovelace", "born_in", "London")})
