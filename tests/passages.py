"""Made-up documents, parsed by rule, in which a relation shows only in the verb of a later sentence."""

import random

from mlcore.data import Document, Label, Mention
from mlcore.parses.tree import Word, joined
from tests.made_up import NAMES

VERBS = {"founded": "founded", "sued": None}


def parsed(*sentences, id=""):
    """From sentences of `word/head/label`, where a head counts from 1 and 0 marks a root."""
    text, spans, trees = "", [], []
    for sentence in sentences:
        start, words = len(text), []
        for item in sentence.split():
            form, head, label = item.split("/")
            words.append(Word((len(text), len(text) + len(form)), int(head) - 1, label, label.upper()))
            text += f"{form} "
        spans.append((start, len(text) - 1))
        trees.append(words)
    return Document(text.rstrip(), id, sentences=spans, parse=joined(trees))


def mention(document, words, type="", entity=""):
    start = document.text.index(words)
    return Mention(start, start + len(words), entity, words, type)


def passages(count, *, seed=0):
    """A person, from none to two sentences that say nothing, and what that person did to a firm."""
    rng, documents = random.Random(seed), []
    for number in range(count):
        person, firm = (
            rng.choice([name for name in NAMES[kind] if " " not in name]) for kind in ("Person", "Firm")
        )
        verb, between = rng.choice(list(VERBS)), number % 3
        first = f"{person}/2/nsubj said/0/root that/2/dobj ./2/punct"
        filler = [f"News/2/nsubj came/0/root in/2/prep {1000 * seed + number}/3/pobj ./2/punct"] * (
            between - 1
        )
        last = f"{'She' if between else person}/2/nsubj {verb}/0/root the/4/det firm/2/dobj {firm}/4/appos"
        last += f" in/2/prep {1000 * seed + number}/6/pobj ./2/punct"
        one = parsed(*([first, *filler] if between else []), last, id=f"d{seed}-{number}")
        one.mentions = mention(one, person, "Person"), mention(one, firm, "Firm")
        one.labels, one.complete = ((Label(0, 1, verb),) if VERBS[verb] else ()), True
        documents.append(one)
    return documents


def write_brat(documents, folder):
    folder.mkdir(exist_ok=True)
    for one in documents:
        (folder / f"{one.id}.txt").write_text(one.text)
        lines = [f"T{at}\t{m.type} {m.start} {m.end}\t{m.name}" for at, m in enumerate(one.mentions)]
        lines += [f"R{at}\t{x.relation} Arg1:T{x.head} Arg2:T{x.tail}" for at, x in enumerate(one.labels)]
        (folder / f"{one.id}.ann").write_text("\n".join(lines))
    return folder


def write_conllu(documents, path, *, newdoc=True):
    lines = []
    for one in documents:
        lines += [f"# newdoc id = {one.id}"] * newdoc
        parse = one.parse
        for start, end in one.sentences:
            own = [at for at, (first, _) in enumerate(parse.words) if start <= first < end]
            for at in own:
                head = own.index(parse.heads[at]) + 1 if parse.heads[at] in own else 0
                label = parse.labels[at] if head else "root"
                cells = [
                    at - own[0] + 1,
                    one.text[slice(*parse.words[at])],
                    "_",
                    parse.tags[at],
                    "_",
                    "_",
                    head,
                    label,
                ]
                lines.append("\t".join(map(str, [*cells, "_", "_"])))
            lines.append("")
    path.write_text("\n".join(lines))
    return path
