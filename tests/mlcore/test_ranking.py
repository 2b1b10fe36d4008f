import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from mlcore import formats
from mlcore.bootstrap.espresso import Espresso, Standing
from mlcore.bootstrap.patterns import patterns_of
from mlcore.bootstrap.settings import BootstrapSettings
from mlcore.data import NA
from mlcore.ranking import RANKERS, factors
from mlcore.ranking.graph import Graph
from mlcore.ranking.rankers import Graphs, dropped, rank
from tests.made_up import made_up_rows, marked

PLAIN = BootstrapSettings(method="espresso", pairs=2, patterns=1)


def graph_of(counts, offsets=None):
    pair, pattern = np.nonzero(counts := np.array(counts))
    return Graph(*(np.repeat(side, counts[pair, pattern]) for side in (pair, pattern)), offsets)


def order(scores):
    return np.argsort(-scores).tolist()


@pytest.fixture
def counts():
    return np.random.default_rng(0).poisson(0.7, (12, 8)) + np.eye(12, 8, dtype=int)


def leading(matrix):
    return abs(np.linalg.svd(matrix)[0][:, 0])


def test_hits_gives_the_leading_singular_vectors_of_the_three_graphs(counts):
    graph, linked = graph_of(counts), np.sign(counts)
    among_pairs, among_patterns = (
        one - np.diag(np.diag(one)) for one in (linked @ linked.T, linked.T @ linked)
    )
    expected = {
        "hits": leading(counts),
        "hits-pairs": leading(among_pairs),
        "hits-patterns": (linked * leading(among_patterns)).max(axis=1),
    }
    for ranker, hubs in expected.items():
        assert (np.diff(hubs[order(rank(ranker, graph).pairs)]) < 1e-6).all()
    triples = leading(counts)[graph.pair] * leading(counts.T)[graph.pattern]
    assert (np.diff(triples[order(rank("hits", graph).triples)]) < 1e-6).all()


def test_a_weaker_component_is_still_ordered_within_itself():
    strong, weak = [[90, 0, 0], [80, 0, 0]], [[0, 1, 0], [0, 3, 0], [0, 0, 4]]
    # The last pair has most triples after the strong ones, and its component the higher singular value.
    assert order(rank("hits", graph_of(strong + weak)).pairs) == [0, 1, 4, 3, 2]
    assert order(rank("hits-pairs", graph_of([[1, 0], [0, 2]])).pairs) == [1, 0]


def test_lsa_takes_the_strongest_pair_of_each_singular_vector(counts):
    taken = []
    for column in abs(np.linalg.svd(counts)[0].T[:5]):
        taken.append(next(pair for pair in order(column) if pair not in taken))
    assert order(rank("lsa", graph_of(counts), 5).pairs)[:5] == taken


@pytest.mark.parametrize(("ranker", "core"), [("lsa", 100), ("nmf", 100), ("nmf", 3)])
def test_factors_take_turns_when_k_is_above_the_rank(ranker, core, monkeypatch):
    monkeypatch.setattr(factors, "_CORE", core)
    counts = [[9, 0], [8, 0], [4, 0], [3, 0], [0, 5], [0, 2], [0, 1]]
    assert order(rank(ranker, graph_of(counts), 5).pairs)[:5] == [0, 4, 1, 5, 2]


def test_kmeans_takes_one_pair_of_each_cluster_the_largest_first():
    offsets = np.array([[0.0], [1], [2], [50], [51], [52], [53], [54], [np.nan]])
    graph = graph_of([[1], [1], [3], [2], [1], [1], [1], [1], [9]], offsets)
    nearest, strongest = (order(rank(ranker, graph, 2).pairs) for ranker in ("kmeans", "hits-kmeans"))
    assert (nearest[:2], strongest[:2], nearest[-1], strongest[-1]) == ([5, 1], [3, 2], 8, 8)


def test_the_ensemble_draws_from_both_in_turn(counts):
    graph = graph_of(counts)
    first, second = (order(rank(ranker, graph, 5).triples) for ranker in ("hits", "lsa"))
    in_turns = dict.fromkeys(triple for both in zip(first, second, strict=True) for triple in both)
    assert order(rank("hits-lsa", graph, 5).triples) == list(in_turns)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4)), min_size=1, max_size=12), st.integers(1, 9))
def test_every_ranker_orders_any_small_graph(edges, k):
    pair, pattern = (np.unique(side, return_inverse=True)[1] for side in zip(*edges, strict=True))
    graph = Graph(pair, pattern, np.array([[np.nan], [1], [1], [2], [0], [5], [np.nan]])[: pair.max() + 1])
    for ranker in RANKERS:
        for scores, count in zip(rank(ranker, graph, k), (pair.max() + 1, len(pair)), strict=True):
            assert sorted(scores * count) == pytest.approx(range(1, count + 1))


@pytest.mark.parametrize("ranker", RANKERS)
def test_seeds_do_not_depend_on_the_order_of_the_rows(ranker):
    rows = made_up_rows(200)
    first, second = (
        [seed.head.entity for seed in Graphs(some, with_vectors=True).seeds("founded", ranker, 7)]
        for some in (rows, random.Random(0).sample(rows, len(rows)))
    )
    assert first == second and len(set(first)) == 7


def test_the_filter_drops_the_odd_wordings_but_no_judged_label_no_na_and_no_small_relation():
    def rows(relation, words):
        return [marked(f"[a] {word} {{b}}", relation, pair=(f"a{n}", "b")) for n, word in enumerate(words)]

    words = ["met"] * 27 + ["odd", "queer", "rum"]
    every = [*rows("r", words), *rows(NA, words), *rows("small", words[-19:])]
    every[28] = replace(every[28], confirmed=True)
    assert sorted(dropped(every, "hits-pairs", 0.9)) == [27, 29]
    assert not len(dropped(every, "hits", 1))


def test_espresso_weighs_by_discounted_pointwise_mutual_information():
    association = Espresso(graph_of([[2, 0], [1, 1], [0, 4]])).association.toarray()
    first, last = np.log(2 * 8 / (2 * 3)) * 2 / 3 * 2 / 3, np.log(4 * 8 / (4 * 5)) * 4 / 5 * 4 / 5
    assert (association[0, 0], association[2, 1]) == pytest.approx((1, last / first))
    assert association[1, 1] == pytest.approx(0, abs=1e-6)


# Each pattern joins one pair to the next, so the search can walk away from its seed.
CHAIN = np.eye(8, 7, dtype=int) + np.eye(8, 7, -1, dtype=int)


def test_a_harvest_follows_the_patterns_until_nothing_is_left():
    assert Espresso(graph_of(CHAIN)).harvest([0], 50, PLAIN) == [1, 2, 3, 4, 5, 6, 7]


def test_decisions_steer_the_next_round_and_drift_is_named():
    espresso = Espresso(graph_of(CHAIN))
    onwards = espresso.next_round(Standing({0}, {1}), Standing(proposed={0}), PLAIN)
    assert (list(onwards.patterns), list(onwards.pairs)) == ([1], [2]) and "share no pattern" in onwards.drift
    assert espresso.next_round(Standing({0, 1}), Standing(proposed={0}), PLAIN).drift == ""
    assert not espresso.next_round(Standing({0}, barred={1}), Standing(proposed={0}), PLAIN).pairs
    # The pair that only a banned pattern supports leads nowhere.
    assert not espresso.next_round(Standing({0}, {1}), Standing(barred={0}), PLAIN).pairs


def test_vectors_and_the_guard_choose_among_the_candidates():
    offsets = np.array([[1, 0], [np.nan, np.nan], [0, 1], [1, 0.5], [1, 0.1], [1, 1]])
    espresso = Espresso(graph_of([[1, 0]] * 5 + [[1, 9]]), offsets.__getitem__)
    by_vectors = replace(PLAIN, method="espresso-vectors")
    assert list(espresso.next_round(Standing({0}), Standing(), by_vectors).pairs) == [4, 3]
    guarded = espresso.next_round(Standing({0}), Standing(), by_vectors, lambda pairs: [p < 2 for p in pairs])
    assert (list(guarded.pairs), guarded.doubted) == (
        [1],
        [4, 3, 2, 5],
    ) and "doubted 4 of the 5" in guarded.drift


def test_dates_and_asides_leave_a_pattern_in_common():
    shared = set(patterns_of(" (born 3 May 1950 in ")) & set(
        patterns_of(", a poet, was born on June 12, 1890 in ")
    )
    assert shared == {"… 0 in", "… born … in"}
    assert "… 生 … 于" in patterns_of("1950年出生于")


def test_the_part_whole_file_has_its_published_counts(public_data):
    rows = formats.read_rows(public_data / "bags/part-whole")
    graph = Graphs(rows, with_vectors=False).of("Stuff-Of")
    assert (len(rows), len(graph.pair), graph.counts.shape[0]) == (5727, 1082, 266)
    assert (rows[0].pair, rows[0].extra["pattern"]) == (
        ("amino acid", "protein"),
        "{tail} be make up of {head}",
    )
    assert all(
        row.text[slice(*end.span)].lower() == end.name.lower() for row in rows for end in (row.head, row.tail)
    )
