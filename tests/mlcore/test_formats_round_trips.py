"""Random documents, rows and triples go out in each format and come back the same."""

import csv
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import formats
from mlcore.data import Document, Label, Mention, Relation, Row
from mlcore.formats import BadRow, Entity, Triple
from mlcore.formats.writing import OUTPUTS, Contents

WORDS = st.sampled_from(
    [
        "Ada",
        "NA",
        "null",
        "007",
        "=1+1",
        "'=x",
        "-",
        "😀",
        "👩‍🔬",
        "e\u0301",
        "北京",
        "𠮷野",
        '"',
        "a,b",
        "\\n",
        "<b>",
        ".",
        "a;b",
    ]
)
GAPS = st.sampled_from([" ", " ", "", "\r\n", "\n", "\t", "  ", "\u00a0", "\u2028"])
RELATIONS = ["born_in", "位于", "P19"]
CONTENTS = Contents(list(map(Relation, RELATIONS)), ["Person", "地点"], ["source"])


@st.composite
def documents(draw):
    pieces = [
        piece for pair in draw(st.lists(st.tuples(GAPS, WORDS), min_size=2, max_size=12)) for piece in pair
    ]
    edges, text = list(accumulate(map(len, pieces))), "".join(pieces) + draw(GAPS)
    word = st.integers(0, len(pieces) // 2 - 1)
    places = draw(st.lists(st.tuples(word, word).map(sorted).map(tuple), min_size=2, max_size=5, unique=True))
    spans = [(edges[2 * first], edges[2 * last + 1]) for first, last in places]
    mentions = tuple(
        Mention(*span, "", text[slice(*span)], draw(st.sampled_from(CONTENTS.types))) for span in spans
    )
    ends = st.permutations(range(len(mentions))).map(lambda order: order[:2])
    labels = draw(
        st.lists(
            st.builds(lambda pair, name: Label(*pair, name), ends, st.sampled_from(RELATIONS)),
            max_size=4,
            unique=True,
        )
    )
    return Document(text, "d", mentions, tuple(labels), complete=True, extra={"source": "made up"})


def through(name, items, read=formats.read):
    with TemporaryDirectory() as folder:
        path = Path(folder, f"export{OUTPUTS[name].suffix}")
        OUTPUTS[name].write(items, path, CONTENTS)
        found = list(read(path))
    assert not [item for item in found if isinstance(item, BadRow)]
    return [item for item in found if isinstance(item, type(items[0]))]


def annotations(document):
    keys = [(mention.span, mention.type) for mention in document.mentions]
    labels = sorted((keys[label.head], keys[label.tail], label.relation) for label in document.labels)
    return document.text, sorted(keys), labels, document.complete


@pytest.mark.parametrize("name", ["spert", "docred", "brat", "doccano", "labelstudio"])
@settings(max_examples=80)
@given(document=documents())
def test_documents(name, document):
    [back] = through(name, [document])
    assert annotations(back) == annotations(document)
    assert back.extra == (None if name == "brat" else document.extra)


@pytest.mark.parametrize("name", ["opennre", "tacred", "csv", "parquet"])
@settings(max_examples=80)
@given(document=documents(), relation=st.sampled_from([*RELATIONS, "NA"]))
def test_rows(name, document, relation):
    head, tail = (
        Mention(*one.span, f"Q{at}", one.name, one.type) for at, one in enumerate(document.mentions[:2])
    )
    row = Row(document.text, head, tail, relation, "r1", extra={"source": "made up"})

    def plain(text):
        """A cell's line ends and no-break spaces are made uniform."""
        return text.replace("\u00a0", " ").replace("\r\n", "\n") if name in ("csv", "parquet") else text

    def stated(row):
        ends = [
            (plain(row.text[: one.start].lstrip()), plain(one.words(row.text)), one.entity, one.type)
            for one in (row.head, row.tail)
        ]
        return plain(row.text.strip()), ends, row.relation, row.id, row.extra

    [back] = through(name, [row])
    assert stated(back) == stated(row)


NAMES = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)


@pytest.mark.parametrize("name", ["triples", "ntriples"])
@settings(max_examples=80)
@given(
    keys=st.lists(NAMES | st.just("Q42"), min_size=2, max_size=2, unique=True),
    names=st.lists(NAMES, min_size=3, max_size=3, unique=True),
    relation=st.sampled_from([*RELATIONS, "born in", "/people/person/place"]),
)
def test_triples(name, keys, names, relation):
    triple = Triple(Entity(keys[0], names[0], (names[1],), "Person"), relation, Entity(keys[1], names[2]))
    assert through(name, [triple], formats.read_kb) == [triple]


def test_a_formula_stays_text_in_a_spreadsheet(tmp_path):
    row = Row("=1+1 and @x", Mention(0, 4, "=1+1"), Mention(9, 11, "@x"), "+r", "-1")
    OUTPUTS["csv"].write([row], tmp_path / "rows.csv", Contents())
    _, cells = csv.reader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines())
    assert cells[:4] == ["'-1", "'=1+1 and @x", "'+r", "'=1+1"]
    assert not any(cell.startswith(("=", "@", "+", "-")) for cell in cells)
