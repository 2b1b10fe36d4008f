"""What cleaning is worth to a model, against people's verdicts on held-out entity pairs."""

import json
from collections import defaultdict

import numpy as np

from annotator.models import Project
from annotator.services import jobs, prediction, training
from benchmarks.flags.judged import AUTHOR, JudgedSet, flag, pair, random_tenth, review_a_tenth, vote
from mlcore.data import NA, pair_fraction

SEEDS = 3


def report(data: JudgedSet) -> None:
    results = defaultdict(list)
    for seed in range(SEEDS):
        draws = [pair_fraction(*pair(row), purpose=f"benchmark {seed}") for row in data.judged]
        split = np.array(["train", "dev", "test"])[np.digitize(draws, [0.7, 0.8])]
        rows = [row | {"split": name} for row, name in zip(data.judged, split.tolist(), strict=True)]
        in_train, in_test = split == "train", split == "test"
        facts = {(*pair(rows[at]), rows[at]["relation"]) for at in np.flatnonzero(in_test & data.right)}

        project = data.load(rows)
        flag(project)
        review_a_tenth(
            project,
            dict(zip(data.labels(project)[in_train].tolist(), data.right[in_train].tolist(), strict=True)),
            seed,
        )
        results["Cleaned by relsift"].append(score(project, "cleaned", seed, facts))
        results["Original"].append(score(project, "original", seed, facts))
        for name, keep in {
            "Cleaned by a vote per relation": vote(data.relation, data.right, random_tenth(in_train, seed)),
            "Every label reviewed": data.right,
        }.items():
            cleaned = [
                row if kept else row | {"relation": NA}
                for row, kept in zip(rows, keep | in_test, strict=True)
            ]
            results[name].append(score(data.load(cleaned), "original", seed, facts))

    print(
        f"\n{data.folder.name}\n| Training labels | F1 | Precision | Recall | F1 of each seed |\n"
        + "|---" * 5
        + "|"
    )
    for name, runs in results.items():
        means = " | ".join(f"{100 * mean:.1f}" for mean in np.mean(runs, axis=0))
        print(f"| {name} | {means} | {', '.join(f'{100 * run[0]:.1f}' for run in runs)} |", flush=True)


def score(
    project: Project, view: str, seed: int, facts: set[tuple[str, str, str]]
) -> tuple[float, float, float]:
    """Micro F1, precision and recall of the relation that `relsift predict` gives each test pair."""
    run = jobs.run_here(training.plan(project, author=AUTHOR, labels=view, settings={"seed": seed})).run
    job = jobs.run_here(prediction.plan(run, author=AUTHOR, split="test"))
    lines = map(json.loads, jobs.file_of(job).read_bytes().splitlines())
    predicted = {
        (line["head_id"], line["tail_id"], line["relation"]) for line in lines if line["relation"] != NA
    }
    hits = len(predicted & facts)
    return 2 * hits / (len(predicted) + len(facts)), hits / max(len(predicted), 1), hits / len(facts)
