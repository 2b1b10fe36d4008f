"""brat and BioNLP, DocRED, and CoNLL-U."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore import formats
from mlcore.data import Document, Label, Mention, Relation
from mlcore.formats import BadRow, Note
from mlcore.parses.tree import NEXTS
from tests.passages import passages, write_conllu

TEXT = "Gut flora\nE. coli (EC) infects B and T cells. Dogs carry it."
A1 = """T1\tTitle 0 9\tGut flora
T2\tGerm 10 17\tE. coli
T3\tGerm 19 21\tEC
T4\tHost 31 32;39 44\tB cells
T5\tHost 46 50\tDogs
"""
A2 = """R1\tLives_In Germ:T2 Place:T4
E1\tLives_In Germ:T3 Place:T5
R2\tLives_In Germ:T2 Place:T4
*\tEquiv T2 T3
A1\tNegated R1
"""


def folder_of(path, **files):
    for suffix, content in files.items():
        (path / f"doc.{suffix}").write_bytes(content.encode())
    return path


def only(kind, items):
    return [item for item in items if isinstance(item, kind)]


@pytest.mark.parametrize("named", ["", "doc.txt", "doc.a1", "doc.a2"])
def test_bionlp_with_a_title_a_discontinuous_mention_and_an_equivalence(tmp_path, named):
    items = list(formats.read(folder_of(tmp_path, txt=TEXT, a1=A1, a2=A2) / named))
    [document] = only(Document, items)
    assert [(one.name, one.entity) for one in document.mentions] == [
        ("E. coli", "E. coli"),
        ("EC", "E. coli"),
        ("B cells", ""),
        ("Dogs", ""),
    ]
    assert document.mentions[2].parts == [(31, 32), (39, 44)]
    assert document.labels == (Label(0, 2, "Lives_In"), Label(1, 3, "Lives_In"))
    assert [TEXT[a:b] for a, b in document.sentences] == ["Gut flora", TEXT[10:45], "Dogs carry it."]
    assert document.complete
    assert [note.message.split()[0] for note in only(Note, items)] == [
        "Titles",
        "Equivalences,",
        "Attributes,",
        "Relations",
    ]


@pytest.mark.parametrize(
    ("files", "complete"), [({"a1": A1}, False), ({"a1": A1, "a2": ""}, True), ({"ann": ""}, False)]
)
def test_only_a_file_that_speaks_of_relations_makes_a_document_complete(tmp_path, files, complete):
    items = list(formats.read(folder_of(tmp_path, txt=TEXT, **files)))
    assert [one.complete for one in only(Document, items)] == [complete]
    assert not [note for note in only(Note, items) if "Skipped" in note.message]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T9\tHost 46 50\tCats", "point at 'Dogs'"),
        ("T9\tHost 46 500\tDogs", "60 characters"),
        ("T5\tHost 46 50\tDogs", "earlier T5"),
        ("T9\tHost Dogs", "expected an id"),
        ("R1\tIn Arg1:T2 Arg2:T77", "no annotation 'T77'"),
        ("R1\tIn Arg1:T2", "two arguments"),
        ("what is this", "expected an annotation"),
    ],
)
def test_a_bad_annotation_is_named_by_file_and_line(tmp_path, line, cause):
    items = list(formats.read(folder_of(tmp_path, txt=TEXT, ann=A1 + line)))
    [bad] = only(BadRow, items)
    assert (bad.file, bad.line) == ("doc.ann", 6)
    assert cause in bad.cause
    assert not only(Document, items)[0].complete


def test_annotations_without_their_text_are_an_error(tmp_path):
    [bad] = formats.read(folder_of(tmp_path, ann=A1))
    assert "doc.txt" in bad.cause


@given(
    st.lists(st.sampled_from(["😀", "é", "中", "x", " ", "\r\n"]), max_size=12),
    st.sampled_from(
        [
            len,
            lambda t: len(t.encode()),
            lambda t: len(t.encode("utf-16-le")) // 2,
            lambda t: len(t.replace("\r", "")),
        ]
    ),
)
def test_the_words_show_what_the_offsets_count(tmp_path_factory, before, size):
    start = "A" + "".join(before)
    lines = f"T1\tP {size(start)} {size(start + 'Zoë😀')}\tZoë😀\r\n"
    [document] = formats.read_documents(
        folder_of(tmp_path_factory.mktemp("brat"), txt=f"{start}Zoë😀\r\nend", ann=lines)
    )
    assert document.mentions[0].span == (len(start), len(start) + 4)


DOCRED = {
    "title": "Ada",
    "sents": [
        ["Ada", "Lovelace", "wrote", "."],
        ["Ada", "left", "London", "."],
        ["London", "bore", "her", "."],
    ],
    "vertexSet": [
        [{"sent_id": 0, "pos": [0, 2], "type": "PER"}, {"sent_id": 1, "pos": [0, 1], "type": "PER"}],
        [{"sent_id": at, "pos": pos, "type": "LOC"} for at, pos in ((1, [2, 3]), (2, [0, 1]), (2, [0, 1]))],
    ],
    "labels": [{"h": 0, "t": 1, "r": "P551"}, {"h": 0, "t": 1, "r": "P19", "evidence": [0, 2]}],
}


def test_docred_puts_a_relation_on_the_nearest_mentions_of_its_evidence(tmp_path):
    (tmp_path / "dev.json").write_text(json.dumps([DOCRED]))
    (tmp_path / "rel_info.json").write_text(json.dumps({"P19": "place of birth", "P20": "place of death"}))
    items = list(formats.read(tmp_path / "dev.json"))
    [document] = only(Document, items)
    assert [one.entity for one in document.mentions] == ["Ada Lovelace"] * 2 + ["London"] * 2
    assert document.labels == (Label(1, 2, "P551"), Label(0, 3, "P19", {"evidence": [0, 2]}))
    assert [document.text[a:b] for a, b in document.sentences] == list(map(" ".join, DOCRED["sents"]))
    assert [(one.name, one.wording) for one in only(Relation, items)] == [
        ("P19", "{head} was born in {tail}.")
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": [{"h": 0, "t": 2, "r": "P1"}]}, "entities 0 and 2"),
        ({"vertexSet": [[{"sent_id": 1, "pos": [3, 9]}]]}, "sentence 1 has no tokens 3 to 9"),
        ({"sents": "text"}, "sents"),
    ],
)
def test_a_bad_docred_document_is_named(tmp_path, change, cause):
    (tmp_path / "dev.json").write_text(f"[{json.dumps(DOCRED)},\n{json.dumps(DOCRED | change)}]")
    [bad] = only(BadRow, formats.read(tmp_path / "dev.json"))
    assert bad.line == 2
    assert cause in bad.cause


def conllu(path, *rows):
    lines = [
        row if row[:1] in ("#", "") else "{}\t{}\t_\tX\t_\t_\t{}\tdep\t_\t{}".format(*[*row.split(), "_"][:4])
        for row in rows
    ]
    (path / "a.conllu").write_text("\n".join(lines))
    return list(formats.read(path / "a.conllu"))


def test_conllu_with_ranges_an_empty_node_and_no_space(tmp_path):
    rows = ["1 Va 0", "2-3 au _", "2 à 4", "3 le 4", "4 lit 1 SpaceAfter=No", "4.1 e _", "5 ! 1", ""]
    [one] = conllu(tmp_path, *rows, "# text = I  can't", "1 I 2", "2-3 can't _", "2 ca 0", "3 n't 2")
    assert one.text == "Va au lit! I  can't"
    assert [one.text[a:b] for a, b in one.parse.words] == ["Va", "au", "au", "lit", "!", "I", "ca", "n't"]
    assert (one.parse.heads, one.parse.labels[6]) == ([-1, 3, 3, 0, 0, 6, 0, 6], NEXTS)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["1 a 2", "2 b 1"], "circle"),
        (["1 a 0", "2 b 7"], "head '7'"),
        (["1 a 0", "3 b 1"], "not numbered"),
        (["1 a 0", "2 b _"], "head '_'"),
    ],
)
def test_a_sentence_that_is_no_tree_is_refused(tmp_path, rows, cause):
    [bad] = only(BadRow, conllu(tmp_path, "1 fine 0", "", *rows))
    assert bad.line == 3
    assert cause in bad.cause


def test_conllu_gives_back_the_parses_that_were_written(tmp_path):
    written = passages(6)
    read = formats.read_documents(write_conllu(written, tmp_path / "a.conllu"))
    assert [(one.id, one.text, one.sentences, one.parse) for one in read] == [
        (one.id, one.text, one.sentences, one.parse) for one in written
    ]


def test_overlapping_parts_make_one_stretch():
    assert Mention.of_parts([(8, 9), (0, 3), (2, 5)]).parts == [(0, 5), (8, 9)]


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("cross/bb2016/train", (61, 1080, 326)),
        ("cross/bb2016/dev", (34, 730, 221)),
        ("cross/redocred", (500, 13154, 17284)),
        ("formats/conllu/en_pud.conllu", (82, 0, 0)),
    ],
)
def test_public_files(public_data, path, counts):
    found = formats.read_documents(public_data / path)
    assert (
        len(found),
        sum(len(one.mentions) for one in found),
        sum(len(one.labels) for one in found),
    ) == counts
    assert all(mention.words(one.text) == mention.name for one in found for mention in one.mentions)
