import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from mlcore import models
from mlcore.data import NA, Document, Label, Mention, Relation
from mlcore.errors import InputError
from mlcore.models.dropout import QuickDropout
from mlcore.models.hardware import has_int8
from mlcore.models.int8 import quantise
from mlcore.models.optimiser import Optimiser
from mlcore.models.pretrained_encoder import PretrainedEncoder, expect
from mlcore.spert.examples import examples_of
from mlcore.spert.network import Encoded
from mlcore.spert.passages import passages_of
from mlcore.spert.schema import Schema
from mlcore.spert.settings import PRESETS, SpertSettings
from tests.made_up import TINY_SETTINGS, made_up_documents

MARRIED = [Relation("married", symmetric=True)]


@pytest.fixture(scope="module")
def train(tiny_encoder):
    def train(documents=None, relations=MARRIED, **changes):
        chosen = SpertSettings(encoder=tiny_encoder, **TINY_SETTINGS | changes)
        return models.train(
            "spert", documents or made_up_documents(120), relations=relations, settings=chosen
        )

    return train


@pytest.fixture(scope="module")
def model(train):
    return train()


def claims(model, text, **more):
    [found] = model.extract([Document(text, **more)])
    return [(text[slice(*label.head)], label.relation, text[slice(*label.tail)]) for label in found.labels]


def test_it_learns_mentions_and_relations(model):
    scores = model.evaluate(made_up_documents(60, seed=1))

    assert scores.entity_f1 > 0.97
    assert scores.relation_f1 > 0.95


def test_the_papers_linear_classifiers_learn_too(train):
    paper = {key: value for key, value in PRESETS["paper"].items() if key != "encoder"}
    model = train(**paper | {"learning_rate": 0.003, "head_learning_rate": 0.005})

    assert model.evaluate(made_up_documents(60, seed=1)).relation_f1 > 0.8


@pytest.mark.parametrize(
    "change",
    [
        {"context": "sentence"},
        {"context": "cls"},
        {"pooling": "sum"},
        {"pooling": "mean"},
        {"negatives": "weak"},
        {"negative_spans": 1, "negative_pairs": 0},
        {"pretrained": "embeddings"},
        {"pretrained": "none"},
    ],
)
def test_each_ablation_changes_the_model(train, change):
    def weights(**change):
        return train(made_up_documents(8), epochs=2, **change).classifiers.state_dict()["pair.1.weight"]

    assert torch.equal(weights(), weights())
    assert not torch.equal(weights(), weights(**change))


def test_a_saved_model_reads_the_same(model, tmp_path):
    model.save(tmp_path)
    documents = made_up_documents(20, seed=2)

    loaded = models.load(tmp_path, precision="float32")

    assert loaded.evaluate(documents) == model.evaluate(documents)


def test_a_reading_does_not_depend_on_its_company(model):
    documents = [Document(one.text) for one in made_up_documents(400, seed=4)]

    together = list(model.extract(documents))

    for document, found in list(zip(documents, together, strict=True))[::40]:
        assert next(model.extract([document])).onto(document) == found.onto(document)


def test_a_symmetric_relation_is_given_once_in_reading_order(model):
    assert claims(model, "the Rosa married Kurt last year") == [("Rosa", "married", "Kurt")]


def test_type_rules_hold_for_predictions(train):
    model = train(relations=[Relation("born_in", tail_types=("Firm",))])

    assert claims(model, "the Ada was born in Oslo later") == []
    assert claims(model, "the Ada works for Acme later") == [("Ada", "works_for", "Acme")]


@pytest.mark.parametrize("separator", [" .\r\n\r\n", " "])
def test_a_long_text_is_read_to_its_end(model, separator):
    parts = made_up_documents(80, seed=3)
    text = "😀 " + separator.join(part.text for part in parts)

    [found] = model.extract([Document(text)])

    names = [text[mention.start : mention.end] for mention in found.mentions]
    wanted = [mention.name for part in parts for mention in part.mentions]
    assert len(set(found.mentions)) == len(names) > 0.8 * len(wanted)
    assert found.mentions[-1].end > 0.98 * len(text)
    assert sum(name in wanted for name in names) > 0.9 * len(names)


def test_texts_with_nothing_in_them(model):
    found = list(model.extract([Document(""), Document(" \n"), Document("Ada"), Document("\u200b")]))

    assert [one.labels for one in found] == [[]] * 4


def test_it_judges_the_annotations_that_a_document_has(model):
    text = "the Ada was born in Oslo last year"
    mentions = (Mention(4, 7, type="Person"), Mention(20, 24, type="Place"), Mention(25, 29, type="Firm"))
    labels = (Label(0, 1, "born_in"), Label(0, 1, "works_for"), Label(0, 1, NA), Label(0, 1, "unheard of"))

    [found] = model.extract([Document(text, "", mentions, labels)])

    assert [support > 0.5 for support in found.mention_support] == [True, True, False]
    assert [support > 0.5 for support in found.label_support[:3]] == [True, False, False]
    assert found.label_support[3] is None


def test_what_an_incomplete_document_leaves_out_is_no_negative(model):
    [complete] = [one for one in made_up_documents(3) if one.labels][:1]
    documents = [complete, replace(complete, complete=False), Document(complete.text)]

    examples = list(examples_of(documents, model.passages(documents), model.schema))
    whole, partial = (one.with_negatives(model.settings, np.random.default_rng(0)) for one in examples)

    assert (whole.classes == 0).sum() > 10
    assert len(whole.pairs) == 2
    assert (partial.classes > 0).all()
    assert partial.targets.sum(axis=1).min() == 1


def test_without_a_complete_document_it_relates_given_mentions_only(train):
    documents = [
        replace(one, complete=False, labels=one.labels or (Label(0, 1, NA),))
        for one in made_up_documents(120)
    ]

    model = train(documents[:100])

    assert claims(model, "the Ada was born in Oslo later") == []
    assert model.evaluate(documents[100:]).relation_f1 > 0.9


def test_nested_mentions_and_relations_across_sentences(train):
    def document(person, place):
        text = f"{person} said that. It was {place} Group."
        at = text.index(place)
        mentions = [(0, len(person), "Person"), (at, at + len(place), "Place"), (at, len(text) - 1, "Firm")]
        labels = (Label(0, 2, "works_for"), Label(2, 1, "based_in"))
        return Document(text, "", tuple(Mention(a, b, type=kind) for a, b, kind in mentions), labels, True)

    documents = [document(person, place) for person in ("Ada", "Alan", "Kurt") for place in ("Oslo", "Lima")]

    model = train(documents * 10)

    assert model.evaluate(documents).overlapping.f1 == 1
    assert claims(model, documents[0].text)[0] == ("Ada", "works_for", "Oslo Group")


def test_documents_without_relations_or_types_train(train):
    documents = [
        replace(one, labels=(), mentions=tuple(replace(mention, type="") for mention in one.mentions))
        for one in made_up_documents(80)
    ]

    assert train(documents).evaluate(documents).entity_f1 > 0.9


def test_clear_refusals(train):
    with pytest.raises(InputError, match="no mentions"):
        train([Document("Nothing here.", complete=True)])
    with pytest.raises(InputError, match="encoder “/nowhere” cannot be loaded"):
        models.train("spert", made_up_documents(5), settings=SpertSettings(encoder="/nowhere"))


@pytest.mark.parametrize("pooling", ["max", "sum", "mean"])
def test_pooling_equals_the_plain_definition(model, pooling):
    passages = list(model.passages(made_up_documents(3)))
    with torch.no_grad():
        encoded = Encoded(model.encoder.eval(), passages)
    encoded.states = encoded.states.float()
    spans = [
        (at, a, b) for at, one in enumerate(passages) for a in range(4) for b in range(len(one.words) + 1)
    ]

    pooled = encoded.pool(np.array(spans), pooling)

    for row, (at, first, last) in zip(pooled, spans, strict=True):
        inside = encoded.states[encoded.bounds[at, first] : encoded.bounds[at, last]]
        plain = getattr(inside, pooling.replace("max", "amax"))(0) if len(inside) else torch.zeros_like(row)
        assert torch.allclose(row, plain, atol=1e-4)


@settings(max_examples=60)
@given(st.text("ab .\n\r字😀\u0301", max_size=150), st.integers(16, 40), st.integers(0, 2))
def test_passages_fit_their_window_and_leave_nothing_out(text, window, sentence_range):
    def pieces(words):
        return [[1] * min(len(word), 12) for word in words]

    passages = list(passages_of([Document(text)], pieces, window=window, sentence_range=sentence_range))

    covered = {at for passage in passages for span in passage.words.tolist() for at in range(*span)}
    assert covered == {at for at, character in enumerate(text) if not character.isspace()}
    assert all(len(passage.subwords) == passage.bounds[-1] <= window for passage in passages)


def test_the_schema_learns_how_far_relations_reach():
    text = "Ada came. She stayed. Oslo was cold."
    document = Document(text, "", (Mention(0, 3), Mention(22, 26)), (Label(0, 1, "in"),))

    assert Schema.of([document], []).sentence_range == 2


def test_narrowing_debertas_positions_changes_nothing(entailment_model):
    encoder = PretrainedEncoder(entailment_model, torch.float32).eval()
    ids = np.arange(1000, 1030)
    with torch.no_grad():
        plain = encoder.model(torch.tensor([[*encoder.prefix, *ids, *encoder.suffix]])).last_hidden_state
        expect(encoder.model, 32)
        assert torch.allclose(encoder([ids]), plain, atol=1e-4)


def test_quick_dropout_drops_its_share_anew_each_time():
    with QuickDropout():
        first, second = (torch.nn.Dropout(0.25)(torch.ones(200, 100)) for _ in range(2))

    assert first.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (first == 0).float().mean() == pytest.approx(0.25, abs=0.02)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.0625, abs=0.02)


def test_the_optimiser_is_adamw_with_clipping():
    ours, theirs = (torch.ones(3, 2, requires_grad=True) for _ in range(2))
    optimiser = Optimiser([([ours], 0.1)], warm_up=0.2, epsilon=0.1, weight_decay=0.01, max_norm=1)
    plain = torch.optim.AdamW([theirs], eps=0.1, weight_decay=0.01)
    for step, share in enumerate([0.5, 0.9, 0.8]):
        for weights in (ours, theirs):
            (weights**3 * torch.arange(6).view(3, 2)).sum().backward()
        optimiser.step(step, 10)
        torch.nn.utils.clip_grad_norm_([theirs], 1)
        plain.param_groups[0]["lr"] = 0.1 * share
        plain.step()
        plain.zero_grad()

    assert torch.allclose(ours, theirs, atol=1e-5)


def test_steps_too_small_for_bfloat16_add_up():
    weights = torch.ones(4, dtype=torch.bfloat16, requires_grad=True)
    optimiser = Optimiser([([weights], 1e-3)], warm_up=0.01, epsilon=1e-8)
    for step in range(100):
        weights.sum().backward()
        optimiser.step(step, 100)

    assert weights.tolist() == pytest.approx([0.95] * 4, abs=0.005)


@pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="this processor has no 8-bit instructions")
@pytest.mark.parametrize("bias", [True, False])
def test_8_bit_layers_stay_close_beside_an_outlier(bias):
    torch.manual_seed(0)
    network, inputs = torch.nn.Sequential(torch.nn.Linear(512, 600, bias=bias)), torch.randn(2, 3, 512)
    inputs[0, 0] *= 1000
    with torch.inference_mode():
        exact, names = network(inputs), list(network.state_dict())
        quantise(network)
        error = (network(inputs) - exact).norm(dim=2) / exact.norm(dim=2)

    assert 0 < error.min() <= error.max() < 0.02
    assert list(network.state_dict()) == names
