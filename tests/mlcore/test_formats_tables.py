"""Knowledge bases, relation tables and verdicts."""

import pytest

from mlcore.errors import InputError
from mlcore.formats import (
    BadRow,
    Entity,
    Note,
    ReadOptions,
    RelationRow,
    Triple,
    VerdictRow,
    read_kb,
    read_relations,
    read_verdicts,
)


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def data(items):
    return [item for item in items if not isinstance(item, Note)]


def triple(head, predicate, tail):
    return Triple(Entity(head, head), predicate, Entity(tail, tail))


CLEAN = 'head,relation,tail\nJosé Martí,born in,"Havana, Cuba"\nNA,null,007\n'


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n"), "utf-16"),
        (CLEAN.replace("\n", "\r"), "cp1252"),
        (f"My facts, 2024\n,,\n{CLEAN}\n,,\nhead,relation,tail\n", "utf-8"),
        (f"```csv\n{CLEAN}```\n", "utf-8"),
        (
            "sep=;\n Subject ; PREDICATE ;Object\nJosé\xa0Martí; born in ;Havana, Cuba\nNA;null;007;\n",
            "utf-8",
        ),
        ("tail\tnote\thead\trelation\nHavana, Cuba\t\tJosé Martí\tborn in\n007\tx\tNA\tnull", "utf-8"),
        (CLEAN.replace("head", "person").replace("tail", "place"), "utf-8"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(save, text, encoding):
    assert data(read_kb(save(text, encoding))) == [
        triple("José Martí", "born in", "Havana, Cuba"),
        triple("NA", "null", "007"),
    ]


def test_ids_aliases_and_types(save):
    path = save("Head ID,head,head_aliases,head_type,relation,tail_id\nQ1,Ada,A. King| Ada L.,person,born,Q2")
    assert list(read_kb(path)) == [
        Triple(Entity("Q1", "Ada", ("A. King", "Ada L."), "person"), "born", Entity("Q2"))
    ]


def test_a_table_of_names(save):
    path = save('id,label,aliases\nQ1,Ada,"Lovelace, Ada; A. King"\nQ2,,"[""a|b""]"')
    assert list(read_kb(path)) == [
        Entity("Q1", "Ada", ("Lovelace, Ada", "A. King")),
        Entity("Q2", "", ("a|b",)),
    ]


def test_bad_rows_do_not_take_others_with_them(save):
    path = save('head,relation,tail\na,r,Paris, Texas\na,,b\n"a,r,b\n"Weird Al" Y,r,b\nc,r,d')
    *bad, quoted, last = read_kb(path)
    assert [row.line for row in bad] == [2, 3, 4]
    assert "put quotes around" in bad[0].cause and "not closed" in bad[2].cause
    assert (quoted, last) == (triple('"Weird Al" Y', "r", "b"), triple("c", "r", "d"))


@pytest.mark.parametrize("form", ["e{0}\tr{1}\te{2}", "e{0}###e{2}###r{1}"])
def test_clear_evidence_settles_the_order(save, form):
    note, first, *rest = read_kb(save("\n".join(form.format(i, i % 3, i + 1) for i in range(30))))
    assert "no header" in note.message
    assert (first, len(rest)) == (triple("e0", "r0", "e1"), 29)


def test_an_unclear_order_is_asked_for(save):
    path = save("x,ada,born,london\ny,alan,died,wilmslow")
    with pytest.raises(InputError, match="--columns head,relation,tail"):
        list(read_kb(path))
    assert data(read_kb(path, options=ReadOptions(columns=("-", "head", "relation", "tail"))))[0] == triple(
        "ada", "born", "london"
    )
    with pytest.raises(InputError, match="unknown column 'hed'"):
        list(read_kb(path, options=ReadOptions(columns=("hed", "head", "relation", "tail"))))


def test_given_columns_override_a_header(save):
    path = save("head,relation,tail\na,r,b")
    assert data(read_kb(path, options=ReadOptions(columns=("tail", "relation", "head")))) == [
        triple("b", "r", "a")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("head,tail\na,b", "no column is the relation"),
        ("subject,source,relation,tail\na,b,c,d", "2 columns mean 'head'"),
        ("Just some words.", "expected a table"),
    ],
)
def test_tables_that_hold_no_triples(save, text, cause):
    with pytest.raises(InputError, match=cause):
        list(read_kb(save(text)))


def test_relations(save):
    path = save(
        "name,wording,guideline,key,head_types,symmetric\n"
        'spouse,{Head} married {tail}.,"Two\nlines",s,"PER, GOD",TRUE\n'
        "born in,,,,,\n"
        "died in,{head} died.,,,,\n"
        "born in,,,b,,\n"
        "near,,,,,perhaps\n"
    )
    spouse, born, *bad = read_relations(path)
    assert spouse == RelationRow(
        "spouse", "{head} married {tail}.", "Two\nlines", "s", ("PER", "GOD"), None, True
    )
    assert born == RelationRow("born in")
    assert [str(row) for row in bad] == [
        "table.csv:5: the wording '{head} died.' must hold both {head} and {tail}",
        "table.csv:6: 'born in' is described differently on line 4",
        "table.csv:7: symmetric must be yes or no, not 'perhaps'",
    ]


def test_verdicts(save):
    path = save(
        "ID\tVerdict\tRelation\n007\tRight\n2\tanother relation\tborn\n3\tBad Mention\n4\n5\tother\n6\tmaybe"
    )
    *good, no_relation, unknown, note = read_verdicts(path)
    assert good == [
        VerdictRow("table.csv", 2, "007", "right"),
        VerdictRow("table.csv", 3, "2", "other", "born"),
        VerdictRow("table.csv", 4, "3", "bad_mention"),
    ]
    assert isinstance(no_relation, BadRow) and "needs the other relation" in no_relation.cause
    assert "'maybe' is not a verdict" in unknown.cause
    assert note == Note("table.csv: a row with no verdict was skipped (line 5).")


def test_verdicts_need_a_header(save):
    with pytest.raises(InputError, match="'id' and 'verdict'"):
        list(read_verdicts(save("1,right")))
