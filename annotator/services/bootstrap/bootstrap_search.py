"""Rounds of Espresso on a project's corpus, in terms of a bootstrap's proposals."""

from collections.abc import Collection, Iterable
from functools import partial
from typing import Any

import numpy as np

from annotator.models import Bootstrap, Proposal
from annotator.services.bootstrap.bootstrapping import both_ways
from annotator.services.bootstrap.corpus_index import CorpusIndex
from annotator.services.flags import flag_state
from annotator.services.running.work import Work
from mlcore.bootstrap.espresso import Espresso, Standing
from mlcore.bootstrap.guard import entailment_guard
from mlcore.data import Row
from mlcore.errors import InputError

Decision = Proposal.Decision


class Search:
    def __init__(self, work: Work, own: Bootstrap, corpus: CorpusIndex, proposals: list[Proposal]) -> None:
        self.work, self.own, self.proposals = work, own, proposals
        self.corpus, self.index, self.settings = corpus, corpus.index, corpus.settings

    def describe_seeds(self) -> list[Proposal]:
        """Return those that the corpus lacks. They may be misspelt, so they are not accepted."""
        for seed, pair in zip(
            self.proposals, self.index.pairs(one.ids for one in self.proposals).tolist(), strict=True
        ):
            if pair >= 0:
                seed.size, seed.examples = self.index.sentences_of(pair), self._examples(pair=pair)
            else:
                seed.decision = Decision.OPEN
        if not any(seed.examples for seed in self.proposals):
            raise InputError(
                "No sentence of the corpus has both names of a seed near each other. Check their spelling "
                "and capitals, or try other pairs."
            )
        return [seed for seed in self.proposals if not seed.size]

    def run(self, rounds: int, known: Collection[tuple[str, str]]) -> None:
        if not rounds:
            return
        index, settings, guard = self.index, self.settings, None
        offsets = (
            partial(index.offsets, self.corpus.vectors()) if settings.method == "espresso-vectors" else None
        )
        espresso = Espresso(index.graph, offsets)
        if settings.guard:
            models = flag_state.chosen_models(self.work.project) or ()
            guard = entailment_guard(
                self.own.relation.value.wording, lambda pair: self._rows(pair=pair), models
            )
        for done in range(rounds):
            self.work.step("Looking for patterns and pairs", done, rounds)
            pairs, patterns = self._standing(known)
            found = espresso.next_round(pairs, patterns, settings, guard)
            doubted = [[index.entities[end][0] for end in index.ends[pair]] for pair in found.doubted]
            self.own.rounds.append({"drift": found.drift, "doubted": doubted})
            best = np.zeros(index.graph.counts.shape[1])
            best[patterns.in_use] = 1
            best[list(found.patterns)] = list(found.patterns.values())
            self._propose(found.patterns, found.pairs, best)
            if not (found.patterns or found.pairs):
                return

    def _propose(self, patterns: dict[int, float], pairs: dict[int, float], best: np.ndarray) -> None:
        index, made = self.index, partial(Proposal, bootstrap=self.own, round=len(self.own.rounds))
        new = np.zeros(len(index.ends))
        new[list(pairs)] = 1
        for pattern, score in patterns.items():
            size = len(np.unique(index.graph.pair[index.graph.pattern == pattern]))
            examples = self._examples(pattern=pattern, by=new)
            self.proposals.append(
                made(pattern=index.wording(pattern), score=score, size=size, examples=examples)
            )
        listed = set()
        for pair, score in pairs.items():
            head, tail = index.ends[pair].tolist()
            if not (self.own.relation.symmetric and (tail, head) in listed):
                listed.add((head, tail))
                ends = [index.entities[head], index.entities[tail]]
                examples = self._examples(pair=pair, by=best)
                self.proposals.append(
                    made(pair=ends, score=score, size=index.sentences_of(pair), examples=examples)
                )

    def _standing(self, known: Collection[tuple[str, str]]) -> tuple[Standing, Standing]:
        """Of the pairs and of the patterns. A pair that the knowledge base has is not new."""

        def numbers(ids: Iterable[Any]) -> set[int]:
            both = [one for pair in ids for one in both_ways(pair, self.own.relation)]
            return set(self.index.pairs(both).tolist()) - {-1}

        groups = [
            [one for one in self.proposals if one.decision == kind]
            for kind in (Decision.ACCEPTED, Decision.OPEN, Decision.BANNED)
        ]
        pairs = Standing(*(numbers(one.ids for one in group if one.pair) for group in groups))
        pairs.barred |= numbers([*known, *(pair for one in self.own.rounds for pair in one["doubted"])])
        pairs.barred.update(self.index.misfits(self.own.relation.value, pairs.trusted).tolist())
        return pairs, Standing(
            *(self.index.patterns_worded(one.pattern for one in group if one.pattern) for group in groups)
        )

    def _rows(self, **which: Any) -> list[Row]:
        return self.corpus.rows(self.index.examples(**which))

    def _examples(self, **which: Any) -> list[dict[str, Any]]:
        return [
            {"text": row.text, "head": row.head.span, "tail": row.tail.span} for row in self._rows(**which)
        ]
