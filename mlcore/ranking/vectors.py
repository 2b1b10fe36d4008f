"""A vector for each entity: the mean of the word vectors of its name."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from mlcore.bags.sentences import Sentences, pack
from mlcore.bags.vector_files import read_vectors
from mlcore.bags.vocabulary import UNKNOWN, Vocabulary, count_words
from mlcore.bags.word_vectors import trained_vectors
from mlcore.data import Mention, Row
from mlcore.progress import SILENT, Progress
from mlcore.ragged import owners
from mlcore.tokens import tokenise

_SIZE = 50
_MOST_WORDS = 100_000
_START = Mention(0, 0)


def name_vectors(
    names: Sequence[str], texts: Sequence[str], path: str = "", progress: Progress = SILENT
) -> np.ndarray:
    """From the file at `path`, or else trained on `texts`. NaN for a name with no known word."""

    def packed(some: Sequence[str]) -> Sentences:
        chunks = ((tokens, 0) for tokens in tokenise([Row(text, _START, _START) for text in some]))
        return pack(chunks, total=len(some), max_length=256, progress=progress)

    named = packed(names)
    if path:
        words, vectors = read_vectors(Path(path), wanted=np.unique(named.words), first=1, progress=progress)
        vocabulary, vectors = Vocabulary(words), np.vstack([vectors[:1], vectors])
    else:
        corpus = packed(sorted(set(texts)))
        words, counts = count_words(corpus.words, progress)
        vocabulary = Vocabulary(words[counts > 1][:_MOST_WORDS])
        vectors = trained_vectors(corpus, vocabulary, _SIZE, np.random.default_rng(0), progress)
    numbers = vocabulary.numbers(named.words)
    cells = owners(np.diff(named.offsets)), numbers
    known = sparse.csr_array(((numbers != UNKNOWN).astype(np.float32), cells), (len(names), len(vocabulary)))
    sizes = known.sum(axis=1)[:, None]
    return (known @ vectors / np.where(sizes, sizes, np.nan)).astype(np.float32)
