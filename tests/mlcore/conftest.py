import pytest

from mlcore import models
from mlcore.bags.designs import DESIGNS
from mlcore.progress import SILENT


@pytest.fixture(scope="module")
def train(tiny_encoder):
    """A model is named as "name", "name precision" or "name aggregation". Its sizes are small."""

    def trained(spec, rows, dev=(), checkpoints=None, progress=SILENT, **changes):
        name, _, variant = spec.partition(" ")
        small = {"epochs": 8, "filters": 48, "precision": variant or "float32"} if name in DESIGNS else {}
        if name == "transformer":
            small = {"encoder": tiny_encoder, "aggregation": variant or "max", "precision": "float32"}
            small |= {"epochs": 12, "learning_rate": 0.003, "head_learning_rate": 0.005}
        settings = models.MODELS[name].settings(**small | changes)
        return models.train(
            name, rows, dev=dev, settings=settings, checkpoints=checkpoints, progress=progress
        )

    return trained
