"""Raw corpora, and what all readers share: folders, encodings, gzip and limits."""

import gzip
import json
import random
import subprocess
import sys

import pytest

from mlcore import formats
from mlcore.data import Document, Mention
from mlcore.errors import InputError
from mlcore.formats import BadRow, Note, limits
from mlcore.progress import Progress


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def only(kind, items):
    return [item for item in items if isinstance(item, kind)]


def test_a_text_file_is_one_exact_document(save):
    text = " One, two, three.\r\nFour\u2028five, six, seven.\r\n\r\n"
    assert list(formats.read(save(text))) == [Document(text, "data.txt")]


def test_lines_become_documents_only_on_request(save):
    path = save("One\u2028line.\r\n\r\nAnother.\r")
    assert formats.detect(path) == "text"
    assert list(formats.read(path, format="lines")) == [
        Document("One\u2028line.", "data.txt:1"),
        Document("Another.", "data.txt:3"),
    ]


@pytest.mark.parametrize(("between", "hinted"), [("\n", True), ("\n\n", False)])
def test_a_list_of_lines_gets_a_hint_and_paragraphs_do_not(save, between, hinted):
    notes = only(Note, formats.read(save(f"Ada met Bob.{between}" * 30)))
    assert ["--format lines" in note.message for note in notes] == [True] * hinted


def test_an_annotated_list_of_lines_is_one_document_without_a_hint(save):
    save("T1\tPerson 0 3\tAda\n", "data.ann")
    [document] = formats.read(save("Ada met Bob.\n" * 30))
    assert [mention.span for mention in document.mentions] == [(0, 3)]


def test_json_lines_bring_ids_and_linked_mentions(save):
    mention = {"start": 2, "end": 5, "entity": "Q1", "type": "PER"}
    records = [{"id": 7, "text": "😀 Ada", "mentions": [mention]}, {"text": "b", "url": "x"}, {"text": " "}]
    items = list(formats.read(save("\n".join(map(json.dumps, records)))))
    assert only(Document, items) == [
        Document("😀 Ada", "7", (Mention(2, 5, "Q1", "Ada", "PER"),)),
        Document("b", "data.txt:2", extra={"url": "x"}),
    ]
    assert [str(note) for note in only(Note, items)] == [
        "Documents without text, which were skipped: 1.",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a', "not valid JSON"),
        ('{"text": "a", "score": NaN}', "write null"),
        ('{"text": "a\\u0000b"}', "NUL"),
        ('{"text": "a\\ud800 and b"}', "not valid JSON"),
        ('{"id": "a"}', "no field `text`"),
        ("[1]", "expected a JSON object"),
        ('{"text": "ab", "mentions": [{"start": 1, "end": 9}]}', "the text has 2 characters"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 1, "text": "b"}]}', "point at 'a'"),
        ('{"text": "a", "x": ' + "[" * 60 + "]" * 60 + "}", "nested"),
        ('{"text": "a", "x": ' + "[" * 100_000 + "]" * 100_000 + "}", "nested"),
    ],
    ids=lambda value: value[:30],
)
def test_reading_goes_on_after_a_bad_row(save, line, cause):
    first, bad, last = formats.read(save(f'{{"text": "a"}}\n{line}\n{{"text": "\\\\u0000"}}'))
    assert (first.text, last.text) == ("a", "\\u0000")
    assert str(bad).startswith("data.txt:2: ") and cause in bad.cause


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *[("José left Zürich, “für immer”.", name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")],
        ("马云在杭州创立了阿里巴巴。", "gb18030"),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_and_gzip(save, text, encoding, pack):
    items = list(formats.read(save(pack(text.encode(encoding)))))
    assert items[0].text == text
    assert len(only(Note, items)) == (not encoding.startswith("utf"))


def test_utf8_is_read_when_it_starts_late(save):
    path = save(b"Plain words.\n" * 1_400_000 + "Zürich".encode())
    (document,) = only(Document, formats.read(path))
    assert document.text.endswith("Zürich")


def test_unstorable_text_names_its_line(save):
    (bad,) = formats.read(save("Some words.\n" * 50 + "A\0B"))
    assert str(bad) == "data.txt:51: there is a NUL character in it"
    damaged = save(b"\xef\xbb\xbf" + "Zürich is fine.\n".encode() * 20_000 + b"caf\xe9")
    with pytest.raises(InputError, match="data.txt:20001: it has bytes"):
        list(formats.open_lines(damaged))


def test_a_folder_is_read_in_order_without_its_companions(save, tmp_path):
    for name in ("b.txt", "a/z.txt", ".hidden", ".git/config", "README.md", "nyt_rel2id.json"):
        save("Some text.", name)
    save(b"%PDF-1.4\n\0\1", "paper.pdf")
    save("head,relation,tail\n", "kb.csv")
    steps = []

    class Recorder(Progress):
        def step(self, stage, done=0, total=0):
            steps.append((done, total))

    items = list(formats.read(tmp_path, progress=Recorder()))
    assert [document.id for document in only(Document, items)] == ["a/z.txt", "b.txt"]
    assert len(only(Note, items)) == 4
    assert steps == sorted(steps) and steps[-1][0] == steps[-1][1] > 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("head,relation,tail\nAda,born in,London\n", "looks like a table"),
        ("Ada\tborn in\tLondon\nTuring\tborn in\tWashington, D.C.\n", "looks like a table"),
        (b"%PDF-1.4\n1 0 obj\n", "application/pdf"),
        ('[\n {\n  "body": "a"\n }\n]', "looks like JSON"),
        ('{"body": "a"}\n{"body": "b"}', "looks like JSON"),
        ("<http://a/b> <http://a/c> <http://a/d> .", "RDF"),
        ("<!DOCTYPE html><p>Hello</p>", "HTML"),
        (" \n\n", "empty"),
        (gzip.compress(b"Some text. " * 100)[:-12], "damaged or cut short"),
        (gzip.compress(b"\n" * 2**25), "expands more than"),
    ],
    ids=range(10),
)
def test_other_files_are_refused(save, content, cause):
    with pytest.raises(InputError, match=f"^data.txt: .*{cause}"):
        list(formats.read(save(content)))


def test_mistakes_in_the_request_are_named(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        list(formats.read(tmp_path / "missing"))
    with pytest.raises(InputError, match="no file that can be read"):
        list(formats.read(tmp_path))
    with pytest.raises(InputError, match="Choose from .*opennre"):
        list(formats.read(tmp_path, format="docx"))


@pytest.mark.parametrize(("limit", "format"), [("LINE_CHARACTERS", "lines"), ("DOCUMENT_CHARACTERS", "text")])
def test_size_limits(save, monkeypatch, limit, format):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match="100 characters"):
        list(formats.read(save("word " * 21), format=format))


def test_our_own_format_is_recognised(save):
    path = save(gzip.compress(b'{"type": "relsift", "version": 1}\r\n{"text": "a"}\n'))
    assert formats.detect(path) == "relsift"
    assert list(formats.open_lines(path))[1] == (2, '{"text": "a"}')


def test_damaged_files_end_in_rows_or_a_clear_error(save):
    samples = [
        b'{"token":["a","b"],"h":{"name":"a","pos":[0,1]},"t":{"name":"b","pos":[1,2]},"relation":"r"}\n',
        b'{"text":"a b","id":"1","mentions":[{"start":0,"end":1}]}\n',
        b"m1\tm2\tada\tlondon\tborn\tada left london . ###END###\n",
        b'head,relation,tail,head_aliases\nAda,"born, in",London,"[""A""]"\n',
        b"id;verdict;name\n1;right;born\n",
        b"Ada\tborn\tLondon\nAlan\tborn\tParis\n",
    ]
    pieces = [
        b"",
        b'"',
        b"\t",
        b",",
        b";",
        b"\n",
        b"\r",
        b"\0",
        b"\xff",
        b"-1",
        b"[",
        b"{",
        b" ",
        b"###END###",
    ]
    readers = (formats.read, formats.read_kb, formats.read_relations, formats.read_verdicts)
    rng = random.Random(0)
    for _ in range(200):
        content = bytearray(rng.choice(samples) * 3)
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(content) + 1)
            content[at : at + rng.choice((0, 1, 8))] = rng.choice(pieces)
        path = save(bytes(content))
        for reader in readers:
            try:
                shown = [
                    repr(item) if not isinstance(item, BadRow | Note) else str(item) for item in reader(path)
                ]
            except InputError as error:
                shown = [str(error)]
            assert b"\0" not in "".join(shown).encode()


def test_importing_loads_no_model_library():
    heavy = {"torch", "spacy", "transformers"}
    code = f"import sys, mlcore.formats, mlcore.alignment; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
