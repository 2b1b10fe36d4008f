import json
import random
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
import torch
from msgspec.structs import replace

from mlcore import models
from mlcore.data import NA
from mlcore.errors import InputError
from mlcore.metrics import held_out
from mlcore.models.bags import Bags
from mlcore.models.network import NETWORKS
from mlcore.models.settings import BagSettings
from mlcore.progress import Progress
from tests.made_up import CHINESE, made_up_rows, marked

TRAIN, TEST = made_up_rows(300), made_up_rows(200, seed=1)
SMALL = BagSettings(epochs=2, filters=16)


class Recorder(Progress):
    def __init__(self):
        self.lines, self.aucs = [], []

    def log(self, message):
        self.lines.append(message)

    def epoch(self, number, *, loss, dev_score):
        self.aucs.append(dev_score)


@pytest.fixture(scope="module", params=[(name, p) for name in NETWORKS for p in ("float32", "bfloat16")])
def model(request):
    name, precision = request.param
    return models.train(name, TRAIN, settings=models.MODELS[name].settings(precision=precision))


def by_pair(prediction):
    return dict(zip(prediction.pairs, prediction.scores.tolist(), strict=True))


def test_defaults_learn_from_300_sentences(model):
    assert held_out(model.predict(TEST), TEST).auc > 0.95


def test_learns_chinese():
    model = models.train("pcnn-att", made_up_rows(200, phrases=CHINESE), settings=BagSettings(epochs=6))
    test = made_up_rows(100, seed=1, phrases=CHINESE)
    assert held_out(model.predict(test), test).auc > 0.95


def test_test_labels_do_not_reach_the_scores(model):
    shuffled = random.Random(0).sample([row.relation for row in TEST], len(TEST))
    permuted = [replace(row, relation=relation) for row, relation in zip(TEST, shuffled, strict=True)]
    deleted = [replace(row, relation=NA) for row in TEST]
    # A file repeats a sentence for each of its labels, which must not give their number away.
    repeated = TEST + [replace(row, relation="founded") for row in TEST[::3]]
    for rows in (permuted, deleted, repeated):
        assert by_pair(model.predict(rows)) == by_pair(model.predict(TEST))


def test_scores_do_not_depend_on_the_batch_or_the_order(model):
    crowd = TEST + made_up_rows(5000, seed=2) + [marked("[a] " + "far " * 500 + "{b}")]
    random.Random(0).shuffle(crowd)
    together = by_pair(model.predict(crowd))
    for pair in list(dict.fromkeys(row.pair for row in TEST))[:40]:
        alone = model.predict([row for row in TEST if row.pair == pair])
        assert alone.scores[0] == pytest.approx(together[pair], abs=1e-6)


def test_a_huge_bag_is_read_whole(model):
    filler = [marked(f"{'news ' * (i % 7)}[A] and {{B}} {i}") for i in range(5000)]
    weights = model.attention(
        [replace(row, relation="founded") for row in [*filler, marked("[A] set up {B}")]]
    )
    assert weights.sum() == pytest.approx(1, abs=1e-4)
    assert weights.argmax() == 5000


def test_attention_follows_the_rows_own_relation(model):
    born, hired = "the [Ada] was born in {Rome} once", "the [Ada] was hired by {Rome} once"
    rows = [marked(text, relation) for relation in ("born in", "works for", "new") for text in (born, hired)]
    weights = model.attention([*rows, marked(born, "founded", pair=("x", "y"))])
    assert weights.dtype == np.float32
    assert weights[0] > 0.5 > weights[2]
    assert [weights[:2].sum(), weights[2:4].sum(), weights[6]] == pytest.approx([1, 1, 1])
    assert np.isnan(weights[4:6]).all()


def test_no_rows_give_no_scores(model):
    assert model.predict([]).scores.shape == (0, 4)
    assert model.attention([]).shape == (0,)


def test_a_saved_model_scores_the_same(model, tmp_path):
    model.save(tmp_path / "run")
    loaded = models.load(tmp_path / "run")
    assert loaded.relations == model.relations
    assert by_pair(loaded.predict(TEST)) == by_pair(model.predict(TEST))


def test_unreadable_models_are_explained(model, tmp_path):
    with pytest.raises(InputError, match="readable model"):
        models.load(tmp_path)
    model.save(tmp_path)
    (tmp_path / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="readable model"):
        models.load(tmp_path)
    description = tmp_path / "model.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"version": 99}))
    with pytest.raises(InputError, match="version 99"):
        models.load(tmp_path)


def test_the_seed_alone_decides_the_model():
    def scores(seed, outside):
        torch.manual_seed(outside)
        return by_pair(models.train("pcnn-att", TRAIN, settings=replace(SMALL, seed=seed)).predict(TEST))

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


def test_two_sentences_with_no_word_in_common_can_be_trained_on():
    rows = [marked("[a] b {c}", "r"), marked("[d] {e}", NA, pair=("d", "e"))]
    assert np.isfinite(models.train("pcnn-att", rows, settings=SMALL).predict(rows).scores).all()


def test_progress_can_cancel():
    class Cancel(Progress):
        def step(self, stage, done=0, total=0):
            if stage == "Training" and done == 3:
                raise InterruptedError

    with pytest.raises(InterruptedError):
        models.train("pcnn-att", TRAIN, progress=Cancel())


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("pcnn-att", [], "no labels"),
        ("pcnn-att", [marked("[a] {b}")], "Every training label is NA"),
        ("pcnn-att", [marked("[a] {b}", "r")], "nothing to tell it from"),
        ("pcnn", TRAIN, "Choose from: pcnn-att"),
    ],
)
def test_what_cannot_be_trained_is_explained(name, rows, message):
    with pytest.raises(InputError, match=message):
        models.train(name, rows)


@pytest.mark.parametrize("name", models.MODELS)
def test_settings_describe_and_check_themselves(name):
    settings = models.MODELS[name].settings
    fields = msgspec.json.schema(settings)["$defs"][settings.__name__]["properties"]
    assert all(field["description"] and "default" in field for field in fields.values())
    for wrong in ({"epoch": 3}, {"dropout": 2}):
        with pytest.raises(msgspec.ValidationError):
            msgspec.convert(wrong, settings)


def test_the_registry_and_the_metrics_import_nothing_heavy():
    code = (
        "import sys, mlcore.models, mlcore.metrics; print({'torch', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    root = Path(models.__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "set()"
