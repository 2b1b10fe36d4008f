from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any, cast

import msgspec
from django import forms

from annotator.i18n.messages import translated_later
from annotator.models import Audit, Verdict
from annotator.services.exports import exporting
from annotator.services.imports import importing, uploads
from annotator.services.imports.previews import Preview
from annotator.services.review import queue
from annotator.services.running.options import Option, options_of
from annotator.services.store import schema
from mlcore.data import SPLITS
from mlcore.errors import InputError
from mlcore.models import MODELS, ModelEntry
from mlcore.ranking import RANKERS

VIEWS = {
    "reviewed": "Reviewed: verdicts applied",
    "original": "Original: as imported or aligned",
    "cleaned": "Cleaned: verdicts, then the flags' decisions",
}


def choice(choices: Mapping[str, str], none: str = "", **options: Any) -> forms.ChoiceField:
    listed = [
        (value, translated_later(title)) for value, title in ({"": none} | dict(choices)).items() if title
    ]
    return forms.ChoiceField(choices=listed, **{"required": not none, **options})


def split_choice(none: str) -> forms.ChoiceField:
    return choice({split: split.capitalize() for split in SPLITS}, none)


class Form(forms.Form):
    template_name = "parts/form.html"


class Words(forms.CharField):
    """A list, typed with a separator."""

    def __init__(self, separator: str, **options: Any) -> None:
        super().__init__(required=False, **options)
        self.separator = separator

    def prepare_value(self, value: Any) -> Any:
        return self.separator.join(value) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        parts = super().clean(value).split(self.separator.strip(" "))
        return [part.strip() for part in parts if part.strip()]


class SettingsForm(Form):
    """The fields of a typed settings class. Files are uploaded beside it."""

    def __init__(
        self, settings: type[msgspec.Struct], *arguments: Any, unused: Collection[str] = (), **options: Any
    ) -> None:
        super().__init__(*arguments, **options)
        self.fields = {
            option.name: _field(option)
            for option in options_of(settings)
            if not option.marked("path") and option.name not in unused
        }


def _field(option: Option) -> forms.Field:
    label = option.name.replace("_", " ").capitalize().replace("Na ", "NA ")
    common: dict[str, Any] = {"label": label, "initial": option.default, "help_text": option.meta.description}
    if option.choices:
        return forms.ChoiceField(choices=[(name, name) for name in option.choices], **common)
    if option.is_list:
        return Words(
            "\n",
            widget=forms.Textarea({"rows": 4, "placeholder": translated_later("One to a line")}),
            **common,
        )
    if option.type in (int, float):
        number: Any = forms.IntegerField if option.type is int else forms.FloatField
        return number(
            min_value=option.meta.ge, max_value=option.meta.le, required=option.default is not None, **common
        )
    return (forms.BooleanField if option.type is bool else forms.CharField)(required=False, **common)


class ImportForm(Form):
    kind = choice(uploads.KINDS, label="It holds")
    format = choice(importing.format_titles(), "Recognise it")
    split = split_choice("Assign it")
    columns = forms.CharField(required=False, widget=forms.HiddenInput)
    header = forms.BooleanField(required=False, label="The first row is a header")
    relation = forms.CharField(required=False, help_text="For all rows, where no column is the relation.")
    language = forms.CharField(required=False, help_text="Of the names, such as en or zh.")
    offsets = choice({"code-points": "Code points", "utf-16": "UTF-16 units"}, "Go by the evidence")
    skip_bad_rows = forms.BooleanField(
        required=False, help_text="Otherwise one bad row stops the whole import."
    )

    def narrow(self, kind: str, found: Preview) -> None:
        """To the fields that mean something for this file."""
        shown = {"kind", "skip_bad_rows", found.asks_for}
        shown |= {"import": {"format", "split"}, "kb": {"language"}}.get(kind, set())
        if found.format in ("doccano", "labelstudio", "prodigy"):
            shown.add("offsets")
        if found.table:
            shown.add("columns")
            if self.cleaned_data["header"] or not found.table.has_header:
                shown.add("header")
            if not {"relation", "fact", "id"} & set(found.table.columns) or self.cleaned_data["relation"]:
                shown.add("relation")
        self.fields = {name: field for name, field in self.fields.items() if name in shown}


class RelationForm(Form):
    name = forms.CharField()
    wording = forms.CharField(
        required=False, help_text="The claim in plain words: {head} was born in {tail}."
    )
    guideline = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 3}), help_text="Shown to reviewers."
    )
    key = choice(
        {key: key for key in schema.KEYS}, "None", help_text="Chooses this relation on the review screen."
    )
    head_types = Words(", ", help_text="Separated by commas. Empty allows any.")
    tail_types = Words(", ")
    symmetric = forms.BooleanField(required=False, help_text="It holds in both directions.")


class TrainForm(Form):
    model = forms.ChoiceField(
        choices=[
            (translated_later(family), [(name, translated_later(MODELS[name].title)) for name in names])
            for family, names in groupby(MODELS, lambda name: MODELS[name].family)
        ]
    )
    preset = forms.ChoiceField(
        required=False, help_text="fast has a small encoder, and best a base-size one."
    )
    labels = choice(VIEWS)
    vectors = forms.FileField(
        required=False,
        label="Word vectors",
        help_text="word2vec or GloVe. The default needs none.",
    )

    def __init__(self, entry: ModelEntry, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        cast(forms.ChoiceField, self.fields["preset"]).choices = [(name, name) for name in entry.presets]
        if not entry.presets:
            del self.fields["preset"]
        if "vectors" not in entry.settings.__struct_fields__:
            del self.fields["vectors"]


class TuneForm(Form):
    grid = forms.CharField(
        required=False,
        label="Values to try",
        widget=forms.Textarea({"rows": 3, "placeholder": "learning_rate = 0.002, 0.004\nepochs = 5, 10"}),
        help_text="One setting to a line. The others stay as they are above.",
    )
    folds = forms.IntegerField(initial=3, required=False, help_text="Each combination is trained this often.")


class BootstrapForm(Form):
    relation = forms.CharField(
        widget=forms.TextInput({"list": "relations"}), help_text="One of the project's, or a new one."
    )
    wording = forms.CharField(
        required=False, help_text="Such as {head} was born in {tail}. Empty leaves it as it is."
    )
    pairs = forms.CharField(
        required=False,
        label="Pairs that you know",
        widget=forms.Textarea({"rows": 4, "placeholder": "Marie Curie, Warsaw\nAlan Turing, London"}),
        help_text="Head and tail, one pair to a line. Three to ten will do.",
    )
    ranker = choice({name: name for name in RANKERS}, "None", label="Or pick from its labels with")
    k = forms.IntegerField(initial=10, label="Pairs to pick")


class CompareForm(Form):
    split = choice({"test": "Test split", "dev": "Dev split", "verified": "Verified test set"})


class ExportForm(Form):
    format = choice(exporting.FORMATS, initial="opennre")
    labels = choice(VIEWS)
    split = split_choice("All")
    relations = Words(" | ", label="Only these relations", help_text="With | between them. NA is one too.")
    by_split = forms.BooleanField(
        required=False, label="A file for each split", help_text="A zip, with the data card."
    )
    unlabelled_as_na = forms.BooleanField(
        required=False, label="Add NA rows", help_text="For the unrelated mentions of complete documents."
    )
    drop_rejected = forms.BooleanField(
        required=False, label="Leave out rejected rows", help_text="Otherwise they become NA."
    )
    verified_only = forms.BooleanField(required=False, label="Only labels that people decided")
    precision = forms.FloatField(
        required=False,
        min_value=0.01,
        max_value=1,
        label="Target precision",
        widget=forms.NumberInput({"step": "any", "placeholder": "0.95"}),
        help_text="For cleaned labels: the least sure ones are left out.",
    )
    bag_cap = forms.IntegerField(
        required=False,
        min_value=1,
        label="Most rows of a bag",
        help_text="For each relation, the surest first.",
    )
    na_ratio = forms.FloatField(required=False, min_value=0, label="Most NA rows for each other row")
    snapshot = forms.IntegerField(required=False, min_value=1, help_text="An earlier one, by its number.")

    def clean_split(self) -> str | None:
        return self.cleaned_data["split"] or None


class SnapshotsForm(Form):
    before = forms.IntegerField(min_value=1)
    after = forms.IntegerField(required=False, min_value=1)


class BulkForm(Form):
    verdict = choice(dict(Verdict.Kind.choices))
    relation = forms.CharField(required=False)
    digest = forms.CharField()
    token = forms.UUIDField()

    def clean_relation(self) -> str:
        """The page always sends its choice of relation."""
        return self.cleaned_data["relation"] if self.cleaned_data.get("verdict") == Verdict.Kind.OTHER else ""


class AuditForm(Form):
    kind = choice(dict(Audit.Kind.choices))
    size = forms.IntegerField()


class FactForm(Form):
    head, relation, tail = (forms.CharField(strip=False) for _ in range(3))
    accept = forms.BooleanField(required=False)


class QueueForm(Form):
    order = choice(
        queue.ORDERS,
        required=False,
    )
    status = choice(queue.STATUSES, required=False)
    split = split_choice("All splits")
    search = forms.CharField(required=False, max_length=200)
    relation, head, tail, like, audit = (
        forms.IntegerField(required=False, min_value=1, max_value=2**31) for _ in range(5)
    )

    def filters(self) -> queue.Filters:
        """What cannot be understood is left out."""
        self.is_valid()
        return queue.Filters(**{name: value for name, value in self.cleaned_data.items() if value})


def valid(form: forms.Form) -> dict[str, Any]:
    """For forms that the page itself keeps valid."""
    if not form.is_valid():
        raise InputError(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data
