"""The connectionist bidirectional network of Vu et al. (2016), which iDepNN runs along a path."""

import numpy as np
import torch
from torch import Tensor, nn

from mlcore.ragged import offsets_of, owners, ranges


class Chains(nn.Module):
    """A forward chain, a backward one, and a third over their sums. All share the recurrent matrix."""

    def __init__(self, input_size: int, size: int, cell: str) -> None:
        super().__init__()
        width = size * (4 if cell == "lstm" else 1)
        self.inputs = nn.Linear(input_size, width, bias=cell == "lstm")
        self.recurrent = nn.Parameter(nn.init.orthogonal_(torch.empty(size, width), gain=0.9))
        # An LSTM's gates need four times as much as the sum of two states.
        self.sums = nn.Linear(size, width) if cell == "lstm" else nn.Identity()
        self.cell = self._lstm if cell == "lstm" else self._tanh

    def forward(self, inputs: Tensor, lengths: np.ndarray) -> Tensor:
        """From the steps of some sequences, end to end, to the last state of each one's third chain."""

        def rows(table: Tensor, places: np.ndarray) -> Tensor:
            return table.index_select(0, torch.from_numpy(places).to(table.device))

        order = np.argsort(-lengths, kind="stable")
        # Step by step, the longest sequence first: those that have ended take no part in later steps.
        running = (lengths[:, None] > np.arange(lengths.max())).sum(axis=0)
        step, sequence = owners(running), order[ranges(np.zeros_like(running), running)]
        offsets = offsets_of(lengths)
        forwards, backwards = offsets[sequence] + step, offsets[sequence + 1] - 1 - step
        both = rows(self.inputs(inputs), np.stack([forwards, backwards], axis=1).ravel())
        states = self._run(both, 2 * running)
        sums = states[0::2] + rows(states, 2 * np.argsort(backwards)[forwards] + 1)
        return rows(self._run(self.sums(sums), running), np.argsort(forwards)[offsets[1:] - 1])

    def _run(self, inputs: Tensor, running: np.ndarray) -> Tensor:
        state = memory = inputs.new_zeros(running[0], len(self.recurrent))
        states = []
        for step in inputs.split(running.tolist()):
            if len(step) < len(state):
                state, memory = state[: len(step)], memory[: len(step)]
            state, memory = self.cell(torch.addmm(step, state, self.recurrent), memory)
            states.append(state)
        return torch.cat(states)

    @staticmethod
    def _tanh(sums: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        return sums.tanh(), memory

    @staticmethod
    def _lstm(sums: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        gates, content = sums.tensor_split([3 * memory.shape[1]], dim=1)
        take, keep, give = gates.sigmoid().chunk(3, dim=1)
        memory = torch.addcmul(keep * memory, take, content.tanh())
        return give * memory.tanh(), memory
