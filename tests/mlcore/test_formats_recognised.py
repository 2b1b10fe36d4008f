"""Every format is known by its content, however it was saved or packed."""

import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from mlcore import formats
from mlcore.formats import ReadOptions, Unclear
from tests.samples import KNOWLEDGE, SAMPLES, claims, lines

CLAIM = [("Ada", "left", "London")]


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/data", content)
        archive.writestr("__MACOSX/._data", b"\0\5")
    return stream.getvalue()


WAYS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": lambda text: zipped(text.encode()),
}


@pytest.fixture
def save(tmp_path):
    def write(content):
        (tmp_path / "data").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "data"

    return write


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", SAMPLES)
def test_annotated_data(save, name, way):
    path = save(WAYS[way](SAMPLES[name]))
    assert formats.detect(path) == name
    assert claims(formats.read(path)) == CLAIM


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", KNOWLEDGE)
def test_knowledge_bases(save, name, way):
    assert claims(formats.read_kb(save(WAYS[way](KNOWLEDGE[name])))) == CLAIM


def test_names_come_in_the_chosen_language(save):
    path = save(KNOWLEDGE["turtle"])
    assert claims(formats.read_kb(path, options=ReadOptions(language="zh"))) == [("艾达", "left", "London")]
    with pytest.raises(Unclear, match="Choose from en, zh with --language"):
        list(formats.read_kb(path, options=ReadOptions(language="fi")))


def test_the_report_says_what_the_offsets_count(save):
    notes = [str(item) for item in formats.read(save(SAMPLES["doccano"])) if isinstance(item, formats.Note)]
    assert notes == ["Documents whose offsets count UTF-16 units, as their words show: 1."]


def test_offsets_that_fit_both_ways_are_asked_about(save):
    entity = {"id": 1, "label": "Place", "start_offset": 2, "end_offset": 4}
    path = save(lines({"text": "😀北京上海广州", "entities": [entity], "relations": []}))
    with pytest.raises(Unclear, match="--offsets"):
        list(formats.read(path))
    for offsets, words in (("utf-16", "北京"), ("code-points", "京上")):
        [document, *_] = formats.read(path, options=ReadOptions(offsets=offsets))
        assert document.mentions[0].name == words


ROWS = [
    ["NA is where null was born; so they say.", "NA", "null", "birthplace of"],
    ["007 lives in 北京, the capital of the country.", "007", "北京", "lives in"],
    ["张三出生于上海，后来在北京的一所大学里工作了很多年。", "张三", "上海", "出生地"],
    ["=SUM is said by Zoë.", "=SUM", "Zoë", "no_relation"],
]
EXPECTED = [(head, relation.replace("no_relation", "NA"), tail) for _, head, tail, relation in ROWS]
HEADER = ["sentence", "head", "tail", "relation"]
UNTIDY = [
    ["Labels of March"],
    [],
    [" Sentence", "HEAD ", "Tail", "Relation"],
    ROWS[0],
    ["", "", "", ""],
    *ROWS[1:],
    [],
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("rows", [[HEADER, *ROWS], UNTIDY], ids=["tidy", "untidy"])
def test_tables_as_people_save_them(save, rows, separator, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    assert claims(formats.read(save(text.getvalue().encode(encoding)))) == EXPECTED


def test_workbooks_parquet_and_json_records_read_like_csv(save, tmp_path):
    book = openpyxl.Workbook()
    for row in UNTIDY:
        book.active.append(row)
    for row in book.active.iter_rows():
        for cell in row:
            cell.data_type = "s" if cell.value else cell.data_type
    book.create_sheet("Empty")
    book.save(tmp_path / "book.xlsx")
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "rows.parquet")
    for path in (tmp_path / "book.xlsx", tmp_path / "rows.parquet", save(json.dumps(records, indent=1))):
        assert claims(formats.read(path)) == EXPECTED, path.name


def test_unclear_columns_name_the_option_that_settles_them(save):
    path = save("Ada,London,Left\n")
    with pytest.raises(Unclear, match="--columns"):
        list(formats.read_kb(path))
    assert claims(formats.read_kb(path, options=ReadOptions.of("head,tail,relation"))) == [
        ("Ada", "Left", "London")
    ]

    path = save("sentence,head,tail\nAda left London.,Ada,London\n")
    with pytest.raises(Unclear, match="--relation"):
        list(formats.read(path))
    assert claims(formats.read(path, options=ReadOptions(relation="left"))) == CLAIM

    path = save("Satz,Ort,Wer,Art,Notiz\nAda left London.,London,Ada,left,sure\n")
    options = ReadOptions.of("sentence=Satz,head=Wer,tail=Ort,relation=Art")
    [row] = formats.read(path, options=options)
    assert (claims([row]), row.extra) == (CLAIM, {"Notiz": "sure"})


@pytest.mark.parametrize("name", ["opennre", "tacred", "spert", "docred"])
def test_parquet_with_nested_records(tmp_path, name):
    records = json.loads(SAMPLES[name])
    parquet.write_table(
        pyarrow.Table.from_pylist(records if isinstance(records, list) else [records]), tmp_path / "data"
    )
    assert claims(formats.read(tmp_path / "data")) == CLAIM


def test_an_offset_may_count_space_before_the_sentence(save):
    [row] = formats.read_rows(
        save(
            "sentence,head,head_offset,tail,tail_offset,relation\n"
            '"  Ada met Cy, and Ada saw Bob",Ada,2,Bob,26,r\n'
        )
    )
    assert row.head.span == (0, 3)


def test_label_studio_takes_the_field_with_the_words_and_no_remark_as_an_entity(save):
    [task] = json.loads(SAMPLES["labelstudio"])
    task["data"] = {"text": "A title that is longer than the text itself", "content": task["data"]["text"]}
    for result, remark in zip(task["annotations"][0]["result"], ["check this", "Q84"], strict=False):
        result["meta"] = {"text": [remark]}
    [document] = formats.read_documents(save(json.dumps([task])))
    assert [(mention.name, mention.entity) for mention in document.mentions] == [
        ("Ada", ""),
        ("London", "Q84"),
    ]


def test_labels_that_are_not_read_are_reported(save):
    triple = {"subject": "Ada", "predicate": "left", "object": "London"}
    _, note = formats.read(save(lines({"text": "Ada left London.", "spo_list": [triple]})))
    assert "'spo_list' was kept, but not read as labels" in str(note)


def test_an_empty_row_does_not_end_a_webanno_sentence(save):
    plain = formats.read_documents(save(SAMPLES["webanno"]))
    assert formats.read_documents(save(SAMPLES["webanno"].replace("1-3\t", "\t\t\n1-3\t"))) == plain
