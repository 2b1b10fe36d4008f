import re

import polib
import pytest
from django.template.loader import get_template
from django.utils import translation

from annotator.i18n import catalogues
from annotator.i18n.messages import translated

# These fill a slot with an English verb or plural.
ENGLISH_GRAMMAR = re.compile(r"\{1\} bad|sentence\{1\}")


@pytest.mark.once
def test_the_catalogues_are_current_complete_and_compiled():
    """After changing a text, run `python -m annotator.i18n` and translate what is new."""
    for path, catalogue in catalogues.updated():
        assert [entry.msgid for entry in catalogue.untranslated_entries()] == []
        compiled = polib.mofile(str(path.with_suffix(".mo")))
        assert {one.msgid: one.msgstr for one in compiled} == {one.msgid: one.msgstr for one in catalogue}
        for entry in catalogue:
            texts = entry.msgid.replace("{s}", ""), entry.msgstr
            tags, slots = ([re.findall(form, text) for text in texts] for form in (r"<.*?>", r"\{\w+\}"))
            assert tags[0] == tags[1], entry
            assert sorted(slots[0]) == sorted(slots[1]) or ENGLISH_GRAMMAR.search(entry.msgid), entry


def test_every_template_keeps_its_tags_in_chinese():
    folder = catalogues.ROOT / "templates"
    for path in folder.rglob("*.html"):
        with translation.override("zh-hans"):
            chinese = get_template(str(path.relative_to(folder))).template.source
        logic = r"\{% (?:if|else|elif|for|block|end).*?%\}"
        assert re.findall(logic, chinese) == re.findall(logic, path.read_text())


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        ("Roll back from Run 2 to Run 1", "从运行 2回滚到运行 1"),
        ("There is already a project “Review”.", "已存在项目“Review”。"),
        ("There are no labels. Nothing was changed.", "没有标签。 未作任何更改。"),
        ("No catalogue has this. Nor that.", "No catalogue has this. Nor that."),
    ],
)
def test_messages_are_translated_but_for_the_users_words(english, chinese):
    with translation.override("zh-hans"):
        assert translated(english) == chinese


def test_the_browser_or_the_menu_chooses_the_language(relsift, row, browser):
    relsift.load(row("a", "Export the Review.", "Export", "Team", "Review"))
    page = browser.get("/p/p/review/", headers={"Accept-Language": "zh-CN"}).text
    assert '<html lang="zh-hans">' in page and "审核" in page
    assert ">Export<" in page and ">Review<" in page
    browser.post("/language/", {"language": "en"})
    assert "审核" not in browser.get("/p/p/review/", headers={"Accept-Language": "zh-CN"}).text
