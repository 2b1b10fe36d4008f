"""Finding all that people read in the templates, the scripts and the Python code."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import polib

from annotator.i18n import phrases

ROOT = Path(__file__).resolve().parents[2]
_PYTHON = (
    "annotator/services/**/*.py",
    "annotator/views/*.py",
    "annotator/templatetags/*.py",
    "annotator/routes.py",
    "mlcore/**/settings.py",
    "mlcore/bags/intake.py",
    "mlcore/bags/designs.py",
    "mlcore/extraction.py",
    "mlcore/formats/registry.py",
    "mlcore/formats/text.py",
    "mlcore/options.py",
    "mlcore/models/__init__.py",
)
_NOT_ON_PAGES = ("backups", "health", "prepared", "tables", "locks", "changes", "archive_import")
_PROSE = re.compile(
    r"((?:[“{A-Z]|i-?[a-z]*[A-Z]|[a-z-]+ (?:has|prefers)).* [a-z{“].*|[A-Z][a-z]+)", re.DOTALL
)
# Names that pages show as words, and the tables' own texts.
_WORDS = """Overview, Data, Annotate, Review, Patterns, Audit, History, Models, Export, Team, Import, Align,
Bootstrap, Corpora, Documents, Sentences, Entities, Triples, Relations, Bags, New facts, Labels, Verdicts,
Runs, Members, Texts, Judged labels, Rows, Queued, Running, Done, Failed, Cancelled, Right, Wrong,
Another relation, Reversed, Bad mention, Unsure, Marked complete, Reopened, Verified test set {0}, Audit {0},
Run {0}, run {0}, snapshot {0}, viewer, reviewer, owner, train, dev, test, reviewed, original, cleaned,
documents, entities, triples, bags, labels, mentions, relations, verdicts, rows, imported,
from the knowledge base, from a model, from a reviewer, accepted as a new fact, a seed, bootstrapped,
in one sentence, about a minute, under a minute, about {0} minutes, about {0} hours, the whole project,
the accepted facts, the {0} labels, the command line, Name, Wording, Guideline, Key, Head types, Tail types,
Symmetric, Model, Preset, Folds, Relation, Format, Split, Snapshot, Language, Offsets, Skip bad rows, Train,
Dev, Test, One, Two, All, Annotated, Predicted, confirmed, rejected, head, tail,
Entailment, Cross check, Retrain every, Case sensitive, NA rate, Banned, Tagger, Method, Guard, Pairs,
Sentence range, Parser, an ordinary laptop, Made on the command line, Triples as CSV, Epochs, Seed,
Encoder, descriptions, Loading the entailment model, Tuning the entailment model"""


def updated() -> Iterator[tuple[Path, polib.POFile]]:
    found = {
        "django": [*_in_templates(), *_in_python(), *re.split(r",\s", _WORDS)],
        "djangojs": [*_in_scripts()],
    }
    for path in sorted(ROOT.glob("annotator/locale/*/LC_MESSAGES/*.po")):
        catalogue = polib.pofile(str(path), wrapwidth=0)
        known = {entry.msgid: entry.msgstr for entry in catalogue}
        catalogue[:] = [
            polib.POEntry(msgid=one, msgstr=known.get(one, "")) for one in sorted({*found[path.stem]})
        ]
        yield path, catalogue


def _in_templates() -> list[str]:
    found: list[str] = []

    def note(phrase: str) -> str:
        found.append(phrase)
        return phrase

    for path in ROOT.glob("templates/**/*"):
        if path.suffix in (".html", ".svg"):
            phrases.translated(source := path.read_text(), note)
            found += re.findall(r'_\("(.*?)"\)', source)
    return found


def _in_scripts() -> Iterator[str]:
    for path in ROOT.glob("annotator/static/**/*.js"):
        for phrase in re.findall(r"\bt`(.*?)`", path.read_text()):
            yield _numbered(re.split(r"\$\{.*?\}", phrase))


def _in_python() -> Iterator[str]:
    for path in (
        path for pattern in _PYTHON for path in ROOT.glob(pattern) if path.stem not in _NOT_ON_PAGES
    ):
        yield from filter(_PROSE.fullmatch, _strings(ast.parse(path.read_text())))


def _strings(node: ast.AST) -> Iterator[str]:
    """But for docstrings and logs."""
    if isinstance(node, ast.JoinedStr):
        marked = "".join(str(part.value) if isinstance(part, ast.Constant) else "\0" for part in node.values)
        if re.search("[a-z]{3}", marked):
            yield _numbered(marked.split("\0"))
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (
        (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("log", "info", "exception"))
    ):
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)


def _numbered(parts: list[str]) -> str:
    return parts[0] + "".join(f"{{{at}}}{part}" for at, part in enumerate(parts[1:]))
