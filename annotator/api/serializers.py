from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers as s

from annotator.models import Evaluation, Job, Predicate, Project, Relation, Run
from annotator.services.exports import exporting
from annotator.services.imports import importing, uploads
from annotator.services.scoring import charts, comparison, evaluation
from annotator.services.store import sentence_range, snapshots
from mlcore.alignment import AlignSettings
from mlcore.data import SPLITS
from mlcore.extraction import MISTAKES
from mlcore.flags.settings import FlagSettings
from mlcore.models import MODELS

READERS = {name: entry.settings for name, entry in MODELS.items() if entry.kind != "bag"}


def settings_field(*classes: type[msgspec.Struct]) -> s.Field:
    _, schemas = msgspec.json.schema_components(classes)
    for entry in MODELS.values():
        if entry.presets and entry.settings in classes:
            preset = {
                "enum": list(entry.presets),
                "description": "It supplies the settings that are left out.",
            }
            schemas[entry.settings.__name__]["properties"]["preset"] = preset

    @extend_schema_field({"anyOf": list(schemas.values())})
    class SettingsField(s.DictField):
        pass

    return SettingsField(default=dict)


class ProjectSerializer(s.ModelSerializer):
    name = s.CharField()

    class Meta:
        model = Project
        fields = ["name", "created_at"]
        validators: list[Any] = []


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
        fields = ["id", "run", "snapshot", "split", "metrics"]


class RunSerializer(s.ModelSerializer):
    evaluations = EvaluationSerializer(many=True)
    active = s.SerializerMethodField()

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
            "active",
            "created_at",
        ]

    def get_active(self, run: Run) -> bool:
        return run == run.project.runs.active(run.kind)


class RelationSerializer(s.ModelSerializer):
    head_types = s.ListField(child=s.CharField(), required=False)
    tail_types = s.ListField(child=s.CharField(), required=False)
    was = s.DictField(
        write_only=True,
        required=False,
        help_text="The values that you read. A change since is answered with 409.",
    )

    class Meta:
        model = Relation
        fields = ["id", "name", "wording", "guideline", "key", "head_types", "tail_types", "symmetric", "was"]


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
        required=False, help_text="What a table's columns hold, such as head,relation,tail."
    )
    header = s.BooleanField(default=False, help_text="The table's first row is a header.")
    relation = s.CharField(required=False, help_text="For all rows, where no column is the relation.")
    language = s.CharField(required=False, help_text="Of a knowledge base's names, such as en.")
    offsets = s.ChoiceField(["code-points", "utf-16"], required=False, help_text="What the offsets count.")
    skip_bad_rows = s.BooleanField(default=False)


class Align(s.Serializer):
    settings = settings_field(AlignSettings)


class Train(s.Serializer):
    model = s.ChoiceField(list(MODELS), default="", help_text="By default, the recommended one.")
    labels = s.ChoiceField(snapshots.VIEWS, default="reviewed")
    settings = settings_field(*{entry.settings: None for entry in MODELS.values()})
    vectors = s.FileField(required=False, help_text="A word2vec or GloVe file, in a multipart request.")
    dry_run = s.BooleanField(default=False, help_text="Only list the labels that the setting `filter` drops.")


class Tune(s.Serializer):
    model = s.ChoiceField([name for name, entry in MODELS.items() if entry.kind == "bag"])
    labels = s.ChoiceField(snapshots.VIEWS, default="reviewed")
    settings = s.DictField(default=dict, help_text="As for training.")
    grid = s.DictField(child=s.ListField(), help_text="For each setting, the values to try.")
    folds = s.IntegerField(default=3)


def id_field(**options: Any) -> s.IntegerField:
    return s.IntegerField(min_value=1, max_value=2**62, **options)


class Compare(s.Serializer):
    runs = s.ListField(child=id_field(), default=list, help_text="The others are set against the first.")
    split = s.ChoiceField(evaluation.SPLITS, default="test")


class CurveQuery(s.Serializer):
    ids = s.ListField(child=id_field(), min_length=1, max_length=comparison.MOST_RUNS)
    type = s.ChoiceField(list(charts.FILES), default="csv")


class Page(s.Serializer):
    limit = s.IntegerField(default=100, min_value=1, max_value=10_000)
    offset = s.IntegerField(default=0, min_value=0, max_value=2**40)


class CellQuery(Page):
    true = s.CharField(default="")
    predicted = s.CharField(default="")


class DisagreementQuery(Page):
    other = id_field(help_text="Another run.")


class CrossCheck(s.Serializer):
    model = s.ChoiceField(list(READERS), default="", help_text="By default spert, or svm across sentences.")
    settings = settings_field(*dict.fromkeys(READERS.values()))


class Sentences(s.Serializer):
    settings = settings_field(sentence_range.ProjectSettings)


class LabelId(s.Serializer):
    id = s.CharField(help_text="As in the queue.")


class Extract(s.Serializer):
    text = s.CharField(allow_blank=True, trim_whitespace=False)
    run = id_field(default=None, help_text="By default, the active SpERT.")


class MistakeQuery(Page):
    kind = s.ChoiceField(list(MISTAKES), default="")
    of = s.ChoiceField(["mentions", "relations"], default="")


class OnSplit(s.Serializer):
    split = s.ChoiceField(SPLITS, required=False)


class Evaluate(s.Serializer):
    split = s.ChoiceField(evaluation.SPLITS, default="test")


class Flag(s.Serializer):
    settings = settings_field(FlagSettings)
    minutes = s.FloatField(
        required=False, min_value=0, max_value=10**6, help_text="A limit on asking the entailment models."
    )


class Export(OnSplit):
    format = s.ChoiceField(list(exporting.FORMATS.items()))
    labels = s.ChoiceField(snapshots.VIEWS, default="reviewed")
    drop_rejected = s.BooleanField(default=False)
    by_split = s.BooleanField(default=False, help_text="A zip with a file for each split, and the data card.")
    relations = s.ListField(child=s.CharField(), default=list, help_text="Only these. NA is one too.")
    unlabelled_as_na = s.BooleanField(
        default=False, help_text="Add NA rows for the unrelated mentions of complete documents."
    )
    verified_only = s.BooleanField(default=False, help_text="Only labels that a person decided.")
    precision = s.FloatField(
        required=False, help_text="Leave out the least sure cleaned labels until this is expected."
    )
    bag_cap = s.IntegerField(required=False, help_text="Most rows of a bag and relation.")
    na_ratio = s.FloatField(required=False, help_text="Most NA rows for each other row.")
    snapshot = s.IntegerField(required=False, min_value=1)
    dry_run = s.BooleanField(default=False, help_text="The job's result says what would change or be lost.")


class SnapshotPair(s.Serializer):
    before = s.IntegerField(min_value=1, max_value=2**62)
    after = s.IntegerField(
        required=False, min_value=1, max_value=2**62, help_text="By default, the project as it is."
    )
