"""Made-up labelled sentences whose relation shows only in the words between the mentions."""

import random

from mlcore.data import NA, Document, Label, Mention, Row
from mlcore.progress import SILENT
from mlcore.tokens import tokenise

ENGLISH = {
    "born in": [" was born in ", " , a native of ", " came into the world in "],
    "works for": [" works for ", " was hired by ", " , an employee of "],
    "founded": [" founded ", " set up ", " , the founder of "],
    NA: [" wrote about ", " and ", " never heard of ", " was compared with "],
}
CHINESE = {"出生地": ["出生于", "生在"], "任职": ["就职于", "受雇于"], NA: ["谈到了", "和"]}
FILLER = "the a last year report said that it was later known in of by city firm people news once".split()  # noqa: SIM905


def marked(text: str, relation: str = NA, *, pair: tuple[str, str] = ("h", "t")) -> Row:
    """A row from a text that has its head in [brackets] and its tail in {braces}."""
    plain, places = "", {}
    for character in text:
        if character in "[]{}":
            places[character] = len(plain)
        else:
            plain += character
    head, tail = Mention(places["["], places["]"], pair[0]), Mention(places["{"], places["}"], pair[1])
    return Row(plain, head, tail, relation)


def packed(*texts: str, max_length: int = 128):
    from mlcore.bags.sentences import pack

    chunks = ((tokens, 0) for tokens in tokenise([marked(text) for text in texts]))
    return pack(chunks, total=len(texts), max_length=max_length, progress=SILENT)


def made_up_rows(count: int, *, seed: int = 0, phrases: dict[str, list[str]] = ENGLISH) -> list[Row]:
    """Rightly labelled rows, in bags of one to three. Each seed has its own pairs."""
    rng = random.Random(seed)
    rows: list[Row] = []
    while len(rows) < count:
        relation = rng.choice(list(phrases))
        head, tail = ("".join(rng.choices("bcdfgklmnprstaeiou", k=7)).title() for _ in range(2))
        for _ in range(rng.randint(1, 3)):
            before, after = (" ".join(rng.choices(FILLER, k=rng.randint(1, 8))) for _ in range(2))
            text = f"{before} [{head}]{rng.choice(phrases[relation])}{{{tail}}} {after}"
            rows.append(marked(text, relation, pair=(head, tail)))
    return rows[:count]


NAMES = {
    "Person": ["Ada", "Grace Hopper", "Alan", "Emmy Noether", "Kurt", "Rosa"],
    "Place": ["Paris", "New York", "Oslo", "Lima", "Cape Town"],
    "Firm": ["Acme", "Initech", "Globex Group", "Hooli"],
}
PHRASES = [
    ("was born in", "born_in", "Place"),
    ("works for", "works_for", "Firm"),
    ("married", "married", "Person"),
    ("wrote about", None, "Place"),
    ("sued", None, "Firm"),
]


def made_up_documents(count: int, *, seed: int = 0) -> list[Document]:
    """Completely annotated sentences, each with two mentions and perhaps a relation."""
    rng, documents = random.Random(seed), []
    for number in range(count):
        phrase, relation, kind = rng.choice(PHRASES)
        head = rng.choice(NAMES["Person"])
        tail = rng.choice([name for name in NAMES[kind] if name != head])
        before, after = (" ".join(rng.choices(FILLER, k=rng.randint(1, 4))) for _ in range(2))
        text, at = f"{before} {head} {phrase} {tail} {after}", len(before) + len(head) + len(phrase) + 3
        mentions = (
            Mention(len(before) + 1, len(before) + 1 + len(head), name=head, type="Person"),
            Mention(at, at + len(tail), name=tail, type=kind),
        )
        labels = (Label(0, 1, relation),) if relation else ()
        documents.append(Document(text, f"d{seed}-{number}", mentions, labels, complete=True))
    return documents


def described(document: Document) -> set[tuple[str, ...]]:
    """Its mentions as (text, type), and its labels as (head, relation, tail)."""
    words = [document.text[mention.start : mention.end] for mention in document.mentions]
    mentions = {(name, mention.type) for name, mention in zip(words, document.mentions, strict=True)}
    return mentions | {(words[label.head], label.relation, words[label.tail]) for label in document.labels}


def save_tiny_encoder(folder) -> str:
    """An untrained BERT that knows the made-up words, and learns them in seconds."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = " ".join(
        [
            "@ # * ^ ,",
            *sum(ENGLISH.values(), []),
            *FILLER,
            *(phrase for phrase, *_ in PHRASES),
            *sum(NAMES.values(), []),
        ]
    ).split()
    known = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "##s", *sorted(set(words))]
    BertTokenizer(vocab={word: at for at, word in enumerate(known)}, do_lower_case=False).save_pretrained(
        folder
    )
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(known), max_position_embeddings=64, **sizes)).save_pretrained(folder)
    return str(folder)


TINY_SETTINGS = {"epochs": 12, "learning_rate": 0.003, "head_learning_rate": 0.005, "hidden_size": 64}
