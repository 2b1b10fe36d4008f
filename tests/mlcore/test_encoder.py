"""The packed network against the plain way to write it: padded, and one bag at a time."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from mlcore.bags.aggregation import AGGREGATIONS, Encoded, Lesson
from mlcore.bags.batches import Batch
from mlcore.bags.designs import DESIGNS
from mlcore.bags.encoders import WordEncoder
from mlcore.bags.segments import segment_max
from mlcore.bags.sentences import MAX_DISTANCE
from mlcore.bags.settings import WordSettings
from mlcore.bags.vocabulary import Vocabulary
from mlcore.progress import SILENT
from mlcore.tokens import hash_words
from tests.made_up import packed

TEXTS = ["a [b c] d e {f} g h", "{a} [b]", "[{a}]", "x [a {b} c] y z", "[a] b c {c} d e f g h a b"]
PIECES = [[0, 0, 0, 1, 1, 1, 2, 2], [0, 1], [0], [0, 0, 0, 1, 2, 2], [0, 1, 1, 1] + [2] * 7]
BAG = torch.tensor([0, 1, 1, 1, 2, 2])


def encoder_of(name, dtype=torch.float32, **settings):
    torch.manual_seed(0)
    sizes = WordSettings(filters=8, word_size=4, heads=3, **settings)
    encoder = WordEncoder(DESIGNS[name], sizes, n_words=9, n_relations=3, dtype=dtype).eval()
    for weights in encoder.parameters():
        weights.data.normal_(0, 0.4)
    return encoder


def batch_of(*texts):
    sentences = packed(*texts).numbered(Vocabulary(hash_words(list("abcdefgh"))), SILENT)
    return Batch.of(sentences, np.arange(len(texts)), torch.device("cpu"))


def plainly(encoder, text, pieces, relation):
    """One sentence, by the papers' equations."""
    design, batch, attention = encoder.design, batch_of(text), encoder.attention
    tokens = encoder.inputs(batch)
    if design.encoder == "gru":
        states = encoder.context.gru(tokens)[0] + encoder.bias
    else:
        window = encoder.context.window
        kernel = encoder.context.weight.view(8, window, -1).transpose(1, 2)
        states = functional.conv1d(
            functional.pad(tokens.T, (window // 2, (window - 1) // 2)), kernel, encoder.bias
        ).T
    if design.entity_inputs:
        head, tail = (
            tokens[to == MAX_DISTANCE, :4].mean(0) for to in (batch.head_distance, batch.tail_distance)
        )
        states = states + encoder.difference(head - tail)
    if design.words == "self":
        states = states * torch.sigmoid(encoder.activation.beta * states)
        query, key, value = attention.projections(states).view(len(states), 3, 3, -1).permute(1, 2, 0, 3)
        mixed = functional.scaled_dot_product_attention(query, key, value).transpose(0, 1).flatten(1)
        states = attention.output(mixed) + states * attention.residual
    elif design.words != "none":
        query = attention.queries[relation if design.words == "label" else 0]
        states = states * len(states) * (states @ (attention.diagonal * query)).softmax(0)[:, None]
    parts = (
        [states] if design.encoder == "cnn" else [states[torch.tensor(pieces) == piece] for piece in range(3)]
    )
    return torch.cat([encoder.activation(part.amax(0)) if len(part) else torch.zeros(8) for part in parts])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *(("pcnn-att", {"window": window}) for window in (1, 2, 3, 5)),
        *((name, {}) for name in ("cnn-att", "e-pcnn-att", "emsa-pcnn", "wa-pcnn-att", "bgwa")),
        ("msa-pcnn", {"residual": True}),
    ],
)
def test_packed_encoders_and_their_gradients_equal_the_plain_ones(name, settings):
    encoder, batch = encoder_of(name, **settings), batch_of(*TEXTS)

    ours = list(encoder.views(batch))[-1].vectors
    plain = torch.stack([plainly(encoder, *sentence, 2) for sentence in zip(TEXTS, PIECES, strict=True)])

    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-4)
    leaves, direction = list(encoder.parameters()), torch.randn_like(ours)
    gradients = (torch.autograd.grad(output, leaves, direction) for output in (ours, plain))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
    rough = list(encoder_of(name, torch.bfloat16, **settings).views(batch))[-1].vectors
    torch.testing.assert_close(rough, plain, atol=0.05, rtol=0.05)


def test_tied_maxima_share_their_gradient():
    values = torch.tensor([[-2.0], [-2.0], [-3.0], [5.0]], requires_grad=True)
    maxima = segment_max(values, torch.tensor([0, 0, 0, 2]), 3)
    maxima.sum().backward()
    assert maxima.ravel().tolist() == [-2, 0, 5]
    assert values.grad.ravel().tolist() == [0.5, 0.5, 0, 1]


def test_distances_are_zero_inside_a_mention_and_clipped_far_from_it():
    distances = packed("a [b c] d {e}" + " f" * 40).places[:, :2].astype(int) - MAX_DISTANCE
    assert distances[:6].T.tolist() == [[-1, 0, 0, 1, 2, 3], [-4, -3, -2, -1, 0, 1]]
    assert distances[-1].tolist() == [MAX_DISTANCE, MAX_DISTANCE]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a b c d e f g h i [j] k l {m} n o p q r", "h i j k l m n o"),
        ("[a] {b} c d e f g h i j", "a b c d e f g h"),
        ("a b c d e f g h {i} [j]", "c d e f g h i j"),
        ("a b c {d} e f g h i j k l m n [o] p q r", "c d e f m n o p"),
    ],
)
def test_cropping_keeps_both_mentions(text, kept):
    sentences = packed(text, "[x] {y}", max_length=8)
    assert sentences.words.tolist() == hash_words([*kept.split(), "x", "y"]).tolist()
    assert sentences.cropped == 1


@pytest.fixture
def encoded():
    torch.manual_seed(1)
    return Encoded(torch.randn(6, 5), (torch.randn(3, 4)[BAG], torch.randn(3, 4)[BAG]))


def aggregation_of(name):
    torch.manual_seed(0)
    aggregation = AGGREGATIONS[name](width=5, word_size=4, n_relations=4, dropout=0.5).eval()
    if name in ("att", "cross-bag"):
        aggregation.diagonal.data.normal_(0, 3)
    return aggregation


def bag_logits(name, layers, encoded, bag, relation):
    vectors, (head, tail) = encoded.vectors[bag == BAG], (names[bag == BAG][0] for names in encoded.names)
    best = vectors[layers.classifier(vectors).softmax(1)[:, relation].argmax()]
    if name == "one":
        return layers.classifier(best)
    match = {
        "ave": lambda: torch.zeros(len(vectors)),
        "att": lambda: vectors @ (layers.diagonal * layers.classifier.weight[relation]),
        "relevance": lambda: functional.cosine_similarity(vectors, best),
        "eatt": lambda: vectors @ layers.query(layers.head(head) * layers.tail(tail)).tanh() / 5**0.5,
        "difference": lambda: torch.cat(
            [layers.weigh(torch.cat([one, head - tail]).tanh()) for one in vectors]
        ),
    }[name]()
    return layers.classifier(match.softmax(0) @ vectors)


def scores(aggregation, encoded, bag=BAG):
    return aggregation.scores(aggregation.evidence(encoded), bag, int(bag.max()) + 1).float()


def lesson_of(labels, bag=BAG, holds=True):
    every = torch.ones(len(labels), dtype=torch.bool)
    return Lesson(bag, None, torch.tensor(labels), every & holds, ~every)


@pytest.mark.parametrize("name", ["one", "ave", "att", "relevance", "eatt", "difference"])
def test_aggregations_equal_the_papers_equations(name, encoded):
    layers, labels = aggregation_of(name), [2, 0, 3]
    plain = torch.stack(
        [torch.stack([bag_logits(name, layers, encoded, b, r) for r in range(4)]) for b in range(3)]
    )
    torch.testing.assert_close(layers(encoded, lesson_of(labels)), plain[range(3), labels])
    torch.testing.assert_close(scores(layers, encoded), plain.softmax(2).diagonal(dim1=1, dim2=2))


@pytest.mark.parametrize("name", AGGREGATIONS)
def test_a_bag_of_one_scores_as_its_sentence(name, encoded):
    layers = aggregation_of(name)
    torch.testing.assert_close(
        scores(layers, encoded, torch.arange(6)), layers.classifier(encoded.vectors).softmax(1)
    )


@pytest.mark.parametrize("name", ["att", "cross-bag"])
def test_attention_with_a_zero_diagonal_is_the_average(name, encoded):
    attention = aggregation_of(name)
    attention.diagonal.data.zero_()
    torch.testing.assert_close(scores(attention, encoded), scores(aggregation_of("ave"), encoded))


def test_bags_with_one_label_are_mixed_in_groups_and_an_odd_one_weighs_least():
    vectors = torch.eye(5)[[0, 0, 0, 0, 1, 2, 3]]
    lesson = lesson_of([1, 1, 1, 1, 1, 1, 2], bag=torch.arange(7))
    layers = aggregation_of("cross-bag")
    steps = [layers.bag_vectors(Encoded(vectors), lesson) for _ in range(20)]

    mixed = next(one for one in steps if not torch.equal(one, vectors))
    odd = 1 / (4 * np.e**3 + 1)
    torch.testing.assert_close(mixed, torch.cat([torch.tensor([[1 - odd, odd, 0, 0, 0]] * 5), vectors[5:]]))
    assert any(torch.equal(one, vectors) for one in steps)


def test_a_rejected_label_costs_the_log_of_all_the_others():
    logits = torch.tensor([[0.5, 0.3, 0.2]]).log()
    assert aggregation_of("ave").loss(logits, lesson_of([1], holds=False)) == pytest.approx(-np.log(0.7))
