import json
import random
import subprocess
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from mlcore import models
from mlcore.bags.designs import DESIGNS
from mlcore.bags.settings import WordSettings
from mlcore.data import NA
from mlcore.errors import InputError
from mlcore.metrics import held_out
from tests.bag_models import LEARNERS, TEST, TRAIN, by_pair
from tests.made_up import CHINESE, made_up_rows, marked

BAG_MODELS = [name for name, entry in models.MODELS.items() if entry.kind == "bag"]


@pytest.fixture(scope="module", params=[*BAG_MODELS, "transformer attention", "pcnn-att bfloat16"])
def model(request, train):
    return train(request.param, TRAIN)


def score(model, text, relation):
    return model.predict([marked(text)]).scores[0, model.relations.index(relation)]


def test_learns_from_300_sentences(model):
    assert held_out(model.predict(TEST), TEST).auc > 0.9


def test_the_defaults_learn_from_300_sentences():
    assert held_out(models.train("pcnn-att", TRAIN).predict(TEST), TEST).auc > 0.95


def test_learns_chinese():
    model = models.train("pcnn-att", made_up_rows(200, phrases=CHINESE), settings=WordSettings(epochs=6))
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
    crowd = TEST + made_up_rows(4200, seed=2) + [marked("[a] " + "far " * 500 + "{b}")]
    random.Random(0).shuffle(crowd)
    together = by_pair(model.predict(crowd))
    for pair in list(dict.fromkeys(row.pair for row in TEST))[:20]:
        alone = model.predict([row for row in TEST if row.pair == pair])
        assert alone.scores[0] == pytest.approx(together[pair], abs=1e-5)


def test_one_reading_gives_the_scores_of_bags_of_single_sentences_and_of_twos(model):
    examined = model.examine(TEST)
    assert by_pair(examined.bags) == by_pair(model.predict(TEST))

    def alone(*bags):
        rows = [
            replace(row, head=replace(row.head, entity=str(at))) for at, bag in enumerate(bags) for row in bag
        ]
        return model.predict(rows).scores

    rows = examined.candidates.rows
    assert examined.alone == pytest.approx(alone(*([row] for row in rows)), abs=1e-5)
    larger = [bag for pair in examined.bags.pairs if len(bag := [r for r in rows if r.pair == pair]) > 1]
    for bag, drawn in list(zip(larger, examined.twos, strict=True))[:5]:
        possible = alone(*combinations(bag, 2))
        assert abs(drawn[:, None] - possible).max(axis=2).min(axis=1).max() < 1e-5


def test_the_weights_of_a_bag_add_up_to_one(model):
    totals = Counter()
    for row, weight in zip(TEST, model.attention(TEST), strict=True):
        totals[row.pair] += weight
    assert list(totals.values()) == pytest.approx([1] * len(totals), abs=1e-4)


def test_heat_maps_point_at_the_words_that_decide(model):
    row = marked("the 😀 city [Ada] was hired by {Acme} last year", "works for")
    left_out, *heads = model.heat_maps(row)

    words = [row.text[start:end] for start, end in left_out.spans]
    assert words == row.text.split()
    assert words[np.argmax(left_out.weights)] in ("was", "hired", "by")
    kind = DESIGNS[model.name].words if model.name in DESIGNS else model.name
    assert len(heads) == {"self": 5, "label": 1, "shared": 1, "transformer": 2}.get(kind, 0)
    for head in heads:
        assert [row.text[start:end] for start, end in head.spans if start < end] == words
        assert 0 < sum(head.weights) < 1.001
    assert model.heat_maps(replace(row, relation="new")) == []


@pytest.mark.parametrize("name", LEARNERS)
def test_a_rejected_sentence_is_a_negative_for_that_relation(name, train):
    # The knowledge base gives these pairs two relations, and one sentence of each bag states both.
    def rows(judged):
        for n in range(30):
            both = marked(f"a [A{n}] set up {{B}} once", "founded", pair=(f"a{n}", "b"))
            one = marked(f"the [A{n}] sued {{B}} once", "founded", pair=both.pair)
            yield from (both, replace(both, relation="works for"), *[one] * (not judged))
            yield replace(one, relation="works for", rejected=("founded",) * judged)
        yield from TRAIN

    without, judged = (
        score(train(name, list(rows(j))), "the [Z] sued {Q} once", "founded") for j in (False, True)
    )
    assert judged < without and judged < 0.35


def test_a_rejection_teaches_more_than_leaving_the_label_out(train):
    def trained(rejected):
        rows = [marked(f"a [A{n}] set up {{B}} once", "works for", pair=(f"a{n}", "b")) for n in range(10)]
        return train("pcnn-att", [*(replace(row, rejected=rejected) for row in rows), *TRAIN])

    without, judged = (score(trained(r), "a [Z] set up {Q} once", "founded") for r in ((), ("founded",)))
    assert judged < without - 0.05


@pytest.mark.parametrize("name", ["pcnn-att", "pcnn-one", "transformer attention", "mintz", "multir", "miml"])
def test_a_confirmed_sentence_is_learnt_although_its_bag_has_a_plainer_one(name, train):
    def rows(judged):
        for n in range(30):
            pair = f"a{n}", "b"
            yield marked(f"a [A{n}] set up {{B}} once", "founded", pair=pair)
            yield replace(
                marked(f"the [A{n}] wrote about {{B}} once", "founded", pair=pair), confirmed=judged
            )
        yield from (marked(f"the [A{n}] wrote about {{B}} once", pair=(f"c{n}", "b")) for n in range(60))
        yield from TRAIN

    without, judged = (
        score(train(name, list(rows(j))), "the [Z] wrote about {Q} once", "founded") for j in (False, True)
    )
    assert judged > without + 0.02


def test_the_transformer_gives_a_pair_two_relations_at_once(train):
    both = [
        marked(f"a [A{n}] set up {{B}} once", name, pair=(f"a{n}", "b"))
        for n in range(40)
        for name in ("founded", "works for")
    ]
    model = train("transformer", [*both, *(row for row in TRAIN if "set up" not in row.text)])
    facts = model.predict([marked("a [Z] set up {Q} once")]).facts()
    assert {fact[1] for fact in facts} == {"founded", "works for"} and facts[0][3] >= facts[1][3] > 0.7


def test_hidden_names_cannot_be_learnt(train):
    rows = [
        marked(f"so [{name}] and {{it}} {n}", name, pair=(name, str(n)))
        for n in range(40)
        for name in ("a", "b c")
    ]
    seen, hidden = (train("pcnn-att", rows, hide_names=hide) for hide in (False, True))
    assert score(seen, "so [a] and {it} 1", "a") > 0.8 > 0.2 > score(seen, "so [b c] and {it} 1", "a")
    assert score(hidden, "so [a] and {it} 1", "a") == score(hidden, "so [b c] and {it} 1", "a")


def test_entity_tags_of_other_words_are_read(train, tmp_path):
    def tagged(n, kind):
        row = marked("[a] b {c} d", kind, pair=(kind, str(n)))
        return replace(
            row, tokens=[(at, at + 1) for at in range(0, 7, 2)], extra={"ner": ["O", "O", "O", f"B-{kind}"]}
        )

    rows = [tagged(n, kind) for n in range(40) for kind in ("DATE", "CITY")]
    train("e-pcnn-att", rows).save(tmp_path)
    assert held_out(models.load(tmp_path).predict(rows[::-1]), rows).auc == 1
    assert held_out(train("pcnn-att", rows).predict(rows), rows).auc < 0.7


def test_the_threshold_is_the_best_on_dev(train, tmp_path):
    noisy = [replace(row, relation=NA) if row.pair[0] < "F" else row for row in TEST]
    train("pcnn-att", TRAIN, dev=noisy, epochs=2).save(tmp_path)
    figures = held_out(models.load(tmp_path).predict(noisy), noisy)
    assert figures.f1 == figures.max_f1 and figures.threshold != 0.5


def test_a_huge_bag_is_read_whole(train):
    model = train("pcnn-att", TRAIN)
    filler = [marked(f"{'news ' * (i % 7)}[A] and {{B}} {i}") for i in range(5000)]
    weights = model.attention(
        [replace(row, relation="founded") for row in [*filler, marked("[A] set up {B}")]]
    )
    assert weights.sum() == pytest.approx(1, abs=1e-4)
    assert weights.argmax() == 5000


@pytest.mark.parametrize("name", ["pcnn-att", "cnn-one", "transformer", "transformer attention", "mintz"])
def test_attention_follows_the_rows_own_relation(name, train):
    model = train(name, TRAIN)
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


@pytest.mark.parametrize("name", models.MODELS)
def test_settings_describe_and_check_themselves(name):
    settings = models.MODELS[name].settings
    fields = msgspec.json.schema(settings)["$defs"][settings.__name__]["properties"]
    assert all(field["description"] and "default" in field for field in fields.values())
    for wrong in ({"epoch": 3}, {"epochs": -2}):
        with pytest.raises(msgspec.ValidationError):
            msgspec.convert(wrong, settings)


def test_the_registry_and_the_metrics_import_nothing_heavy():
    code = "import sys, mlcore.models.estimates, mlcore.metrics.comparison, mlcore.metrics.breakdown;"
    code += "print({'torch', 'scipy', 'sklearn'} & set(sys.modules))"
    root = Path(models.__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "set()"
