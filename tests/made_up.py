"""Made-up labelled sentences whose relation shows only in the words between the mentions."""

import random

from mlcore.data import NA, Mention, Row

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
