"""Laying what people did to mentions over the rows of their labels."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from annotator.models import Amendment, Document, Mention, Snapshot
from annotator.services.store import mentions
from annotator.services.store.stored_labels import Entry
from mlcore import data
from mlcore.formats.tokens import cut


def overlay(snapshot: Snapshot, groups: Iterable[list[Entry]]) -> Iterator[list[Entry]]:
    project = snapshot.project
    states = mentions.amended(Amendment.objects.filter(project=project).standing(snapshot.position))
    # Without an amendment, a drawn mention was undone, or only ever suggested.
    unborn = (
        set(Mention.objects.filter(project=project, drawn=True).values_list("pk", flat=True)) - states.keys()
    )
    for group in groups:
        yield (
            list(filter(None, (_as_amended(entry, states, unborn) for entry in group)))
            if states or unborn
            else group
        )


def _as_amended(entry: Entry, states: dict[int, mentions.State], unborn: set[int]) -> Entry | None:
    """None if one of its mentions is gone."""
    row, place = entry.row, entry.place
    head, tail = states.get(place.head), states.get(place.tail)
    if place.head in unborn or place.tail in unborn or any(state and state.deleted for state in (head, tail)):
        return None
    if not (changed := [state for state in (head, tail) if state]):
        return entry
    start = min(place.offset, *(state.start for state in changed))
    end = max(place.offset + len(row.text), *(state.end for state in changed))
    text, shift = row.text, place.offset - start
    if end - start > len(text):
        text = Document.objects.values_list("text", flat=True).get(pk=place.document)[start:end]

    def now(old: data.Mention, state: mentions.State | None) -> data.Mention:
        if state is None:
            return structs.replace(old, start=old.start + shift, end=old.end + shift)
        mention = state.value(text, start)
        return structs.replace(mention, entity=mention.entity or mention.name)

    new = structs.replace(row, text=text, head=now(row.head, head), tail=now(row.tail, tail))
    new.tokens = (
        cut(row.tokens, {*new.head.span, *new.tail.span}) if row.tokens and text is row.text else None
    )
    return structs.replace(entry, row=new, place=place._replace(offset=start))
