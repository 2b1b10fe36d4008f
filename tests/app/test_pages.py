import re
from html import unescape

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotator.models import Change, Corpus, Document, Entity, Job, Label, Relation, Run
from annotator.services.people import accounts
from annotator.templatetags.display import highlight

MARKUP = "<img src=x onerror=alert(1)>"
LISTS = [
    "",
    "documents/",
    "entities/",
    "triples/",
    "bags/",
    "relations/",
    "review/",
    "history/",
    "patterns/",
    "audit/",
    "facts/",
    "flags/",
    "export/preview/",
    "models/",
    "export/",
    "align/",
    "import/",
    "jobs/",
    "corpora/",
    "team/",
]


def test_the_setup_link_works_once(client):
    link = f"/setup/{accounts.setup_token()}/"
    form = {"password1": "an-unusual-password", "password2": "an-unusual-password"}

    client.post("/setup/guess/", {"username": "eve", **form})
    client.post(link, {"username": "ada", **form})
    Client().post(link, {"username": "eve", **form})

    assert list(User.objects.values_list("username", "is_superuser")) == [("ada", True)]


def test_every_page_of_an_empty_project_opens(browser):
    browser.post("/", {"name": "新 project"})

    assert {browser.get(f"/p/新 project/{path}").status_code for path in LISTS} == {200}


def test_markup_stays_text_on_every_page(relsift, browser, api, row):
    name, other = f"Ann {MARKUP}", f"rel {MARKUP}"
    relsift.load(
        *(row(f"{MARKUP}{n}", f"{name} met Bob{n} {MARKUP}", name, MARKUP, f"Bob{n}") for n in range(40))
    )
    relsift(
        "kb", "p", relsift.file("kb.csv", "head,relation,tail", f"{name},{other},Bob1", f"{name},{other},Eve")
    )
    relsift("import", "p", relsift.file(f"{MARKUP}.txt", f"{name} saw Bob1."))
    relsift(
        "relations",
        "p",
        relsift.file("r.csv", "name,wording,guideline", f"{MARKUP},{{head}} {MARKUP} {{tail}},{MARKUP}"),
    )
    relsift("align", "p")
    relsift.train()
    api.decide(f"{MARKUP}0", "other", other)
    api.post("discussions/comment/", id=f"{MARKUP}0", text=MARKUP)
    sent = SimpleUploadedFile("rows.jsonl", (relsift.folder / "rows.jsonl").read_bytes())
    preview = browser.post("/p/p/import/", {"kind": "import", "files": sent}).url
    details = {
        "documents": Document,
        "entities": Entity,
        "relations": Relation,
        "models": Run,
        "jobs": Job,
        "review/context": Label,
        "labels": Label,
        "corpora": Corpus,
    }

    urls = [f"/p/p/{path}?search={MARKUP}" for path in LISTS] + [preview, "/p/p/patterns/decide/?search=met"]
    urls += [f"/p/p/{path}/{row.pk}/" for path, model in details.items() for row in model.objects.all()[:8]]
    pages = [browser.get(url, follow=True) for url in urls]

    assert {page.status_code for page in pages} == {200}
    assert [url for url, page in zip(urls, pages, strict=True) if "<img" in page.text] == []
    assert "&lt;img" in pages[LISTS.index("review/")].text
    assert "default-src 'self'" in pages[0].headers["Content-Security-Policy"]


def test_queries_do_not_grow_with_the_data(relsift, browser, api, row):
    def load(numbers):
        relsift.load(*(row(f"r{n}", f"A{n} met B{n}.", f"A{n}", "met", f"B{n}") for n in numbers))
        relsift("kb", "p", relsift.file("kb.csv", "head,relation,tail", *(f"A{n},met,B{n}" for n in numbers)))
        relsift("flag", "p")
        for n in numbers[:3]:
            api.decide(f"r{n}", "wrong")

    def count(path):
        browser.get(f"/p/p/{path}")
        with CaptureQueriesContext(connection) as queries:
            browser.get(f"/p/p/{path}")
        return len(queries)

    load(range(10))
    few = {path: count(path) for path in LISTS}
    load(range(10, 200))
    assert [path for path in LISTS if count(path) > few[path]] == []


def shown(response):
    return re.findall(r'data-label="(\d+)"', response.text)


def test_a_large_bag_pages_and_opens_where_the_work_is(relsift, browser, api, row):
    relsift.load(*(row(f"r{n}", f"Ann met Bob on day {n}.", "Ann", "met", "Bob") for n in range(2_500)))
    api.post("decisions/", verdicts=[{"id": f"r{n}", "verdict": "right"} for n in range(25)])

    first = browser.get("/p/p/review/cards/?count=5")
    found = browser.get("/p/p/review/cards/?search=DAY 2499")

    assert first.text.count("<article") == 1 and len(shown(first)) == 10
    assert "page 3 of 250" in first.text and first.text.count("data-todo") == 5
    assert "page 250 of 250" in found.text and found.text.count("data-todo") == 1


def test_the_cursor_walks_every_unreviewed_label_once(relsift, browser, api):
    relsift.load_demo()
    api.post(
        "decisions/", verdicts=[{"id": line["id"], "verdict": "right"} for line in relsift.queue()[:400]]
    )

    seen, cursor = [], ""
    while (page := browser.get("/p/p/review/cards/", {"cursor": cursor, "count": 7}).text).strip():
        seen += re.findall(r'data-label="(\d+)"[^>]* data-todo', page)
        cursor = re.findall(r'data-cursor="(.*?)"', page)[-1]

    assert sorted(f"label-{pk}" for pk in seen) == sorted(line["id"] for line in relsift.queue())


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ({"search": "ÉCOLE"}, ["french"]),
        ({"search": "北京"}, ["chinese"]),
        ({"search": "100%"}, ["english"]),
        ({"search": "_"}, []),
        ({"relation": "met"}, ["english"]),
        ({"status": "rejected"}, ["judged"]),
    ],
)
def test_filters_and_search(relsift, api, row, query, ids):
    relsift.load(
        row("french", "Zoé aime l'école.", "Zoé", "likes", "école"),
        row("chinese", "老舍生于北京。", "老舍", "born", "北京"),
        row("english", "Ann met Bob, 100% sure.", "Ann", "met", "Bob"),
        row("judged", "Eve met Max.", "Eve", "met", "Max"),
    )
    api.decide("judged", "wrong")

    assert [line["id"] for line in api.get("queue/", **query)] == ids


def test_lists_page_through_everything(relsift, browser):
    relsift.load_demo()

    for section in ("documents", "entities", "triples", "bags"):
        rows, query = 0, ""
        while query is not None:
            page = browser.get(f"/p/p/{section}/{query}").text
            rows += page.count("<tr>") - 1
            query = next(iter(re.findall(r'href="(\?after=[\d-]+)">Next', page)), None)
        assert rows == relsift("stats", "p")[section]


def test_the_overview_says_what_to_do_next(relsift, browser, api):
    def step():
        return browser.get("/p/p/").context["step"]

    relsift("import", "p", relsift.file("a.txt", "Marie Curie was born in Warsaw."))
    assert step() == "import_triples"
    relsift("kb", "p", relsift.file("kb.csv", "head,relation,tail", "Ann,met,Bob"))
    assert step() == "align"
    relsift("align", "p")
    assert step() == "mend_alignment"
    relsift.load_demo()
    assert step() == "review"
    relsift.review(*(f"{line['id']},right," for line in relsift.queue()[:80]))
    assert step() == "audit"
    relsift.audit(lambda line: "right", "--labels", 10)
    assert step() == "train"
    relsift.train()
    relsift.review(f"{relsift.queue()[0]['id']},right,")
    assert step() == "retrain"
    relsift.train()
    assert step() == "export"


def test_history_can_undo(relsift, browser, api, row):
    relsift.load(row("a", "Ann met Bob.", "Ann", "met", "Bob"))
    api.decide("a", "wrong")

    browser.post(re.search(r'action="([^"]*/undo/)"', browser.get("/p/p/history/").text)[1])

    assert Change.objects.filter(kind="undo").count() == 1
    assert relsift.claims() == [("Ann", "met", "Bob")]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("a<&😀\u0301\r\n中", min_size=1, max_size=12), st.data())
def test_highlighting_marks_exactly_the_spans(text, data):
    span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted).map(tuple)
    head, tail = data.draw(span), data.draw(span)

    html = highlight(text, head, tail)

    assert unescape(re.sub("<.*?>", "", html)) == text
    for role, (start, end) in (("head", head), ("tail", tail)):
        assert (
            unescape("".join(re.findall(rf'<mark class="[^"]*{role}[^"]*">([^<]*)', html))) == text[start:end]
        )


def test_the_list_of_entities_counts_supplied_labels_and_corrections(relsift, browser, row):
    relsift.load(row(1, "Ann met Bob.", "Ann", "met", "Bob"), row(2, "Cy met Ann.", "Cy", "met", "Ann"))
    relsift.review("2,reversed,")

    page = browser.get("/p/p/entities/").text

    assert dict(re.findall(r'>(\w+)</a>.*"number">(\d+)', page)) == {"Ann": "3", "Bob": "1", "Cy": "2"}
