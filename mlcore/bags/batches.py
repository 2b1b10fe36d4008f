"""Some sentences as tensors."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mlcore.bags.sentences import MAX_DISTANCE, Sentences
from mlcore.ragged import owners, ranges


@dataclass(frozen=True, slots=True)
class Batch:
    """The tokens of `size` sentences. Every tensor has the shape (n_tokens,)."""

    size: int
    sentence: Tensor  # rising
    word: Tensor
    head_distance: Tensor  # shifted by MAX_DISTANCE, so that it can index a table
    tail_distance: Tensor
    piece: Tensor  # 0 up to the end of the first mention, 1 up to the end of the second, then 2
    tag: Tensor

    @classmethod
    def of(cls, sentences: Sentences, chosen: np.ndarray, device: torch.device) -> "Batch":
        lengths = sentences.lengths(chosen)
        tokens = ranges(sentences.offsets[chosen], lengths)
        columns = np.vstack(
            [owners(lengths), sentences.words[tokens], sentences.places.take(tokens, axis=0).T]
        )
        return cls(len(chosen), *torch.from_numpy(np.ascontiguousarray(columns)).to(device))

    def inside(self, distance: Tensor) -> Tensor:
        """The tokens of the mention that `distance` is measured from."""
        return (distance == MAX_DISTANCE).nonzero()[:, 0]

    @property
    def lengths(self) -> Tensor:
        return torch.bincount(self.sentence, minlength=self.size)
