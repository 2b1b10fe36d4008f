"""Ranking a relation's pairs and labels by how typical they are (Phi et al. 2018). SciPy loads on use."""

from typing import Literal, get_args

Ranker = Literal[
    "hits",
    "hits-patterns",
    "hits-pairs",
    "kmeans",
    "hits-kmeans",
    "hits-patterns-kmeans",
    "hits-pairs-kmeans",
    "lsa",
    "nmf",
    "hits-lsa",
    "random",
]
RANKERS: tuple[Ranker, ...] = get_args(Ranker)


def needs_vectors(ranker: str) -> bool:
    return ranker.endswith("kmeans")
