"""The packed network against the plain way to write it: padded, and one bag at a time."""

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from mlcore.models.aggregation import SelectiveAttention
from mlcore.models.encoders import PiecewiseCnn
from mlcore.models.segments import segment_max
from mlcore.models.sentences import MAX_DISTANCE, pack
from mlcore.models.vocabulary import Vocabulary
from mlcore.progress import SILENT
from mlcore.tokens import hash_words
from tests.made_up import marked

TEXTS = ["a [b c] d e {f} g h", "{a} [b]", "[{a}]", "x [a {b} c] y z"]
PIECES = [[0, 0, 0, 1, 1, 1, 2, 2], [0, 1], [0], [0, 0, 0, 1, 2, 2]]
BAG = torch.tensor([0, 1, 1, 1, 2, 2])


def packed(*texts, max_length=128):
    return pack([marked(text) for text in texts], max_length=max_length, progress=SILENT)


def padded_pcnn(encoder, tokens):
    padded = pad_sequence(tokens.split([len(pieces) for pieces in PIECES]), batch_first=True)
    pieces = pad_sequence([torch.tensor(pieces) for pieces in PIECES], batch_first=True, padding_value=-1)
    window, layer = encoder.window, encoder.convolution
    kernel = layer.weight.view(len(layer.weight), window, -1).transpose(1, 2)
    inputs = functional.pad(padded.transpose(1, 2), (window // 2, (window - 1) // 2))
    responses = functional.conv1d(inputs, kernel, layer.bias)
    maxima = [responses.masked_fill(pieces[:, None] != piece, -torch.inf).amax(2) for piece in range(3)]
    return torch.cat(maxima, dim=1).nan_to_num(neginf=0).tanh()


@pytest.mark.parametrize("window", [1, 2, 3, 5])
def test_packed_encoder_and_gradients_equal_a_padded_convolution(window):
    torch.manual_seed(0)
    sentences = packed(*TEXTS).numbered(Vocabulary(hash_words(["a"])), SILENT)
    batch = sentences.batch(np.arange(len(TEXTS)), torch.device("cpu"))
    encoder = PiecewiseCnn(input_width=6, filters=7, window=window)
    tokens = torch.randn(len(batch.word), 6, requires_grad=True)

    ours, plain = encoder(tokens, batch), padded_pcnn(encoder, tokens)
    torch.testing.assert_close(ours, plain)
    leaves, direction = [tokens, *encoder.parameters()], torch.randn_like(ours)
    torch.testing.assert_close(*(torch.autograd.grad(output, leaves, direction) for output in (ours, plain)))
    torch.testing.assert_close(encoder(tokens.bfloat16(), batch), plain, atol=0.03, rtol=0)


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
def attention():
    torch.manual_seed(0)
    attention = SelectiveAttention(width=5, n_relations=4, dropout=0.5).eval()
    attention.diagonal.data.normal_(0, 3)
    return attention


def bag_logits(attention, sentences, relation):
    weights = (sentences @ (attention.diagonal * attention.classifier.weight[relation])).softmax(0)
    return attention.classifier(weights @ sentences)


def scores(attention, sentences, bag):
    return attention.scores(attention.evidence(sentences), bag, int(bag.max()) + 1).float()


def test_attention_equals_the_papers_equations(attention):
    sentences, labels = torch.randn(6, 5), torch.tensor([2, 0, 3])
    plain = torch.stack(
        [torch.stack([bag_logits(attention, sentences[b == BAG], r) for r in range(4)]) for b in range(3)]
    )
    torch.testing.assert_close(attention(sentences, BAG, labels), plain[range(3), labels])
    torch.testing.assert_close(scores(attention, sentences, BAG), plain.softmax(2).diagonal(dim1=1, dim2=2))


def test_a_bag_of_one_scores_as_its_sentence(attention):
    sentences = torch.randn(6, 5)
    plain = attention.classifier(sentences).softmax(1)
    torch.testing.assert_close(scores(attention, sentences, torch.arange(6)), plain)


def test_attention_with_a_zero_diagonal_is_the_average(attention):
    sentences = torch.randn(6, 5)
    attention.diagonal.data.zero_()
    averages = torch.stack([sentences[b == BAG].mean(0) for b in range(3)])
    torch.testing.assert_close(scores(attention, sentences, BAG), attention.classifier(averages).softmax(1))
