"""The rankers and bootstrapping.

python -m benchmarks.ranking {seeds,errors,filters,harvest,million}... [--data FOLDER]
"""

import argparse
import csv
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from mlcore import formats, models
from mlcore.alignment import Aligner, AlignSettings
from mlcore.bags.settings import WordSettings
from mlcore.bootstrap.espresso import Espresso
from mlcore.bootstrap.guard import entailment_guard
from mlcore.bootstrap.index import Index
from mlcore.bootstrap.settings import BootstrapSettings
from mlcore.data import NA, Document, Relation, Row
from mlcore.flags import clues, evidence
from mlcore.metrics import held_out
from mlcore.ranking import RANKERS
from mlcore.ranking.graph import Graph, numbered
from mlcore.ranking.rankers import Graphs, rank
from mlcore.ranking.vectors import name_vectors

KS = range(5, 55, 5)
DRAWS = 20
METHODS = ("espresso-vectors", "espresso")


def table(*header: object) -> None:
    print("\n|", " | ".join(map(str, header)), "|\n|" + "---|" * len(header))


def row(name: str, *cells: object) -> None:
    print(
        f"| {name} |",
        " | ".join(f"{one:.3f}" if isinstance(one, float) else str(one) for one in cells),
        "|",
        flush=True,
    )


def seeds(data: Path) -> None:
    """All eight subtypes are the corpus, and a harvested pair is right if it has the seeds' subtype."""
    rows = formats.read_rows(data / "bags/part-whole")
    graphs, subtypes = Graphs(rows, with_vectors=True), sorted({one.relation for one in rows})
    pooled = Graphs(
        [Row(one.text, one.head, one.tail, "any", extra=one.extra) for one in rows], with_vectors=True
    )
    espresso, number = (
        Espresso(graph := pooled.of("any"), graph.offsets.__getitem__),
        {pair: at for at, pair in enumerate(numbered([one.pair for one in rows])[0])},
    )
    right = {(number[one.pair], one.relation) for one in rows}

    def precisions(ranker: str, k: int) -> list[float]:
        found = []
        for subtype, seed in product(subtypes, range(DRAWS if ranker == "random" else 1)):
            chosen = [
                number[one.head.entity, one.tail.entity] for one in graphs.seeds(subtype, ranker, k, seed)
            ]
            harvests = (espresso.harvest(chosen, 50, BootstrapSettings(method=method)) for method in METHODS)
            found.append([sum((pair, subtype) in right for pair in pairs) / 50 for pairs in harvests])
        return list(np.mean(found, axis=0))

    table("P@50, k =", *KS, "Mean", "Mean without vectors")
    for ranker in RANKERS:
        with_vectors, without = zip(*(precisions(ranker, k) for k in KS), strict=True)
        row(f"`{ranker}`", *(f"{one:.2f}" for one in with_vectors), fmean(with_vectors), fmean(without))


def errors(data: Path) -> None:
    """ROC AUC for right against wrong labels: over all judged ones, and within relations."""
    columns: dict[str, list[str]] = {}
    for name in ("nyt", "crowd-news"):
        rows = formats.read_rows(data / "noise" / name / "distant.jsonl")
        with (data / "noise" / name / "verdicts.tsv").open() as file:
            verdicts = {
                line["id"]: line["verdict"] == "right" for line in csv.DictReader(file, delimiter="\t")
            }
        judged = [at for at, one in enumerate(rows) if one.id in verdicts and one.relation != NA]
        right, relation = (
            np.array([verdicts[rows[at].id] for at in judged]),
            np.array([rows[at].relation for at in judged]),
        )
        mixed = [own for one in np.unique(relation) if 0 < right[own := relation == one].mean() < 1]

        def areas(scores: np.ndarray, judged=judged, right=right, mixed=mixed) -> str:
            within = [roc_auc_score(right[own], scores[judged][own]) for own in mixed]
            inner = np.average(within, weights=np.sum(mixed, axis=1))
            return f"{roc_auc_score(right, scores[judged]):.3f} / {inner:.3f}"

        found = clues.gather(
            rows, [Relation(one) for one in sorted({one.relation for one in rows})], np.ones(len(rows), bool)
        )
        weights = [source.weight for source in evidence.SOURCES.values()]
        flags = evidence.weigh(found, np.empty((len(rows), 0, 3), np.float32)).values @ weights
        columns.setdefault("The flags without entailment", []).extend([areas(flags), ""])
        graphs = Graphs(rows, with_vectors=True)
        for ranker in RANKERS:
            scores = np.nan_to_num(graphs.typicality(ranker), nan=0.5)
            columns.setdefault(f"`{ranker}`", []).extend(
                [areas(scores), areas(flags + 0.2 * logit(scores.clip(0.02, 0.98)))]
            )
    table("ROC AUC", "`nyt`", "added to the flags", "`crowd-news`", "added to the flags")
    for name, cells in columns.items():
        row(name, *cells)


def filters(data: Path) -> None:
    """AUC on GIDS, as a mean of three seeds."""
    train, test = (formats.read_rows(data / "bags/gids" / name) for name in ("test.tsv", "dev.tsv"))
    names = ("cnn-one", "cnn-att", "pcnn-one", "pcnn-att")
    table("Filter", *(f"`{name}`" for name in names))
    for ranker in ("none", "random", "hits", "lsa", "nmf", "hits-lsa"):
        trained = (
            [models.train(name, train, settings=WordSettings(filter=ranker, seed=seed)) for seed in range(3)]
            for name in names
        )
        row(
            f"`{ranker}`", *(fmean(held_out(one.predict(test), test).auc for one in runs) for runs in trained)
        )


def harvest(data: Path, relation: str = "place of birth") -> None:
    """Of T-REx's knowledge base, only the names and ten triples are known. Nobody decides anything."""
    triples = [one for one in formats.read_kb(data / "align/trex/kb.csv") if isinstance(one, formats.Triple)]
    aligner = Aligner(
        {end.id: end for one in triples for end in (one.head, one.tail)}.values(), [], AlignSettings()
    )
    documents = [
        one for one in formats.read(data / "align/trex/corpus.jsonl.gz") if isinstance(one, Document)
    ]
    start = time.perf_counter()
    index = Index.of(
        (at, one.text, *found) for at, one in enumerate(documents) for found in aligner.mentions(one)
    )
    print(f"\n{len(index.occurrences):,} pairs of mentions in {time.perf_counter() - start:.1f} s")
    vectors = name_vectors([name for _, name, _ in index.entities], [one.text for one in documents])
    espresso = Espresso(index.graph, partial(index.offsets, vectors))
    facts = ((one.head.id, one.tail.id) for one in triples if one.predicate == relation)
    true = set(index.pairs(facts).tolist()) - {-1}
    [wording] = (
        one.wording
        for one in formats.read_relations(data / "align/trex/relations.csv")
        if one.name == relation
    )

    def rows(pair: int) -> list[Row]:
        places = map(index.place, index.examples(pair=pair))
        return [Row(documents[at].text[start:end], head, tail) for at, start, end, head, tail in places]

    guard = entailment_guard(wording, rows, ())
    table(f"Of 50 pairs for “{relation}”, withheld triples confirm", "Mean", "Each draw of ten seeds")
    for method, guarded in (("espresso", None), (METHODS[0], None), (METHODS[0], guard)):
        harvests = []
        for seed in range(5):
            chosen = np.random.default_rng(seed).choice(sorted(true), 10, replace=False).tolist()
            barred = index.misfits(Relation(relation), chosen).tolist()
            harvests.append(espresso.harvest(chosen, 50, BootstrapSettings(method=method), barred, guarded))
        confirmed = [len(true & {*one}) for one in harvests]
        row(
            f"`{method}`{', guarded' * bool(guarded)}",
            f"{fmean(confirmed):.1f}",
            ", ".join(map(str, confirmed)),
        )
        if (method, guarded) == (BootstrapSettings().method, None):
            unconfirmed = [[rows(pair)[0] for pair in one if pair not in true] for one in harvests]
    for number, draw in enumerate(unconfirmed, 1):
        print(f"\nUnconfirmed in draw {number} of the default method, to be read:")
        for one in draw:
            shown = one.text[min(one.head.start, one.tail.start) : max(one.head.end, one.tail.end) + 20]
            print(f"- {one.head.name} → {one.tail.name}: {shown}")


def _time_a_million(ranker: str) -> tuple[float, float]:
    rng = np.random.default_rng(0)
    # As in text: a few patterns and pairs are very common, and most occur once.
    pair, pattern = (
        np.unique((size * rng.random(10**6) ** power).astype(int), return_inverse=True)[1]
        for size, power in ((3e6, 2), (3e6, 8))
    )
    graph = Graph(pair, pattern, rng.standard_normal((pair.max() + 1, 50), np.float32))
    start = time.perf_counter()
    rank(ranker, graph)
    return time.perf_counter() - start, int(
        re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    ) / 2**20


def million(data: Path) -> None:
    table("A million made-up triples", "Seconds", "Peak GB")
    for ranker in RANKERS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            row(f"`{ranker}`", *(f"{one:.1f}" for one in fresh.submit(_time_a_million, ranker).result()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (seeds, errors, filters, harvest, million)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.data)
