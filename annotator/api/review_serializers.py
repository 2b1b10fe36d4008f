from typing import Any

from rest_framework import serializers as s

from annotator.api.serializers import OnSplit
from annotator.models import Audit, Change, Verdict
from annotator.services.review import audits, history, patterns, queue

MAX_VERDICTS = 10_000
LARGEST_ID = 2**62


def seen_field() -> s.IntegerField:
    return s.IntegerField(
        default=None,
        min_value=0,
        max_value=LARGEST_ID,
        help_text="A position of the log. An owner overrules the verdicts that others had given by then.",
    )


class Page(s.Serializer):
    limit = s.IntegerField(default=20, min_value=1, max_value=10_000)
    offset = s.IntegerField(default=0, min_value=0, max_value=2**40)


class Selection(OnSplit):
    relation = s.CharField(required=False)
    search = s.CharField(required=False, max_length=200)
    like = s.CharField(required=False, help_text="A label's id: only those with its pattern.")


class QueueQuery(Selection, Page):
    order = s.ChoiceField(list(queue.ORDERS.items()), default="teach")
    status = s.ChoiceField(list(queue.STATUSES.items()), default="unreviewed")
    audit = s.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, help_text="Its open labels instead, without flags."
    )


class QueuedMention(s.Serializer):
    id = s.CharField()
    name = s.CharField()
    pos = s.ListField(child=s.IntegerField(), help_text="Code points, end exclusive.")


class QueuedLabel(s.Serializer):
    id = s.CharField()
    relation = s.CharField()
    p_wrong = s.FloatField(allow_null=True)
    attention = s.FloatField(allow_null=True)
    reason = s.CharField(help_text="Why the flag is what it is.")
    suggestion = s.CharField(allow_null=True, help_text="The relation that fits better.")
    suggestion_reversed = s.BooleanField(help_text="It holds from tail to head.")
    verdict = s.CharField(allow_null=True)
    split = s.CharField()
    sentences_apart = s.IntegerField()
    text = s.CharField()
    h = QueuedMention()
    t = QueuedMention()


class GivenVerdict(s.Serializer):
    id = s.CharField(help_text="The label's id, as in the queue.", trim_whitespace=False)
    verdict = s.ChoiceField(Verdict.Kind.choices)
    relation = s.CharField(default="", allow_blank=True, help_text="For other, and for reversed on NA.")
    suggested = s.BooleanField(default=False, help_text="The reviewer accepted the model's suggestion.")


class Decide(s.Serializer):
    verdicts = s.ListField(child=GivenVerdict(), allow_empty=False, max_length=MAX_VERDICTS)
    token = s.UUIDField(required=False, help_text="Your own. Sending the same one again adds nothing.")
    bulk = s.BooleanField(default=False, help_text="Bulk verdicts never override one on a single label.")
    audit = s.IntegerField(
        required=False, min_value=1, max_value=LARGEST_ID, help_text="The audit that they answer."
    )
    seen = seen_field()


class HistoryQuery(s.Serializer):
    author = s.CharField(default="")
    kind = s.ChoiceField(list(history.KINDS.items()), default="")


class DecisionSerializer(s.ModelSerializer):
    undone = s.SerializerMethodField()
    verdicts = s.IntegerField(source="size")

    class Meta:
        model = Change
        fields = ["token", "position", "author", "created_at", "verdicts", "undone"]

    def get_undone(self, change: Any) -> bool:
        return change.undo_position is not None


class Recorded(s.Serializer):
    token = s.UUIDField()
    outcomes = s.DictField(
        child=s.CharField(), help_text="What now holds for the labels of the candidates touched."
    )


class PatternQuery(Page):
    order = s.ChoiceField(list(patterns.ORDERS.items()), default="size")
    relation = s.CharField(required=False)


class Pattern(s.Serializer):
    pattern = s.CharField()
    relation = s.CharField()
    size, unreviewed, confirmed, rejected = (s.IntegerField() for _ in range(4))
    p_wrong = s.FloatField(allow_null=True, help_text="The mean over its unreviewed labels.")
    examples = QueuedLabel(many=True)


class BulkPreview(s.Serializer):
    labels = s.IntegerField()
    likely_wrong = s.IntegerField()
    digest = s.CharField()
    sample = QueuedLabel(many=True)


class BulkDecision(Selection):
    digest = s.CharField(help_text="From the preview, so that nothing else is decided.")
    verdict = s.ChoiceField(Verdict.Kind.choices)
    to = s.CharField(default="", help_text="The relation that holds, for other.")
    token = s.UUIDField(required=False)


class Draw(s.Serializer):
    kind = s.ChoiceField(Audit.Kind.choices, default=Audit.Kind.LABELS)
    size = s.IntegerField(default=audits.DEFAULT_SIZE, help_text="Labels, or bags for a test set.")


class AuditReport(Draw):
    id = s.IntegerField()
    answered = s.IntegerField()
    unsure = s.IntegerField()
    complete = s.BooleanField()
    figures = s.DictField(child=s.DictField(child=s.FloatField()), help_text="Each with value, low and high.")
    by_relation = s.DictField()


class Triple(s.Serializer):
    head_id = s.CharField(trim_whitespace=False)
    relation = s.CharField()
    tail_id = s.CharField(trim_whitespace=False)


class NewFact(Triple):
    head = s.CharField()
    tail = s.CharField()
    confidence = s.FloatField()
    sentences = s.ListField(child=s.CharField())


class FactDecision(Triple):
    accept = s.BooleanField()
