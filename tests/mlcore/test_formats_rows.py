"""Labelled rows: OpenNRE's JSON Lines and the tab-separated form."""

import json
import random
from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest

from mlcore import formats
from mlcore.data import NA, Mention, Row
from mlcore.formats import BadRow, Note, opennre
from mlcore.formats.writing import Contents

DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.fixture
def read(tmp_path):
    def read(*lines, **options):
        path = tmp_path / "train.txt"
        text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        path.write_text(text, encoding="utf-8")
        return list(formats.read(path, **options))

    return read


@pytest.fixture
def export(tmp_path):
    def export(rows):
        path = tmp_path / "export.jsonl"
        with path.open("wb") as stream:
            opennre.write(rows, stream, Contents())
        return path

    return export


def record(sentence, head, tail, relation="r", **fields):
    arguments = {role: {"name": name, "pos": pos} for role, (name, *pos) in (("h", head), ("t", tail))}
    return {
        "text" if isinstance(sentence, str) else "token": sentence,
        **arguments,
        "relation": relation,
        **fields,
    }


def words(row):
    return tuple(row.text[mention.start : mention.end] for mention in (row.head, row.tail))


def tokens(row):
    return [row.text[start:end] for start, end in row.tokens]


def test_text_form(read):
    assert read(record("Ada left London", ("Ada", 0, 3), ("London", 9, 15), id="a")) == [
        Row("Ada left London", Mention(0, 3, "Ada", "Ada"), Mention(9, 15, "London", "London"), "r", "a")
    ]


def test_tokens_are_joined_without_spaces_in_chinese(read):
    (row,) = read(record(["马", "云", "创立", "Ali", "Pay", "。"], ("马云", 0, 2), ("Ali Pay", 3, 5)))
    assert row.text == "马云创立 Ali Pay 。"
    assert tokens(row) == ["马", "云", "创立", "Ali", "Pay", "。"]
    assert words(row) == ("马云", "Ali Pay")


@pytest.mark.parametrize(
    "line",
    [
        record("Ada left London", ("Ada", 0, 2), ("London", 9, 14)),
        record(["Ada", "left", "London"], ("Ada", 0, 0), ("London", 2, 2)),
    ],
)
def test_inclusive_ends_are_resolved_once(read, line):
    note, *rows = read(line, line)
    assert "includes its end" in note.message
    assert [words(row) for row in rows] == [("Ada", "London")] * 2


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (("Ada", 4, 8), "head is 'Ada', but its position points at 'left'"),
        (("Ada", 0, 2), "head is 'Ada', but its position points at 'Ad'"),
        (("Eve", 1, 3), "head is 'Eve', but its position points at 'da'"),
        (("Ada", 0, 93), "head ends at 93, but the text has 15 characters"),
        (("Ada", -3, 3), "head has the position [-3, 3], which covers nothing"),
    ],
)
def test_offsets_that_contradict_the_name_are_bad(read, head, cause):
    good = record("Ada left London", ("Ada", 0, 3), ("London", 9, 15))
    assert read(good, record("Ada left London", head, ("London", 9, 15)))[1] == BadRow("train.txt", 2, cause)


def test_lemmatised_tokens_are_accepted_with_a_note(read):
    row, note = read(record(["mouse", "run", "while", "running"], ("mice", 0, 1), ("running", 1, 2)))
    assert words(row) == ("mouse", "run")
    assert "was trusted (line 1)" in note.message


@pytest.mark.parametrize("spelling", ["no_relation", "Other", "unknown", "n/a"])
def test_spellings_of_na(read, spelling):
    row, note = read(record("a b", ("a", 0, 1), ("b", 2, 3), spelling))
    assert row.relation == NA and spelling in note.message


def test_unknown_fields_and_numeric_ids_reach_the_export(read, export):
    line = record("a b", ("a", 0, 1), ("b", 2, 3), id=7, tree={"x": [1]})
    line["h"] |= {"id": "Q1", "type": "PER", "score": 0.5}
    line["t"] |= {"id": "Q2"}
    (row,) = read(line)
    assert row.id == "7"
    assert json.loads(export([row]).read_bytes()) == line


def test_a_token_is_divided_where_a_mention_ends(export):
    row = Row("Ada left London.", Mention(0, 3), Mention(9, 15), tokens=[(0, 3), (4, 8), (9, 16)])
    line = json.loads(export([row]).read_bytes())
    assert (line["token"], line["t"]["pos"]) == (["Ada", "left", "London", "."], [2, 3])


def test_random_rows_survive_export_and_import(export):
    rng = random.Random(0)
    vocabulary = [
        "Ada",
        "👩‍💻",
        "e\u0301",
        "a\r\nb",
        "x\u2028y",
        "马云",
        "杭州",
        '"',
        "\\u0000",
        "İß",
        "007",
        ".",
    ]
    rows = []
    for number in range(500):
        chosen = rng.choices(vocabulary, k=rng.randint(2, 12))
        chinese = [word in ("马云", "杭州") for word in [*chosen, ""]]
        pieces = [word + ("" if chinese[i] and chinese[i + 1] else " ") for i, word in enumerate(chosen)]
        starts = [0, *accumulate(map(len, pieces))]
        text, spans = (
            "".join(pieces)[:-1],
            [(starts[i], starts[i] + len(word)) for i, word in enumerate(chosen)],
        )
        mentions = []
        for entity in ("Q1", "Q2"):
            first, last = sorted(rng.choices(spans, k=2))
            name = rng.choice([text[first[0] : last[1]], "Ada", "an alias"])
            mentions.append(Mention(first[0], last[1], entity, name, rng.choice(["", "PER"])))
        extra = rng.choice([None, {"document": "d\u2029"}])
        rows.append(
            Row(text, *mentions, rng.choice(["r", NA]), str(number), rng.choice([None, spans]), extra)
        )
    path = export(rows)
    assert list(formats.read(path)) == rows
    assert len(path.read_text(encoding="utf-8").splitlines()) == len(rows)


@pytest.mark.parametrize(
    "line",
    [
        "m1\tm2\tada_king\tlondon\tborn\tada_king left london . ###END### ",
        "m1\tm2\tada_king\tlondon\tborn\tada_king left london .\t###END###",
        "m1 m2 ada_king london born ada_king left london . ###END###",
        "ada_king\tlondon\tborn\tada_king left london .\t\t\t",
        "Head;Tail;Relation;Sentence\r\nada_king;london;born;ada_king left london .",
    ],
)
def test_tab_separated_layouts(read, line):
    row = read(line)[0]
    assert tokens(row) == ["ada_king", "left", "london", "."]
    assert (words(row), row.relation) == (("ada_king", "london"), "born")
    assert row.pair == (("m1", "m2") if line.startswith("m1") else ("ada_king", "london"))


@pytest.mark.parametrize(
    ("head", "tail", "text", "starts"),
    [
        ("ada", "york", "ada yorkshire , york", (0, 16)),
        ("ada", "york", "york is far , but ada likes york", (18, 28)),
        ("york", "new york", "new york is not york", (16, 0)),
        ("la", "la_dodgers", "the la dodgers of la", (18, 4)),
        ("Ada", "York", '"Ada" left York.', (1, 11)),
        ("马云", "杭州", "马云生于杭州。", (0, 4)),
    ],
)
def test_names_are_located(read, head, tail, text, starts):
    row = read(f"{head}\t{tail}\tr\t{text}")[0]
    assert (row.text, row.head.start, row.tail.start) == (text, *starts)


def test_an_open_quote_does_not_swallow_rows(read):
    rows = read('a\tb\tr\t" a b', "a\tb\tr\ta b", 'a\tb\tr\ta b "')
    assert [row.text for row in rows] == ['" a b', "a b", 'a b "']


def test_a_missing_name_is_a_bad_row(read):
    assert read("a\tb\tr\ta b", "a\tc\tr\ta b")[1] == BadRow(
        "train.txt", 2, "the tail 'c' does not occur in the sentence"
    )


@pytest.mark.skipif(not DATA.exists(), reason="the real data sets are not on this machine")
@pytest.mark.parametrize(
    ("name", "rows", "bad"),
    [
        ("formats/opennre/token_people_zh.txt", 300, 0),
        ("formats/opennre/token_semeval.txt", 200, 0),
        ("formats/nre_tsv/nyt_mangled.txt", 200, 0),
        ("formats/nre_tsv/medical_zh_bom.txt", 246, 4),
        ("bags/gids", 7527, 0),
        ("bags/nyt10-part", 19933, 0),
    ],
)
def test_real_files(name, rows, bad):
    counts = Counter(type(item) for item in formats.read(DATA / name) if not isinstance(item, Note))
    assert (counts[Row], counts[BadRow]) == (rows, bad)
