"""The word vectors that the recurrent models start from: a file's, or a pretrained encoder's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mlcore.bags.vector_files import read_vectors
from mlcore.bags.vocabulary import Vocabulary
from mlcore.pairs.settings import RecurrentSettings
from mlcore.progress import Progress
from mlcore.ragged import offsets_of
from mlcore.tokens import hash_words

_FURTHER_WORDS = 30_000  # beyond the training documents', for new text
_SPREAD = 0.3


def starting_vectors(
    words: Sequence[str], settings: RecurrentSettings, progress: Progress
) -> tuple[Vocabulary, np.ndarray]:
    """Row 0 is for unknown words."""
    if settings.vectors:
        hashes, vectors = read_vectors(
            Path(settings.vectors), wanted=hash_words(words), first=_FURTHER_WORDS, progress=progress
        )
    else:
        progress.step("Loading word vectors")
        hashes, vectors = _of_encoder(words, settings.encoder, settings.word_size)
    vectors *= _SPREAD / max(float(vectors.std()), 1e-6)
    return Vocabulary(hashes), np.concatenate([np.zeros_like(vectors[:1]), vectors])


def _of_encoder(words: Sequence[str], name: str, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean of a word's subword vectors, on the principal axes of them all."""
    import torch

    from mlcore.models.pretrained_encoder import PretrainedEncoder

    encoder = PretrainedEncoder(name, torch.float32)
    table = encoder.model.get_input_embeddings().weight.detach().numpy()
    first = encoder.tokenizer.convert_ids_to_tokens([*range(min(_FURTHER_WORDS, len(encoder.tokenizer)))])
    known = [word for token in first if (word := token.lstrip("▁Ġ")).isalnum()]
    listed = [*dict.fromkeys([*words, *known])]
    hashes, earliest = np.unique(hash_words(listed), return_index=True)
    pieces = encoder.pieces([f" {listed[at]}" for at in earliest])
    lengths = np.array(list(map(len, pieces)))
    vectors = np.add.reduceat((table - table.mean(axis=0))[np.concatenate(pieces)], offsets_of(lengths)[:-1])
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return hashes, vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :size]
