import numpy as np
import pytest
import torch

from mlcore.errors import InputError
from mlcore.models.descent import Descent, seeded
from mlcore.models.optimiser import Optimiser


def trained(fits):
    """A line, on a device that holds `fits` examples. It runs out late in the backward pass."""
    with seeded(0):
        network, inputs, targets = torch.nn.Linear(3, 1), torch.randn(11, 3), torch.randn(11, 1)

    def run_out(gradient):
        raise torch.OutOfMemoryError

    def loss(chosen, rng):
        batch = inputs[chosen].requires_grad_()
        if len(chosen) > fits:
            batch.register_hook(run_out)
        return torch.nn.functional.mse_loss(network(batch), targets[chosen])

    descent = Descent(network, Optimiser([(network.parameters(), 0.1)], warm_up=0.1, epsilon=1), None, loss)
    losses = [descent.step(np.arange(11), np.random.default_rng(0), step, 5) for step in range(5)]
    return [*losses, *network.weight.detach()[0].tolist()]


@pytest.mark.parametrize("fits", [1, 4, 10])
def test_a_batch_that_does_not_fit_takes_the_same_steps_in_parts(fits):
    assert trained(fits) == pytest.approx(trained(11), abs=1e-5)


def test_one_example_that_does_not_fit_is_a_clear_error():
    with pytest.raises(InputError, match="smaller encoder"):
        trained(0)
