"""Real files of every format, against counts that were made without our readers."""

import json
import re

import pytest

from mlcore import formats
from mlcore.data import Document, Row
from mlcore.formats import BadRow, Note, ReadOptions, Triple, Unclear

# The documents, mentions and labels that a rule takes away, and the words in which the report states it.
EXPLAINED = {
    "docred/docred_test_unlabelled.json": ((0, 2, 0), "entity lists twice"),
    "docred/redocred_dev.json": ((0, 1, 0), "entity lists twice"),
    "labelstudio/karanheera_re.json": ((0, 1, 0), "nothing but space"),
    "nre_tsv/medical_zh_bom.txt": ((4, 8, 4), "does not occur"),
    "prodigy/explosion_rel_component.jsonl": ((0, 0, 1), "given twice"),
    "pubtator/cdr_sample.txt": ((0, 0, 2), "an id that no mention has.*given twice"),
}
ASKED = {
    "kb/hongloumeng_noheader.txt": ReadOptions.of("head,tail,relation"),
    "kb/wikidata_capitals_eu.csv": ReadOptions(relation="capital"),
}


@pytest.fixture
def expected(public_data):
    return json.loads((public_data / "formats" / "expected.json").read_text())


def test_annotated_files(public_data, expected):
    for name, counts in expected.items():
        if name.startswith("kb/"):
            continue
        items = list(formats.read(public_data / "formats" / name))
        documents, rows = ([item for item in items if isinstance(item, kind)] for kind in (Document, Row))
        fewer, rule = EXPLAINED.get(name, ((0, 0, 0), ""))
        assert [
            len(documents) + len(rows) + fewer[0],
            sum(len(one.mentions) for one in documents) + 2 * len(rows) + fewer[1],
            sum(len(one.labels) for one in documents) + len(rows) + fewer[2],
        ] == [counts["documents"], counts.get("mentions", counts["entities"]), counts["relations"]], name
        assert re.search(rule, " ".join(str(item) for item in items if isinstance(item, Note | BadRow))), name
        for one in documents:
            assert all(mention.words(one.text).strip() for mention in one.mentions), name


def test_every_mention_has_the_words_that_its_file_gives(public_data):
    folder = public_data / "formats"
    tasks = json.loads((folder / "labelstudio/karanheera_re.json").read_text())
    cells = [line.split("\t") for line in (folder / "pubtator/cdr_sample.txt").read_text().splitlines()]
    given = {
        "labelstudio/karanheera_re.json": [
            one["value"]["text"]
            for task in tasks
            for one in task["annotations"][0]["result"]
            if "value" in one
        ],
        "pubtator/cdr_sample.txt": [row[3] for row in cells if len(row) > 5],
    }
    for path in (folder / "brat/literature_zh").glob("*.ann"):
        given[path] = re.findall(r"(?m)^T\d+\t.*\t(.*)$", path.read_text())
    for name, words in given.items():
        found = [
            one.words(document.text)
            for document in formats.read_documents(folder / name)
            for one in document.mentions
        ]
        # A line of brat cannot hold a line break.
        assert sorted(map(str.split, found)) == sorted(filter(None, map(str.split, words))), name


def test_knowledge_bases(public_data, expected):
    for name, counts in expected.items():
        path = public_data / "formats" / name
        if name in ASKED or name.endswith("optional.json"):
            with pytest.raises(Unclear, match="--"):
                list(formats.read_kb(path))
        if not name.startswith("kb/") or name.endswith("optional.json"):
            continue
        items = list(formats.read_kb(path, options=ASKED.get(name, ReadOptions())))
        # What is no triple, such as a name or a type, is counted in the report.
        counted = (re.search(r": ([\d,]+)\.$", str(item)) for item in items if isinstance(item, Note))
        total = sum(isinstance(item, Triple) for item in items) + sum(
            int(n[1].replace(",", "")) for n in counted if n
        )
        assert total == counts.get("triples", counts.get("rows")), name
