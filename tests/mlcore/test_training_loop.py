"""Resuming, seeds, stopping early, and data that is hard to train on."""

from functools import partial

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from mlcore import models
from mlcore.bags.groups import Bags
from mlcore.data import NA
from mlcore.errors import InputError
from mlcore.metrics import held_out
from mlcore.models import checkpoint
from mlcore.progress import Progress
from tests.bag_models import LEARNERS, SMALL, TEST, TRAIN, by_pair
from tests.made_up import TINY_SETTINGS, made_up_documents, made_up_rows, marked


class Recorder(Progress):
    def __init__(self, stop_at=None):
        self.lines, self.aucs, self.steps, self.stop_at = [], [], [], stop_at

    def step(self, stage, done=0, total=0):
        if stage == "Training":
            self.steps.append(done / total)
            if self.stop_at and done / total >= self.stop_at:
                raise InterruptedError

    def log(self, message):
        self.lines.append(message)

    def epoch(self, number, *, loss, dev_score):
        self.aucs.append(dev_score)


@pytest.fixture
def checkpoints(tmp_path, monkeypatch):
    """A folder for one before every step."""
    monkeypatch.setattr(checkpoint, "SECONDS_APART", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_WRITE", 0)
    return tmp_path


@pytest.mark.parametrize("name", [*LEARNERS, "pcnn-att bfloat16"])
def test_an_interrupted_run_resumes_to_the_very_same_model(name, train, checkpoints):
    trained = partial(train, name, dev=TEST, epochs=3)
    whole, resumed, other = Recorder(), Recorder(), Recorder()
    expected = trained(TRAIN[:100], progress=whole)
    with pytest.raises(InterruptedError):
        trained(TRAIN[:100], checkpoints=checkpoints, progress=Recorder(stop_at=0.5))
    trained(TRAIN[1:101], checkpoints=checkpoints, progress=other)

    model = trained(TRAIN[:100], checkpoints=checkpoints, progress=resumed)

    assert other.steps[0] == 0 and resumed.steps[0] >= 1 / 3
    assert resumed.aucs == whole.aucs
    assert by_pair(model.predict(TEST)) == by_pair(expected.predict(TEST))


def test_spert_resumes_too(tiny_encoder, checkpoints):
    documents, seen = made_up_documents(40), Recorder()
    settings = models.MODELS["spert"].settings(**TINY_SETTINGS | {"encoder": tiny_encoder, "epochs": 3})
    trained = partial(models.train, "spert", documents, settings=settings)
    with pytest.raises(InterruptedError):
        trained(checkpoints=checkpoints, progress=Recorder(stop_at=0.5))

    resumed = trained(checkpoints=checkpoints, progress=seen)

    assert seen.steps[0] >= 0.5
    assert list(resumed.extract(documents)) == list(trained().extract(documents))


@pytest.mark.parametrize("name", ["pcnn-att", "pcnn-bag-att", "wa-pcnn-att", "transformer", "multir", "miml"])
def test_the_seed_alone_decides_the_model(name, train):
    def scores(seed, outside):
        torch.manual_seed(outside)
        return by_pair(train(name, TRAIN, epochs=1, seed=seed).predict(TEST))

    assert scores(1, outside=1) == scores(1, outside=2) != scores(2, outside=1)


def test_stops_early_and_returns_to_the_best_epoch():
    # These labels contradict the training rows, so the score falls as the model learns.
    other = {"born in": "founded", "founded": "works for", "works for": NA, NA: "born in"}
    dev = [replace(row, relation=other[row.relation]) for row in TEST]
    seen, settings = Recorder(), replace(SMALL, epochs=40, patience=2)
    model = models.train("pcnn-att", TRAIN, dev=dev, settings=settings, progress=seen)
    assert len(seen.aucs) < 40
    assert held_out(model.predict(dev), dev).auc == seen.aucs[-3] > seen.aucs[-1]


@pytest.mark.parametrize(("count", "holds_out"), [(300, False), (4000, True)])
def test_dev_pairs_are_held_out_only_from_enough_data(count, holds_out):
    seen = Recorder()
    models.train("pcnn-att", made_up_rows(count), dev=[marked("[a] {b}")], settings=SMALL, progress=seen)
    assert [auc is not None for auc in seen.aucs] == [holds_out] * 2
    assert any("held out by pair" in line for line in seen.lines) == holds_out


def test_training_draws_a_new_sample_of_a_large_bag():
    bags, rng = Bags.group(np.arange(102), np.array([1] * 100 + [0] * 2)), np.random.default_rng(0)
    (first, bag), (second, _) = (bags.draw(np.array([1, 0]), 5, rng) for _ in range(2))
    assert bag.tolist() == [0] * 5 + [1] * 2
    assert len(set(first)) == 7
    assert set(first[5:]) == {100, 101}
    assert set(first) != set(second)


@pytest.mark.parametrize("name", [*LEARNERS, "bgwa"])
def test_two_sentences_with_no_word_in_common_can_be_trained_on(name, train):
    rows = [marked("[a] b {c}", "r"), marked("[d] {e}", NA, pair=("d", "e"))]
    assert np.isfinite(train(name, rows, epochs=2).predict(rows).scores).all()


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("pcnn-att", [], "no labels"),
        ("pcnn-att", [marked("[a] {b}")], "Every training label is NA"),
        ("pcnn-att", [marked("[a] {b}", "r")], "nothing to tell it from"),
        ("rnn", TRAIN, "Choose from: transformer"),
    ],
)
def test_what_cannot_be_trained_is_explained(name, rows, message):
    with pytest.raises(InputError, match=message):
        models.train(name, rows)
