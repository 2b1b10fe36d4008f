import gzip

import numpy as np
import pytest

from mlcore import models
from mlcore.bags.settings import WordSettings
from mlcore.bags.vector_files import read_vectors
from mlcore.bags.word_vectors import starting_vectors
from mlcore.errors import InputError
from mlcore.progress import SILENT
from mlcore.tokens import hash_words
from tests.made_up import made_up_rows, packed

VECTORS = {"born": [0.5, -1.0, 2.0], "Born": [9.0, 9.0, 9.0], "京": [0.0, 0.25, 1.0], "rare": [1.0, 2.0, 3.0]}
GLOVE = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in VECTORS.items()).encode()
BINARY = b"4 3\n" + b"".join(
    f"{w} ".encode() + np.array(v, "<f4").tobytes() + b"\n" for w, v in VECTORS.items()
)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("content", [GLOVE, b"4 3\r\n" + GLOVE.replace(b"\n", b" \r\n"), BINARY])
def test_reads_the_first_and_the_wanted_words_of_every_form(tmp_path, content, compress):
    (tmp_path / "vectors").write_bytes(compress(content))
    words, vectors = read_vectors(tmp_path / "vectors", wanted=hash_words(["京"]), first=2, progress=SILENT)
    assert words.tolist() == hash_words(["born", "京"]).tolist()
    assert vectors.tolist() == [VECTORS["born"], VECTORS["京"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "v.txt:1: expected a word"),
        (b"0 3\n", "v.txt: holds no word vectors"),
        (b"a 1 2\nb 1\n", "v.txt:2: expected a word and 2 numbers, found 1"),
        (b"2 2\na 1 2\nb 1 x\n", "v.txt:3: the last 2 fields"),
        (b"a 1 2\nb 1 nan\n", "v.txt:2: .* not finite"),
        (BINARY[:-5], "v.txt: ends in word 4"),
        (gzip.compress(GLOVE)[:-12], "v.txt: cannot be read"),
        (None, "v.txt: cannot be read: No such file"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    if content is not None:
        (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / "v.txt", wanted=hash_words([]), first=10, progress=SILENT)


def test_a_model_keeps_the_files_vectors_for_words_it_never_met(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_bytes(GLOVE)
    models.train("pcnn-att", made_up_rows(50), settings=WordSettings(vectors=str(path), epochs=1)).save(
        tmp_path
    )
    path.unlink()
    model = models.load(tmp_path)
    [number] = model.vocabulary.numbers(hash_words(["rare"]))
    vector = model.network.encoder.inputs.words[number].detach().cpu().numpy()
    assert vector / vector[0] == pytest.approx(VECTORS["rare"])


def test_words_with_the_same_neighbours_start_close_together():
    texts = [f"[we] ate ripe {fruit} for {{lunch}}" for fruit in ("plums", "pears")]
    texts += [f"[they] flew to {city} by {{night}}" for city in ("oslo", "rome")]
    sentences = packed(*texts * 10)
    vocabulary, vectors = starting_vectors(sentences, WordSettings(), np.random.default_rng(0), SILENT)
    similarity = np.corrcoef(vectors[vocabulary.numbers(hash_words(["plums", "pears", "oslo", "rome"]))])
    assert min(similarity[0, 1], similarity[2, 3]) > 0.9
    assert similarity[0, 2] < 0.5
