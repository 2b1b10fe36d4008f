"""Versions of the evidence and the flags. Their arrays are files: a million rows would block reviewers."""

from pathlib import Path

from django.db import models

from annotator.models.projects import Project
from annotator.models.runs import Run


def flags_file(project: Project, name: str) -> Path:
    return project.folder / "flags" / f"{name}.safetensors"


class EvidenceSet(models.Model):
    """What is known about the labels without any verdict. A flag job publishes it anew as it grows."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="evidence_sets")
    clues = models.CharField(
        max_length=60, help_text="The file of cheap evidence, named for what it rests on."
    )
    file = models.CharField(max_length=60)
    data_position = models.BigIntegerField()
    signature = models.CharField(max_length=32, help_text="Of the labels, wordings and models behind it.")
    complete = models.BooleanField(help_text="No question to the entailment models is left.")
    share_read = models.FloatField(
        help_text="By an entailment model, of the labels that have a claim to check."
    )
    warning = models.TextField(blank=True, help_text="Why an entailment model had no part in it.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"evidence {self.pk}"


class FlagSet(models.Model):
    """What the learner made of one evidence set and the verdicts up to one position of the log."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="flag_sets")
    evidence = models.ForeignKey(EvidenceSet, models.SET_NULL, null=True, related_name="+")
    position = models.BigIntegerField()
    run = models.ForeignKey(
        Run, models.RESTRICT, null=True, related_name="+", help_text="Gave the attention."
    )
    verdicts = models.IntegerField(help_text="How many labels with a verdict it learnt from.")
    file = models.CharField(max_length=60)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"flags {self.pk}"
