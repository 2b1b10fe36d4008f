from django.db.models import QuerySet

from annotator.models import Label
from mlcore.data import SPLIT_NAMES, Document, Row


def own_split(item: Document | Row) -> str:
    """The split that its file names, taken out of its other fields."""
    if item.extra and (split := SPLIT_NAMES.get(str(item.extra.get("split")).strip().lower())):
        del item.extra["split"]
        return split
    return ""


def shared_pairs(labels: QuerySet[Label]) -> int:
    """Unordered entity pairs in both train and test. Only splits that the user brought can have any."""
    if not labels.filter(split_given=True).exists():
        return 0

    def pairs(split: str) -> set[frozenset[int]]:
        return set(map(frozenset, labels.filter(split=split).values_list("head_entity", "tail_entity")))

    test = pairs("test")
    return len(test & pairs("train")) if test else 0
