"""The vocabulary and the word vectors that training starts from."""

from pathlib import Path

import numpy as np
from scipy import sparse

from mlcore.bags.sentences import Sentences
from mlcore.bags.settings import WordSettings
from mlcore.bags.vector_files import read_vectors
from mlcore.bags.vocabulary import UNKNOWN, Vocabulary, count_words
from mlcore.progress import Progress
from mlcore.ragged import offsets_of, owners, ranges, runs

_MIN_COUNT = 5  # rarer words would only be memorised; they stand in for the unknown words of new text
_SPREAD = 0.3  # the standard deviation of a vector's entries
_WINDOW = 6
_SAMPLE_TOKENS = 2_000_000
_STAGE = "Training word vectors"


def starting_vectors(
    sentences: Sentences, settings: WordSettings, rng: np.random.Generator, progress: Progress
) -> tuple[Vocabulary, np.ndarray]:
    """Choose the words, given sentences of word hashes, and return a float32 vector for each."""
    words, counts = count_words(sentences.words, progress)
    frequent = words[counts >= _MIN_COUNT]
    if settings.vectors:
        return _from_file(Path(settings.vectors), words, frequent, settings.vocabulary, rng, progress)
    vocabulary = Vocabulary(frequent[: settings.vocabulary])
    vectors = trained_vectors(sentences, vocabulary, settings.word_size, rng, progress)
    vectors *= _SPREAD * settings.word_size**0.5
    # A little noise parts words that have the same neighbours, or none.
    return vocabulary, (vectors + rng.normal(0, _SPREAD / 10, vectors.shape)).astype(np.float32)


def trained_vectors(
    sentences: Sentences, vocabulary: Vocabulary, size: int, rng: np.random.Generator, progress: Progress
) -> np.ndarray:
    """Of length 1, or 0 for a word without neighbours."""
    association = _positive_pmi(_co_occurrences(sentences, vocabulary, rng, progress))
    factors = _leading_factors(association, size, rng, progress)
    return factors / np.maximum(np.linalg.norm(factors, axis=1, keepdims=True), 1e-6)


def _from_file(
    path: Path,
    words: np.ndarray,
    frequent: np.ndarray,
    limit: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Vocabulary, np.ndarray]:
    """Room that the corpus leaves goes to the file's first words, which new text may well contain."""
    listed, given = read_vectors(path, wanted=words, first=limit, progress=progress)
    covered = np.isin(words, listed)
    progress.log(f"{path.name} has vectors for {covered.sum():,} of the corpus's {len(words):,} words.")
    own = words[covered | np.isin(words, frequent)]
    vocabulary = Vocabulary(np.concatenate([own, listed[~np.isin(listed, own)]])[:limit])
    vectors = rng.normal(0, _SPREAD, (len(vocabulary), given.shape[1])).astype(np.float32)
    numbers = vocabulary.numbers(listed)
    vectors[numbers] = given * (_SPREAD / max(float(given.std()), 1e-6))
    vectors[UNKNOWN] = 0
    return vocabulary, vectors


def _co_occurrences(
    sentences: Sentences, vocabulary: Vocabulary, rng: np.random.Generator, progress: Progress
) -> sparse.csr_array:
    """How often two words stand near each other in a sample of the sentences; nearer counts more."""
    share = min(1.0, _SAMPLE_TOKENS / len(sentences.words))
    sample = np.flatnonzero(rng.random(len(sentences)) < share)
    lengths = sentences.lengths(sample)
    shape = (len(vocabulary), len(vocabulary))
    counts = sparse.csr_array(shape, dtype=np.float32)
    for first, last in runs(offsets_of(lengths), 250_000):
        progress.step(_STAGE)
        tokens = ranges(sentences.offsets[sample[first:last]], lengths[first:last])
        words, sentence = vocabulary.numbers(sentences.words[tokens]), owners(lengths[first:last])
        for gap in range(1, _WINDOW + 1):
            left = np.flatnonzero(sentence[gap:] == sentence[:-gap])
            weights = np.full(len(left), 1 / gap, np.float32)
            counts += sparse.csr_array((weights, (words[left], words[left + gap])), shape)
    return counts + counts.T


def _positive_pmi(counts: sparse.csr_array) -> sparse.csr_array:
    """Pointwise mutual information above zero, with the context smoothing of Levy et al. (2015)."""
    totals = counts.sum(axis=1)
    contexts = totals**0.75
    expected = np.repeat(totals, np.diff(counts.indptr)) * contexts[counts.indices] / contexts.sum()
    association = counts.copy()
    association.data = np.maximum(np.log(counts.data / expected), 0)
    association.eliminate_zeros()
    return association


def _leading_factors(
    matrix: sparse.csr_array, size: int, rng: np.random.Generator, progress: Progress
) -> np.ndarray:
    """The leading left singular vectors, by subspace iteration. Columns beyond the matrix's size are 0."""
    basis = rng.standard_normal((matrix.shape[0], size), np.float32)
    for factor in (matrix, matrix.T) * 2 + (matrix,):
        progress.step(_STAGE)
        basis = factor @ basis
        # Orthonormalising through the small Gram matrix is several times faster than QR.
        values, rotation = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        scale = np.where(values > values.max() * 1e-6, np.maximum(values, 1e-12) ** -0.5, 0)
        basis = basis @ (rotation * scale).astype(np.float32)
    return basis
