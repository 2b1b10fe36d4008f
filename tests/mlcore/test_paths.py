import math
import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from mlcore.data import Document, Label, Mention
from mlcore.errors import InputError
from mlcore.pairs.candidates import Schema, pairs_of
from mlcore.pairs.forest import Forest
from mlcore.pairs.recurrent import Recurrent
from mlcore.pairs.settings import RecurrentSettings
from mlcore.pairs.subtrees import Branches, Subtrees
from mlcore.parses import parser, portable
from mlcore.parses.tree import NEXTS, Tree, Word, joined
from mlcore.progress import SILENT
from tests import recursive
from tests.passages import mention, parsed

SHOWN = {-1: "<e1>", -2: "</e1>", -3: "<e2>", -4: "</e2>"}


@pytest.fixture
def story():
    one = parsed(
        "Paul/2/compound Allen/3/nsubj started/0/root a/5/det company/3/dobj",
        "It/2/nsubj grew/0/root",
        "The/2/det firm/5/nsubjpass was/5/auxpass not/5/neg named/0/root Vulcan/7/compound Inc/5/oprd",
    )
    one.mentions = mention(one, "Paul Allen", "Person"), mention(one, "Vulcan Inc", "Firm")
    one.labels = Label(0, 1, "founded"), Label(1, 0, "founder")
    return one


def forest_of(*documents):
    return Forest(pairs_of(documents, Schema.of(documents, ()), 20))


def spelled(forest, sequences):
    return {
        " ".join(SHOWN.get(item) or forest.words[item] for item in sequences.of(np.array([at]))[0].tolist())
        for at in range(len(forest.pairs))
    }


def test_a_path_passes_every_root_between_in_the_order_of_the_text(story):
    forest = forest_of(story)
    assert spelled(forest, forest.paths(SILENT)) == {
        "<e1> Paul Allen </e1> started grew named <e2> Vulcan Inc </e2>",
        "<e2> Paul Allen </e2> started grew named <e1> Vulcan Inc </e1>",
    }
    assert spelled(forest, forest.paths(SILENT, markers=False)) == {
        "Paul Allen started grew named Vulcan Inc"
    }
    assert forest.pairs.distance.tolist() == [2, 2]
    tree = Tree(story.parse)
    assert tree.edges(tree.path(1, 13)) == [(2, 1, "nsubj"), (2, 6, NEXTS), (6, 11, NEXTS), (11, 13, "oprd")]


def test_running_text_marks_nested_mentions():
    one = parsed("sick/2/amod patients/0/root with/2/prep cholera/3/pobj ./2/punct", "Fine/0/root")
    one.mentions = mention(one, "cholera", "Germ"), mention(one, "patients with cholera", "Host")
    one.labels = (Label(0, 1, "in"),)
    forest = forest_of(one)
    assert spelled(forest, forest.running_text(SILENT)) == {
        "sick <e2> patients with <e1> cholera </e2> </e1> ."
    }
    assert spelled(forest, forest.paths(SILENT)) == {"<e2> patients with cholera </e2> <e1> cholera </e1>"}


def test_a_discontinuous_mention_leaves_out_the_words_in_its_gap():
    one = parsed("B/4/nmod and/1/cc T/1/conj cells/5/nsubj host/0/root HIV/5/dobj")
    tree, cells = Tree(one.parse), Mention.of_parts([(0, 1), (8, 13)])
    assert (cells.words(one.text), tree.words_of(cells)) == ("B cells", [0, 3])
    assert tree.anchor(tree.words_of(cells)) == 3
    assert tree.anchor([1, 2]) == 2  # Both have their head outside.
    assert tree.words_of(Mention(20, 21)) == [5]  # A part of a word stands for all of it.


def test_further_roots_hang_on_the_first():
    parse = parsed("a/0/root b/0/root c/2/x", "d/2/x e/0/root f/0/root").parse
    assert parse.heads == [-1, 0, 1, 4, 0, 4]
    assert parse.labels == ["root", "dep", "x", "x", NEXTS, "dep"]


def random_document(rng, sentences=3, longest=9):
    written = []
    for _ in range(sentences):
        order = rng.sample(range(1, (size := rng.randint(2, longest)) + 1), size)
        heads = {word: rng.choice(order[:at]) if at else 0 for at, word in enumerate(order)}
        written.append(
            " ".join(
                f"{rng.choice(['the', 'a', 'firm', 'news'])}/{heads[at]}/{rng.choice('xyz')}"
                for at in sorted(heads)
            )
        )
    one = parsed(*written)
    words = one.parse.words
    firsts = rng.sample(range(len(words) - 1), 4)
    one.mentions = tuple(
        Mention(words[at][0], words[at + rng.randint(0, 1)][1], type=rng.choice("PQ")) for at in firsts
    )
    one.labels = tuple(Label(a, b, rng.choice(["r", "s"])) for a, b in ((0, 1), (2, 3), (3, 0)))
    return one


@given(st.randoms(use_true_random=False))
def test_paths_are_those_that_scipy_finds(rng):
    parse = random_document(rng).parse
    size, tree = len(parse.heads), Tree(parse)
    below = [word for word, head in enumerate(parse.heads) if head >= 0]
    graph = csr_array((np.ones(len(below)), (below, [parse.heads[word] for word in below])), (size, size))
    before = shortest_path(graph.toarray(), directed=False, return_predecessors=True)[1]
    first, last = rng.randrange(size), rng.randrange(size)
    expected = [last]
    while expected[0] != first:
        expected.insert(0, before[first, expected[0]])
    assert tree.path(first, last) == expected


def test_a_chain_of_thousands_of_words_needs_no_recursion():
    words = [Word((2 * at, 2 * at + 1), at - 1, "x", "X") for at in range(5000)]
    one = Document("a " * 5000, mentions=(Mention(0, 1), Mention(2, 3)), labels=(Label(0, 1, "r"),))
    one.parse, one.sentences = joined([words]), [(0, 9999)]
    forest = forest_of(one)
    items, lengths = forest.paths(SILENT).of(np.arange(1))
    branches = Branches.off(forest, np.zeros(5000, int), items, lengths)
    assert len(branches.words) == 4998
    assert Subtrees(2, 2, 1)(branches, torch.ones(4998, 2), len(items)).isfinite().all()


def test_subtree_vectors_worked_out_by_hand(story):
    forest = forest_of(story)
    x = {"a": 1.0, "company": 2.0, "It": -1.0, "The": 0.5, "firm": 3.0, "was": 0.25, "not": -2.0}
    names = sorted(set(forest.labels))
    weights = {
        "det": (0.3, 0.2),
        "dobj": (0.1, -0.5),
        "nsubj": (0.7, 0.4),
        "nsubjpass": (-0.2, 0.6),
        "auxpass": (0.9, 0.1),
        "neg": (0.15, -0.3),
    }
    network = Subtrees(1, 1, len(names))
    network.matrices.data = torch.tensor([weights.get(name, (9.0, 9.0)) for name in names])[..., None]
    network.bias.data[:], network.leaf.data[:] = 0.05, 0.8
    items, lengths = forest.paths(SILENT, markers=False).of(np.arange(1))
    branches = Branches.off(forest, np.array(list(map(names.index, forest.labels))), items, lengths)
    found = network(branches, torch.tensor([[x[forest.words[at]]] for at in branches.words]), len(items))

    company = math.tanh(0.3 * 1 + 0.2 * 0.8 + 0.05)
    firm = math.tanh(0.3 * 0.5 + 0.2 * 0.8 + 0.05)
    started = math.tanh(0.1 * 2 - 0.5 * company + 0.05)  # Allen is on the path, and NEXTS is not followed.
    grew = math.tanh(0.7 * -1 + 0.4 * 0.8 + 0.05)
    named = math.tanh((-0.2 * 3 + 0.6 * firm) + (0.9 * 0.25 + 0.1 * 0.8) + (0.15 * -2 - 0.3 * 0.8) + 0.05)
    assert found[:, 0].tolist() == pytest.approx([0.8, 0.8, started, grew, named, 0.8, 0.8], abs=1e-6)


def test_closeness_counts_the_rivals_that_are_nearer():
    one = parsed("Ada/2/nsubj founded/0/root Acme/2/dobj", "Kurt/2/nsubj left/0/root")
    one.mentions = mention(one, "Ada", "P"), mention(one, "Kurt", "P"), mention(one, "Acme", "F")
    one.labels = (Label(0, 2, "founded"),)
    near, far = forest_of(one).closeness()
    assert far - near == pytest.approx([math.log(2), math.log(5 / 4), 0, math.log(2)])


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("idepnn-adp", {}),
        ("idepnn-adp", {"cell": "lstm"}),
        ("idepnn-adp", {"markers": False, "types": False, "part_of_speech": False, "closeness": False}),
        ("idepnn-sdp", {}),
        ("i-birnn", {}),
    ],
)
def test_batches_give_the_values_and_gradients_of_plain_recursion(name, changes, tiny_encoder):
    rng = random.Random(0)
    documents = [random_document(rng) for _ in range(8)]
    schema = Schema.of(documents, ())
    pairs = pairs_of(documents, schema, 2)
    model = Recurrent(
        name, RecurrentSettings(encoder=tiny_encoder, hidden_size=7, subtree_size=6, **changes), schema
    )
    inputs, network = model.start(pairs, SILENT), model.network.eval()
    torch.manual_seed(0)
    for weights in network.parameters():
        weights.data += 0.2 * torch.randn_like(weights)
    chosen = np.random.default_rng(0).permutation(len(pairs))[:30]
    batched, plain = network(inputs, chosen), recursive.logits(network, inputs, chosen)
    torch.testing.assert_close(batched, plain, atol=1e-4, rtol=1e-4)
    gradients = (torch.autograd.grad(one.sin().sum(), list(network.parameters())) for one in (batched, plain))
    for ours, theirs in zip(*gradients, strict=True):
        assert theirs.abs().max() > 0
        torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-3)


def test_a_parse_fits_a_text_that_is_spaced_differently(story):
    other = story.text.replace(" company ", "\u00a0company\r\n\n").replace("was not", "wasnot")
    moved = portable.onto(portable.without_spaces(story.parse, story.text), other)
    assert [other[a:b] for a, b in moved.words] == story.text.split()


def test_spacy_parses_within_the_sentences_that_it_is_given(pipeline):
    text = "Dogs carry Bacillus sp. strains.\n\nThey  chase\ncats 🐈 daily."
    [parse] = parser.parse([Document(text)], pipeline)
    words = [text[a:b] for a, b in parse.words]
    edges = {
        (words[head], label, word) for word, head, label in zip(words, parse.heads, parse.labels, strict=True)
    }
    assert {("carry", "nsubj", "Dogs"), ("carry", NEXTS, "chase"), ("chase", "nsubj", "They")} <= edges
    assert parse.labels.count(NEXTS) == 1
    assert "".join(words) == "".join(text.split())


@pytest.mark.parametrize("name", ["xx_absent_sm", "numpy"])
def test_a_missing_pipeline_gives_the_command_that_installs_it(name):
    with pytest.raises(InputError, match=f"-m spacy download {name}$"):
        parser.with_parses([Document("Some text.")], name)


def test_a_pipeline_without_a_parser_makes_up_none(tmp_path):
    import spacy

    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(InputError, match="no dependency parser"):
        parser.with_parses([Document("Some text.")], str(tmp_path))
