"""What people decide in the editor, beside verdicts. Append-only: the latest that is not undone holds."""

from django.db import models

from annotator.models.knowledge import Entity
from annotator.models.log import Change, Decided, link, text
from annotator.models.texts import Document, Mention


class Amendment(Decided):
    """The whole state of a mention. Its row stays as it was, so its labels keep their verdicts."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="amendments")
    document = link(Document, index=True)
    mention = link(Mention, index=True)
    start = models.IntegerField()
    end = models.IntegerField()
    type = text()
    entity = link(Entity, null=True)
    deleted = models.BooleanField(default=False)
    suggested = models.BooleanField(default=False, help_text="The reviewer accepted the model's suggestion.")

    def __str__(self) -> str:
        return f"{self.start}:{self.end}"


class Completion(Decided):
    change = models.ForeignKey(Change, models.CASCADE, related_name="completions")
    document = link(Document, index=True)
    complete = models.BooleanField()

    def __str__(self) -> str:
        return "Marked complete" if self.complete else "Reopened"
