"""A short description of an export, for whoever is handed its files."""

import re
from dataclasses import asdict
from typing import Any

from django.db.models import Count
from django.template.loader import render_to_string

from annotator.models import Audit, Document, Snapshot
from annotator.services.exports.export_items import Items
from annotator.services.exports.selection import Choice
from annotator.services.review import audits
from annotator.services.store import decisions

_CHANGES = {
    "made_na_by_person": "Rows that people made NA",
    "made_na_by_model": "Rows that the flags made NA",
    "added_by_person": "Labels that people added",
    "added_by_model": "Missed facts that the flags added",
    "implied_na": "NA rows for the unrelated mentions of complete documents",
    "other_relations": "Left out, as they have other relations",
    "not_verified": "Left out, as no person decided them",
    "over_bag_cap": "Left out by the cap on bags",
    "for_precision": "Left out to reach the target precision",
    "over_na_ratio": "NA rows left out by the ratio",
    "out_of_range": "The project's labels beyond its sentence range",
    "documents_left_out": "Documents left out, as they are not complete and have no mention to write",
}


def changes(account: dict[str, Any]) -> list[tuple[str, int]]:
    """What differs from the original labels, in words."""
    original = account["original"]
    counts = account["changed"] | account["left_out"]
    counts |= {name: account[name] for name in ("out_of_range", "documents_left_out") if account.get(name)}
    return [
        (f"Rejected, of {original['positive']:,} original labels with a relation", account["rejected"]),
        (f"Rejected, of {original['na']:,} original NA labels", account["na_rejected"]),
        *((words, counts[name]) for name, words in _CHANGES.items() if name in counts),
    ]


def of(items: Items) -> str:
    snapshot, account, usual = items.snapshot, items.account, asdict(Choice(items.choice.labels))
    documents = Document.objects.of(snapshot.project, snapshot.position)
    verdicts = decisions.standing(
        snapshot.project, 0 if items.choice.labels == "original" else snapshot.position
    )
    filters = {
        name.replace("_", " "): value for name, value in asdict(items.choice).items() if value != usual[name]
    }
    context = {
        "snapshot": snapshot,
        "output": items.output,
        "view": items.choice.labels,
        "account": account,
        "filters": _plain(
            {name: ", ".join(value) if isinstance(value, tuple) else value for name, value in filters.items()}
        ),
        "sources": _plain(documents.values_list("corpus__name").annotate(Count("pk")).order_by("corpus")),
        "relations": _plain(account["relations"]),
        "changes": changes(account),
        "reviewers": _plain(
            verdicts.values_list("change__author").annotate(Count("pk")).order_by("change__author")
        ),
        "audit": _audit(snapshot),
    }
    return re.sub(r"\n{3,}", "\n\n", render_to_string("data_card.md", context))


def _audit(snapshot: Snapshot) -> audits.Report | None:
    report = audits.newest_complete(snapshot.project, Audit.Kind.LABELS)
    return report if report and report.audit.position <= snapshot.position else None


def _plain(pairs: Any) -> list[list[Any]]:
    """Users' text must not turn into markup."""

    def escaped(value: Any) -> Any:
        return (
            re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", " ".join(value.split()))
            if isinstance(value, str)
            else value
        )

    return [list(map(escaped, pair)) for pair in dict(pairs).items()]
