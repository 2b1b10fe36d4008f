"""Parsing with a spaCy pipeline, which is loaded only when a document has no parse yet."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.metadata import entry_points
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from mlcore import sentences
from mlcore.data import Document, Parse, Span
from mlcore.errors import InputError
from mlcore.parses.tree import Word, joined
from mlcore.progress import SILENT, Progress

DEFAULT = "en_core_web_sm"
_UNUSED = ("ner", "lemmatizer", "senter", "textcat")
_SENTENCES_AT_ONCE = 64


def problem(name: str) -> str:
    """Empty if it is a pipeline. spaCy itself would import any package of that name, and call it."""
    if name in entry_points(group="spacy_models").names or Path(name, "config.cfg").is_file():
        return ""
    command = shlex.join([sys.executable, "-m", "spacy", "download", name])
    return f"The spaCy pipeline “{name}” is not installed. Install it with: {command}"


def with_parses(documents: Sequence[Document], name: str, progress: Progress = SILENT) -> list[Document]:
    made = parse([one for one in documents if one.parse is None], name, progress)
    return [one if one.parse else replace(one, parse=next(made)) for one in documents]


def parse(documents: Sequence[Document], name: str, progress: Progress = SILENT) -> Iterator[Parse]:
    """The parser is given the sentences, so that it cannot cut “E. coli” in two."""
    if not documents:
        return
    progress.step("Loading the parser")
    pipeline = _load(name)
    places = [list(_sentences(document)) for document in documents]
    read = pipeline.pipe(
        (
            _tokenised(pipeline, document.text[start:end])
            for document, spans in zip(documents, places, strict=True)
            for start, end in spans
        ),
        batch_size=_SENTENCES_AT_ONCE,
    )
    for done, spans in enumerate(places):
        progress.step("Parsing", done, len(documents))
        yield joined(map(_words, islice(read, len(spans)), (start for start, _ in spans)))


@lru_cache(maxsize=2)
def _load(name: str) -> Any:
    if missing := problem(name):
        raise InputError(missing)
    import spacy

    try:
        pipeline = spacy.load(name, exclude=_UNUSED)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The spaCy pipeline “{name}” cannot be loaded: {cause}") from error
    if not any("token.dep" in pipeline.get_pipe_meta(part).assigns for part in pipeline.pipe_names):
        raise InputError(f"The spaCy pipeline “{name}” has no dependency parser.")
    return pipeline


def _sentences(document: Document) -> Iterator[Span]:
    for start, end in sentences.of(document):
        if end - start <= sentences.LONGEST:
            yield start, end
        else:
            yield from ((start + a, start + b) for a, b in sentences.split(document.text[start:end]))


def _tokenised(pipeline: Any, text: str) -> Any:
    """Line breaks and runs of spaces would be words of their own."""
    from spacy.tokens import Doc

    tokens = [token for token in pipeline.make_doc(text) if not token.is_space]
    return Doc(
        pipeline.vocab,
        words=[token.text for token in tokens],
        spaces=[text[token.idx + len(token) :][:1].isspace() for token in tokens],
        sent_starts=[not at for at in range(len(tokens))],
        user_data={"starts": [token.idx for token in tokens]},
    )


def _words(sentence: Any, offset: int) -> list[Word]:
    return [
        Word(
            (offset + start, offset + start + len(token)),
            -1 if token.head.i == token.i else token.head.i,
            token.dep_,
            token.pos_ or token.tag_,
        )
        for token, start in zip(sentence, sentence.user_data["starts"], strict=True)
    ]
