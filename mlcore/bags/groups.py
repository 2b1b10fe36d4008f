"""Which sentences belong together."""

from dataclasses import dataclass

import numpy as np

from mlcore.ragged import offsets_of, owners, ranges


@dataclass(frozen=True, slots=True)
class Bags:
    """The sentence numbers of each bag, end to end."""

    members: np.ndarray
    offsets: np.ndarray  # (n_bags + 1,)

    @classmethod
    def group(cls, sentence: np.ndarray, bag: np.ndarray) -> "Bags":
        """Put each `sentence` into its `bag`."""
        return cls(sentence[np.argsort(bag, kind="stable")], offsets_of(np.bincount(bag)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def draw(self, chosen: np.ndarray, limit: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """At most `limit` random sentences of each chosen bag, and their bags, counted within `chosen`."""
        sizes = self.offsets[chosen + 1] - self.offsets[chosen]
        members = self.members[ranges(self.offsets[chosen], sizes)]
        shuffled = members[np.argsort(owners(sizes) + rng.random(len(members)))]
        drawn = np.minimum(sizes, limit)
        return shuffled[ranges(offsets_of(sizes)[:-1], drawn)], owners(drawn)
