"""Finding text, whatever its letter case."""

import re

from django.db.models import Q, QuerySet

from annotator.models import Document, Entity, Label, Project, Triple
from annotator.models.labels import sentence


def containing(field: str, words: str) -> Q:
    # SQLite's own comparison is far faster, but knows the cases of ASCII letters only.
    if all(letter.isascii() or letter.lower() == letter.upper() for letter in words):
        return Q(**{f"{field}__icontains": words})
    return Q(**{f"{field}__iregex": re.escape(words)})


def entities(project: Project, words: str = "") -> QuerySet[Entity]:
    found = Entity.objects.of(project)
    return (
        found.filter(containing("name", words) | containing("aliases", words) | Q(key=words))
        if words
        else found
    )


def documents(project: Project, words: str = "") -> QuerySet[Document]:
    found = Document.objects.of(project)
    return found.filter(containing("text", words) | Q(name=words)) if words else found


def triples(project: Project, words: str = "") -> QuerySet[Triple]:
    found, named = Triple.objects.of(project), entities(project, words).values("pk")
    return (
        found.filter(Q(head__in=named) | Q(tail__in=named) | containing("predicate__name", words))
        if words
        else found
    )


def naming_entity(project: Project, words: str) -> Q:
    named = entities(project, words).values("pk")
    return Q(head_entity__in=named) | Q(tail_entity__in=named)


def labels(project: Project, words: str) -> QuerySet[Label]:
    found = Label.objects.of(project).alias(sentence=sentence())
    return found.filter(containing("sentence", words) | naming_entity(project, words) | Q(row_id=words))
