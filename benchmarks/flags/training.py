"""What cleaning is worth to a model, against people's verdicts on held-out entity pairs."""

import json
from collections import defaultdict

import numpy as np

from annotator.models import Project
from annotator.services.modelling import prediction, training
from annotator.services.review import verdicts
from annotator.services.running import jobs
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
        labels = data.labels(project)
        right = dict(zip(labels[in_train].tolist(), data.right[in_train].tolist(), strict=True))
        changes = review_a_tenth(project, right, seed)
        results["Original"].append(score(project, "original", seed, facts))
        results["Cleaned by relsift"].append(score(project, "cleaned", seed, facts))
        for name, keep in {
            "Cleaned by a vote per relation": vote(data.relation, data.right, random_tenth(in_train, seed)),
            "Every label reviewed": data.right,
        }.items():
            for change in changes:
                verdicts.undo(project, change.token, author=AUTHOR)
            decided = zip(labels[~in_test].tolist(), keep[~in_test], strict=True)
            judgements = [verdicts.Judgement(pk, "right" if kept else "wrong") for pk, kept in decided]
            changes = [verdicts.record(project, judgements, author=AUTHOR)]
            results[name].append(score(project, "reviewed", seed, facts))

    print(
        f"\n{data.folder.name}\n| Training labels | F1 | Precision | Recall | Highest F1 | F1 of each seed |"
    )
    print("|---" * 6 + "|")
    for name, runs in results.items():
        means = " | ".join(f"{100 * mean:.1f}" for mean in np.mean(runs, axis=0))
        print(f"| {name} | {means} | {', '.join(f'{100 * run[0]:.1f}' for run in runs)} |", flush=True)


def score(project: Project, view: str, seed: int, facts: set[tuple[str, str, str]]) -> list[float]:
    """Micro F1, precision and recall of `relsift predict` on the test pairs, and F1 at the best threshold."""
    run = jobs.run_here(training.plan(project, author=AUTHOR, labels=view, settings={"seed": seed})).run
    job = jobs.run_here(prediction.plan(run, author=AUTHOR, split="test"))
    lines = list(map(json.loads, jobs.file_of(job).read_bytes().splitlines()))
    predicted = {
        (line["head_id"], line["tail_id"], line["relation"]) for line in lines if line["relation"] != NA
    }
    hits = len(predicted & facts)
    scored = {
        (line["head_id"], line["tail_id"], name): p
        for line in lines
        for name, p in line["scores"].items()
        if name != NA
    }
    found = np.cumsum([triple in facts for triple in sorted(scored, key=scored.get, reverse=True)])
    highest = np.max(2 * found / (np.arange(1, len(found) + 1) + len(facts)))
    return [
        2 * hits / (len(predicted) + len(facts)),
        hits / max(len(predicted), 1),
        hits / len(facts),
        highest,
    ]
