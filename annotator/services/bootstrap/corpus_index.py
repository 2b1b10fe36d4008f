"""The corpus's pairs of mentions. Finding them can take long, so all bootstraps share them in a file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from django.db.models import Count, Max
from msgspec import structs

from annotator.models import Amendment, Document, Job
from annotator.services.flags import flag_state
from annotator.services.imports import alignment
from annotator.services.running.work import Work
from annotator.services.store import tables
from mlcore import arrays, data, formats
from mlcore.alignment import Aligner
from mlcore.bootstrap.index import Index, Sentence
from mlcore.bootstrap.settings import BootstrapSettings
from mlcore.data import Row
from mlcore.ranking.vectors import name_vectors

FILES_KEPT = 6
TEXTS_FOR_VECTORS = 200_000


class CorpusIndex:
    def __init__(self, work: Work, settings: BootstrapSettings, entities: Iterable[formats.Entity]) -> None:
        self.work, self.settings, project = work, settings, work.project
        self.documents, entities = alignment.raw_documents(project), list(entities)
        chosen = structs.replace(alignment.current_settings(project), mentions=settings.mentions, na_rate=0)
        # Pairs that a tagger found join the knowledge base under their own names, which changes no mention.
        names = (
            sorted((one.id, one.name, one.aliases, one.type) for one in entities)
            if settings.mentions == "names"
            else project.jobs.filter(kind="kb", state=Job.State.DONE).count()
        )
        given = None
        if settings.mentions in ("linked", "spert"):
            given = (
                Amendment.objects.filter(project=project).standing().count(),
                str(project.runs.active("span")),
            )
        size = list(self.documents.aggregate(Count("pk"), Max("pk")).values())
        self.name = flag_state.digest(structs.astuple(chosen), names, given, size)
        path = self._path(self.name)
        if not path.exists():
            Index.of(self._sentences(Aligner(entities, [], chosen))).save(path)
        self.index = Index.load(path)

    def vectors(self) -> np.ndarray:
        path = self._path(flag_state.digest(self.name, self.settings.vectors))
        if not path.exists():
            texts = (
                []
                if self.settings.vectors
                else list(self.documents.values_list("text", flat=True)[:TEXTS_FOR_VECTORS])
            )
            names = [name for _, name, _ in self.index.entities]
            arrays.save({"vectors": name_vectors(names, texts, self.settings.vectors, self.work)}, path)
        return arrays.load(path)["vectors"]

    def rows(self, triples: list[int]) -> list[Row]:
        places = [self.index.place(triple) for triple in triples]
        texts = dict(
            tables.values_among(Document.objects.all(), "pk", {one[0] for one in places}, "pk", "text")
        )
        return [Row(texts[pk][start:end], head, tail) for pk, start, end, head, tail in places]

    def _path(self, name: str) -> Path:
        """Those that were used longest ago are deleted."""
        path = self.work.project.folder / "indexes" / f"{name}.safetensors"
        with suppress(FileNotFoundError):
            os.utime(path)
            for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-FILES_KEPT]:
                old.unlink()
        return path

    def _sentences(self, aligner: Aligner) -> Iterator[Sentence]:
        def read(documents: list[data.Document]) -> list[list[tuple[int, int, list[data.Mention]]]]:
            return [list(aligner.mentions(one)) for one in documents]

        for page, found in alignment.with_mentions(
            self.work, "Finding mentions", self.settings.mentions, self.documents, read
        ):
            yield from (
                (pk, text, *one) for (pk, _, text), own in zip(page, found, strict=True) for one in own
            )
