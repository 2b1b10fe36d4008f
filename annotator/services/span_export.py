"""Writing a snapshot's documents in SpERT's format."""

import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from annotator.models import Snapshot
from annotator.services import document_views
from annotator.services.schema import Schema
from annotator.services.selection import Choice
from mlcore.data import NA, SPLITS, Document
from mlcore.formats import spert
from mlcore.progress import Progress

TYPES = "types.json"


def write(snapshot: Snapshot, choice: Choice, path: Path, progress: Progress) -> Counter[str]:
    """A zip gets a file for each split and the types. Beside a single file, the types are one more."""
    counts = Counter(rows=0)
    types = dict.fromkeys(snapshot.project.mention_types)

    def documents(split: str | None) -> Iterator[Document]:
        for one in document_views.documents(snapshot, choice.labels, progress):
            document = one.document
            wanted = document.complete or (document.mentions and not choice.verified_only)
            if wanted and split in (None, one.split) and choice.split in (None, one.split):
                types.update(dict.fromkeys(mention.type for mention in document.mentions))
                counts.update(rows=1, incomplete=int(not document.complete), mentions=len(document.mentions))
                counts.update(labels=sum(label.relation != NA for label in document.labels))
                yield (
                    document
                    if split
                    else structs.replace(document, extra={**(document.extra or {}), "split": one.split})
                )

    def write_file(file: Path, split: str | None) -> None:
        with file.open("wb") as stream:
            spert.write(documents(split), stream)
        relations = Schema.of(snapshot.project, snapshot.position).named_as_in(snapshot)
        file.with_name(TYPES).write_bytes(
            spert.types_file(types, [one for one in relations if one.name != NA])
        )

    if path.suffix != ".zip":
        write_file(path, choice.split)
        return counts
    with TemporaryDirectory(dir=path.parent) as scratch:
        for split in SPLITS:
            write_file(Path(scratch, f"{split}.json"), split)
        shutil.make_archive(str(path.with_suffix("")), "zip", scratch)
    return counts
