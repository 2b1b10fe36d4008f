import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore import formats
from mlcore.data import Document, Label, Mention, MentionType, Relation
from mlcore.errors import InputError
from mlcore.formats import BadRow, spert
from mlcore.formats.writing import Contents

RECORD = {
    "tokens": ["Zoë", "joined", "Acme", "Inc", "."],
    "entities": [{"type": "P", "start": 0, "end": 1}, {"type": "O", "start": 2, "end": 4}],
    "relations": [{"type": "works_for", "head": 0, "tail": 1}],
    "orig_id": 7,
}


def read(tmp_path, content, encoding="utf-8"):
    (tmp_path / "a.json").write_text(content, encoding)
    return list(formats.read(tmp_path / "a.json"))


@pytest.mark.parametrize(("indent", "encoding"), [(None, "utf-8"), (2, "utf-8-sig"), (1, "utf-16")])
def test_documents(tmp_path, indent, encoding):
    [found] = read(tmp_path, json.dumps([RECORD], indent=indent, ensure_ascii=False), encoding)

    assert (found.text, found.id, found.complete) == ("Zoë joined Acme Inc .", "7", True)
    assert [(mention.name, mention.type) for mention in found.mentions] == [("Zoë", "P"), ("Acme Inc", "O")]
    assert found.labels == (Label(0, 1, "works_for"),)


def test_a_comment_above_it_does_not_make_it_prose(tmp_path):
    assert read(tmp_path, f"// exported today\n{json.dumps([RECORD])}") == read(
        tmp_path, json.dumps([RECORD])
    )


def test_the_types_file_goes_both_ways(tmp_path):
    relations = [Relation("and", symmetric=True), Relation("of")]

    assert read(tmp_path, spert.companions(Contents(relations, ["P"]))["types.json"].decode()) == [
        MentionType("P"),
        *relations,
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"entities": [{"type": "P", "start": 4, "end": 6}]}, "from token 4 to 6, of 5"),
        ({"relations": [{"type": "r", "head": 0, "tail": 2}]}, "joins entities 0 and 2, of 2"),
        ({"tokens": "Zoë joined"}, "`tokens`"),
    ],
)
def test_a_bad_document_is_named_and_the_others_are_read(tmp_path, change, cause):
    lines = map(json.dumps, [RECORD, RECORD | change, RECORD])

    first, bad, last = read(tmp_path, "[" + ",\n".join(lines) + "]")

    assert first == last
    assert isinstance(bad, BadRow)
    assert str(bad).startswith("a.json:2: ")
    assert cause in bad.cause


@pytest.mark.parametrize("end", ["", ",\n{", "]\nx", ',{"tokens": ' + "[" * 100_000])
def test_broken_json_is_refused_with_its_line(tmp_path, end):
    with pytest.raises(InputError, match=r"a\.json:\d"):
        read(tmp_path, f"[{json.dumps(RECORD)}{end}")


@st.composite
def documents(draw):
    text = "x" + draw(st.text("ab -_\r\n字😀\u0301\u200dש", max_size=30))
    solid = [at for at, character in enumerate(text) if not character.isspace()]
    edges = st.lists(st.sampled_from(solid), min_size=2, max_size=2).map(sorted)
    spans = draw(st.lists(edges, min_size=1, max_size=5))
    mentions = tuple(Mention(a, b + 1, name=text[a : b + 1], type="T") for a, b in spans)
    return Document(text, "d", mentions, (Label(0, len(spans) - 1, "r"),), draw(st.booleans()))


@given(documents())
def test_what_is_written_is_read_back_exactly(tmp_path_factory, document):
    path = tmp_path_factory.getbasetemp() / "round-trip.json"
    with path.open("wb") as file:
        spert.write([document], file, Contents())

    [found] = formats.read(path)

    found.tokens = None
    assert found == document


def test_the_public_sets_have_their_published_counts(public_data):
    found = list(formats.read(public_data / "joint/conll04/conll04_test.json"))

    assert len(found) == 288
    assert (sum(len(one.mentions) for one in found), sum(len(one.labels) for one in found)) == (1079, 422)
