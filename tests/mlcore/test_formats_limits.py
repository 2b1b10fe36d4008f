"""Damaged and oversized files end in a clear error, and take little memory."""

import gzip
import io
import random
import subprocess
import sys
import zipfile
from contextlib import suppress

import openpyxl
import pytest

from mlcore import formats
from mlcore.data import Document, Mention, Row
from mlcore.errors import InputError
from mlcore.formats.writing import OUTPUTS, Contents
from tests.samples import KNOWLEDGE, SAMPLES

ROUNDS = 120
READ_UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from mlcore import formats
from mlcore.errors import InputError

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
try:
    print(*(item for item in formats.read(Path(sys.argv[1])) if isinstance(item, formats.BadRow)))
except InputError as error:
    print(error)
"""


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


TOO_MUCH = {
    "gzip": (lambda: gzip.compress(b"a b\n" * 2**22) * 128, "expands more than"),
    "zip": (lambda: zipped({"a.txt": b"a" * 2**25}), "expands more than"),
    "workbook": (
        lambda: zipped({"xl/workbook.xml": b"<a/>", "xl/sharedStrings.xml": b" " * 2**25}),
        "expands more",
    ),
    "nested zips": (
        lambda: zipped({"a.zip": zipped({"b.zip": zipped({"c.txt": "Text."})})}),
        "nested 2 deep",
    ),
    "path upwards": (lambda: zipped({"a/../../b.txt": "Text."}), "leaves the archive's folder"),
    "absolute path": (lambda: zipped({"/b.txt": "Text."}), "leaves the archive's folder"),
    "line": (lambda: b'{"text": "a"}\n{"text": "' + b"a" * 51_000_000 + b'"}\n', "50,000,000 characters"),
    "nesting": (
        lambda: b'{"text": "a"}\n{"text": "a", "x": ' + b"[" * 10**5 + b"]" * 10**5 + b"}\n",
        "nested",
    ),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_too_much_is_refused_under_a_memory_cap(tmp_path, name):
    make, message = TOO_MUCH[name]
    (tmp_path / "data").write_bytes(make())
    done = subprocess.run(
        [sys.executable, "-c", READ_UNDER_A_CAP, tmp_path / "data"], capture_output=True, text=True
    )
    assert message in done.stdout, done.stderr[-500:]
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


PIECES = [
    b"",
    b"\n",
    b"\t",
    b'"',
    b",",
    b"[]",
    b"{}",
    b"null",
    b"-1",
    b"0",
    b"99999999999999999999",
    b"1.5",
    b"\0",
]
PIECES += [b"\xff", b"\\ud800", b"|", b"[1]", b"_", b" ", "²😀".encode()]


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        digits = [place for place, byte in enumerate(content) if chr(byte) in "0123456789"]
        if digits and rng.random() < 0.4:
            at, length, piece = rng.choice(digits), 1, rng.choice([b"-1", b"0", b"2", b"40", b"null", b'"1"'])
        else:
            length, piece = (
                rng.choice([0, 1, 1, 5, 30]),
                rng.choice([*PIECES, content[rng.randint(0, at) : at]]),
            )
        content = content[:at] + piece + content[at + length :]
    return content


def check(items):
    """Anything but an InputError fails the test."""
    with suppress(InputError):
        for item in items:
            if isinstance(item, Row | Document):
                mentions = (item.head, item.tail) if isinstance(item, Row) else item.mentions
                assert all(0 <= one.start < one.end <= len(item.text) for one in mentions)
                assert all(
                    0 <= end < len(mentions)
                    for one in getattr(item, "labels", ())
                    for end in (one.head, one.tail)
                )
                assert "\0" not in item.text.encode().decode()


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_annotations(tmp_path, name):
    rng, path = random.Random(name), tmp_path / "data"
    for round in range(ROUNDS):
        path.write_bytes(damaged(SAMPLES[name].encode(), rng))
        check(formats.read(path, format=name if round % 2 else None))


@pytest.mark.parametrize("name", KNOWLEDGE)
def test_damaged_knowledge_bases(tmp_path, name):
    rng, path = random.Random(name), tmp_path / "data"
    for _ in range(ROUNDS):
        path.write_bytes(damaged(KNOWLEDGE[name].encode(), rng))
        check(formats.read_kb(path))


def test_damaged_containers(tmp_path):
    book, rng, path = openpyxl.Workbook(), random.Random(0), tmp_path / "data"
    for line in SAMPLES["table"].splitlines():
        book.active.append(line.split(","))
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    OUTPUTS["parquet"].write([Row("Ada left London.", Mention(0, 3), Mention(9, 15))], path, Contents())
    whole = [
        path.read_bytes(),
        zipped({"a.csv": SAMPLES["table"]}),
        gzip.compress(SAMPLES["table"].encode(), mtime=0),
    ]
    for _ in range(ROUNDS // 2):
        part = rng.choice(sorted(parts))
        for content in (
            zipped(parts | {part: damaged(parts[part], rng)}),
            *(damaged(one, rng) for one in whole),
        ):
            path.write_bytes(content)
            check(formats.read(path))


def test_damaged_brat(tmp_path):
    rng = random.Random(0)
    (tmp_path / "a.txt").write_text("😀 Ada left London .")
    lines = (
        b"T1\tPerson 2 5\tAda\nT2\tPlace 6 10;11 17\tleft London\nR1\tleft Arg1:T1 Arg2:T2\n*\tEquiv T1 T2\n"
    )
    for _ in range(ROUNDS):
        (tmp_path / "a.ann").write_bytes(damaged(lines, rng))
        check(formats.read(tmp_path))
