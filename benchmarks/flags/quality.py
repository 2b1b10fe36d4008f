"""Ranking without verdicts, and decisions after a tenth was reviewed. It needs cleanlab."""

import numpy as np
from cleanlab.rank import get_label_quality_scores
from scipy.stats import rankdata
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from annotator.models import Project
from annotator.services.flags import learning
from annotator.services.flags.scores import LIKELY_WRONG
from annotator.services.modelling import training
from annotator.services.review import verdicts
from annotator.services.running import jobs
from benchmarks.flags.judged import AUTHOR, JudgedSet, column, flag, pair, random_tenth, review_a_tenth, vote

RUNS = 10


def report(data: JudgedSet) -> None:
    project = data.load()
    flag(project)
    labels = data.labels(project)
    suspicion = {"relsift": column(project, "p_wrong", labels)}
    kept = {"relsift": [ours(data, project, labels, seed) for seed in range(RUNS)]}

    jobs.run_here(training.plan(project, author=AUTHOR, labels="original"))
    suspicion |= {
        "Attention": -np.nan_to_num(column(project, "attention", labels), nan=0.5),
        "cleanlab": -cleanlab(data),
    }
    tenths = [random_tenth(np.ones(len(labels), bool), seed) for seed in range(RUNS)]
    kept |= {
        name: [by_threshold(suspicion[name], data.right, tenth) for tenth in tenths]
        for name in ("Attention", "cleanlab")
    }
    kept["Vote per relation"] = [vote(data.relation, data.right, tenth) for tenth in tenths]
    kept["As imported"] = [np.ones(len(labels), bool)]

    is_na = data.relation == "NA"
    for title, among in {"relations": ~is_na, "NA": is_na}.items():
        if among.sum() < 100:
            continue
        print(f"\n{data.folder.name}, {among.sum():,} judged labels of {title}")
        print(
            "| | ROC AUC overall / within relations | Decided rightly | Precision | True labels kept |\n"
            + "|---" * 5
            + "|"
        )
        lines = [(name, name, among) for name in kept]
        lines.insert(
            1, ("relsift, on the half of the pairs not used in design", "relsift", among & data.held_out)
        )
        for line, name, chosen in lines:
            aucs = data.roc_aucs(suspicion[name], chosen) if name in suspicion else ""
            shares = np.mean([figures(keep[chosen], data.right[chosen]) for keep in kept[name]], axis=0)
            print(f"| {line} | {aucs} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)


def figures(keep: np.ndarray, right: np.ndarray) -> tuple[float, float, float]:
    return (keep == right).mean(), right[keep].mean(), keep[right].mean()


def ours(data: JudgedSet, project: Project, labels: np.ndarray, seed: int) -> np.ndarray:
    changes = review_a_tenth(project, dict(zip(labels.tolist(), data.right.tolist(), strict=True)), seed)
    reviewed = np.isin(labels, [verdict.label_id for change in changes for verdict in change.verdicts.all()])
    keep = np.where(reviewed, data.right, column(project, "p_wrong", labels) <= LIKELY_WRONG)
    for change in changes:
        verdicts.undo(project, change.token, author=AUTHOR)
    learning.refresh(project)
    return keep


def by_threshold(score: np.ndarray, right: np.ndarray, reviewed: np.ndarray) -> np.ndarray:
    """The verdicts choose the threshold, which serves a ranking far better than correcting its top."""
    rank = rankdata(score)[:, None] / len(score)
    return np.where(
        reviewed, right, LogisticRegression(C=100).fit(rank[reviewed], right[reviewed]).predict(rank)
    )


def cleanlab(data: JudgedSet) -> np.ndarray:
    """Label quality from a TF-IDF logistic regression, with names masked and folds by pair."""
    features = TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True).fit_transform(
        map(masked, data.rows)
    )
    names, classes = np.unique([row["relation"] for row in data.rows], return_inverse=True)
    probabilities = np.zeros((len(classes), len(names)))
    for train, test in GroupKFold(5).split(features, groups=[str(sorted(pair(row))) for row in data.rows]):
        model = LogisticRegression(C=3, max_iter=300).fit(features[train], classes[train])
        probabilities[np.ix_(test, model.classes_)] = model.predict_proba(features[test])
    return get_label_quality_scores(classes, probabilities)[[row["id"] in data.verdict for row in data.rows]]


def masked(row: dict) -> str:
    text = row["text"]
    for (start, end), mask in sorted(
        [(row["h"]["pos"], "HEADENTITY"), (row["t"]["pos"], "TAILENTITY")], reverse=True
    ):
        text = f"{text[:start]} {mask} {text[end:]}"
    return text
