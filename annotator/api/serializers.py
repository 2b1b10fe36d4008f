from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from annotator.models import Change, Evaluation, Job, Predicate, Project, Relation, Run, Verdict
from annotator.services import exporting, importing, queue, snapshots, training, uploads
from mlcore.alignment import AlignSettings
from mlcore.data import SPLITS
from mlcore.models import MODELS

MAX_VERDICTS = 10_000


def settings_field(*classes: type[msgspec.Struct]) -> s.Field:
    _, schemas = msgspec.json.schema_components(classes)

    @extend_schema_field({"anyOf": list(schemas.values())})
    class SettingsField(s.DictField):
        pass

    return SettingsField(default=dict)


class ProjectSerializer(s.ModelSerializer):
    name = s.CharField()

    class Meta:
        model = Project
        fields = ["name", "created_at"]


class JobSerializer(s.ModelSerializer):
    class Meta:
        model = Job
        fields = [
            "id",
            "kind",
            "title",
            "author",
            "state",
            "stage",
            "fraction",
            "error",
            "result",
            "epochs",
            "log",
            "created_at",
            "finished_at",
        ]


class EvaluationSerializer(s.ModelSerializer):
    class Meta:
        model = Evaluation
        fields = ["snapshot", "split", "metrics"]


class RunSerializer(s.ModelSerializer):
    evaluations = EvaluationSerializer(many=True)

    class Meta:
        model = Run
        fields = [
            "id",
            "job",
            "model",
            "labels",
            "snapshot",
            "settings",
            "training_rows",
            "evaluations",
            "created_at",
        ]


class RelationSerializer(s.ModelSerializer):
    head_types = s.ListField(child=s.CharField(), required=False)
    tail_types = s.ListField(child=s.CharField(), required=False)

    class Meta:
        model = Relation
        fields = ["id", "name", "wording", "guideline", "key", "head_types", "tail_types", "symmetric"]


class PredicateSerializer(s.ModelSerializer):
    relation = s.CharField(source="relation.name")
    triples = s.IntegerField()

    class Meta:
        model = Predicate
        fields = ["name", "relation", "inverted", "used", "triples"]


class PredicateChoice(s.Serializer):
    use = s.ListField(child=s.CharField(), default=list, max_length=10_000)
    skip = s.ListField(child=s.CharField(), default=list, max_length=10_000)


class Restructure(s.Serializer):
    into = s.CharField(default="", help_text="The relation to merge it into.")
    invert = s.BooleanField(default=False)
    name = s.CharField(default="", help_text="A new name for an inverted relation.")


class Import(s.Serializer):
    files = s.ListField(child=s.FileField(allow_empty_file=True), allow_empty=False)
    kind = s.ChoiceField(list(uploads.KINDS.items()), default="import")
    format = s.ChoiceField(list(importing.format_titles()), required=False)
    split = s.ChoiceField(SPLITS, required=False)
    columns = s.CharField(
        required=False, help_text="For triples without a header, such as head,relation,tail."
    )
    skip_bad_rows = s.BooleanField(default=False)


class Align(s.Serializer):
    settings = settings_field(AlignSettings)


class Train(s.Serializer):
    model = s.ChoiceField(list(MODELS), default=training.DEFAULT_MODEL)
    labels = s.ChoiceField(snapshots.VIEWS, default="reviewed")
    settings = settings_field(*{entry.settings: None for entry in MODELS.values()})
    vectors = s.FileField(required=False, help_text="A word2vec or GloVe file, in a multipart request.")


class OnSplit(s.Serializer):
    split = s.ChoiceField(SPLITS, required=False)


class Export(OnSplit):
    format = s.ChoiceField(list(exporting.FORMATS.items()))
    labels = s.ChoiceField(snapshots.VIEWS, default="reviewed")
    drop_rejected = s.BooleanField(default=False)
    by_split = s.BooleanField(default=False, help_text="A zip with a file for each split, and rel2id.json.")
    snapshot = s.IntegerField(required=False, min_value=1)


class QueueQuery(OnSplit):
    order = s.ChoiceField(list(queue.ORDERS.items()), default="teach")
    status = s.ChoiceField(list(queue.STATUSES.items()), default="unreviewed")
    relation = s.CharField(required=False)
    search = s.CharField(required=False, max_length=200)
    limit = s.IntegerField(default=20, min_value=1, max_value=10_000)
    offset = s.IntegerField(default=0, min_value=0, max_value=2**40)


class QueuedMention(s.Serializer):
    id = s.CharField()
    name = s.CharField()
    pos = s.ListField(child=s.IntegerField(), help_text="Code points, end exclusive.")


class QueuedLabel(s.Serializer):
    id = s.CharField()
    relation = s.CharField()
    p_wrong = s.FloatField(allow_null=True)
    attention = s.FloatField(allow_null=True)
    suggestion = s.CharField(allow_null=True)
    verdict = s.CharField(allow_null=True)
    split = s.CharField()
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
