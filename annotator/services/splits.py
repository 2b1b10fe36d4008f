from django.db.models import QuerySet

from annotator.models import Label


def shared_pairs(labels: QuerySet[Label]) -> int:
    """Unordered entity pairs in both train and test. Only splits that the user brought can have any."""
    if not labels.filter(split_given=True).exists():
        return 0

    def pairs(split: str) -> set[frozenset[int]]:
        return set(map(frozenset, labels.filter(split=split).values_list("head_entity", "tail_entity")))

    test = pairs("test")
    return len(test & pairs("train")) if test else 0
