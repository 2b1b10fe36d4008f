from collections import Counter

import pytest

from mlcore import formats
from mlcore.data import NA, Document
from mlcore.errors import InputError

SEMEVAL = """1\t"A "wet" <e1>spring</e1> led to <e2> floods</e2>."
Cause-Effect(e1,e2)
Comment: <e1> is the season.

2\t"The <e2>lid</e2> and the <e1>jar</e1>."
Other
Comment:
"""


def claims(path):
    return [
        (row.text[slice(*row.head.span)], row.relation, row.text[slice(*row.tail.span)], row.head.start)
        for row in formats.read_rows(path)
    ]


@pytest.mark.parametrize("title", ["", "My sentences\n\n"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_semeval_keeps_the_direction_in_the_name(tmp_path, title, encoding, newline):
    (path := tmp_path / "a.txt").write_text(title + SEMEVAL, encoding, newline=newline)
    assert claims(path) == [("spring", "Cause-Effect(e1,e2)", "floods", 8), ("jar", NA, "lid", 16)]


def test_semeval_without_its_key_gives_documents(tmp_path):
    (path := tmp_path / "a.txt").write_text('7\t"<e1>a</e1> <e2>b</e2>"\n8\t"<e1>c</e1> <e2>d</e2>"\n')
    assert [(item.id, item.text) for item in formats.read(path) if isinstance(item, Document)] == [
        ("7", "a b"),
        ("8", "c d"),
    ]


@pytest.mark.parametrize("broken", ["The lid and the <e1>jar</e1>", "The <e2></e2> <e1>jar</e1>", "No tags"])
def test_a_broken_semeval_sentence_names_its_line(tmp_path, broken):
    (path := tmp_path / "a.txt").write_text(SEMEVAL.replace("The <e2>lid</e2> and the <e1>jar</e1>", broken))
    with pytest.raises(InputError, match="a.txt:5"):
        formats.read_rows(path)


def test_a_table_uses_offsets_where_they_fit_and_looks_for_the_other_names(tmp_path):
    lines = [
        "Relation;Subject;Subject start;Object;Text",
        "r;Al;0;Bo;Al saw Al and Bo",
        "None;Al;3.0;Bo;Al saw Al and Bo",
    ]
    (path := tmp_path / "a.csv").write_text("\n".join(lines))
    assert claims(path) == [("Al", "r", "Bo", 0), ("Al", NA, "Bo", 7)]

    path.write_text("\n".join([*lines, "r;Al;;Cy;Al saw Bo"]))
    with pytest.raises(InputError, match="a.csv:4: the tail 'Cy'"):
        formats.read_rows(path)


@pytest.mark.parametrize(
    ("name", "rows", "na"),
    [
        ("semeval2010/TRAIN_FILE.TXT", 8000, 1410),
        ("semeval2010/TEST_FILE_FULL.TXT", 2717, 454),
        ("deepke_zh/train.csv", 3000, 0),
    ],
)
def test_the_public_files(public_data, name, rows, na):
    found = formats.read_rows(public_data / "sentence" / name)
    assert (len(found), Counter(row.relation for row in found)[NA]) == (rows, na)
    assert all(row.text[slice(*end.span)] == end.name for row in found for end in (row.head, row.tail))


def test_a_header_decides_the_columns_even_where_they_would_fit_nyt10(tmp_path):
    (path := tmp_path / "a.tsv").write_text("tail\thead\trelation\tsentence\nBo\tAl\tr\tAl saw Bo\n")
    assert claims(path) == [("Al", "r", "Bo", 0)]
